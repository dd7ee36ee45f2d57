import type { RootCause } from "../../plan/causes.ts";
import { getOrAdd } from "../../values/maps.ts";

/** Causes with one key are shown as one. */
export function keyOf({ kind, subject }: RootCause): string {
  return `${kind} ${subject}`;
}

/** The root causes of a plan, each once. */
export class RootCauses {
  readonly all: RootCause[] = [];
  readonly #positions = new Map<string, number>();

  /** Gives its position. One sure finding makes a cause sure. */
  add(cause: RootCause): number {
    const at = getOrAdd(this.#positions, keyOf(cause), () => this.all.push(cause) - 1);
    if (this.all[at]?.uncertain && !cause.uncertain) this.all[at] = cause;
    return at;
  }
}
