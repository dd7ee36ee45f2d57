import type { StoredType, StoredValue } from "./plan-file-values.ts";

/** The `variables` of a block in `cairn.hcl`. It is kept as text, since the apply evaluates it again. */
export interface StackVariables {
  readonly text: string;
  readonly line: number;
  readonly each?: { readonly types: readonly StoredType[]; readonly value: StoredValue };
}
