import type { AddressPattern, InstanceAddress, Mode } from "../../addresses/resource.ts";
import type { Range } from "../../diagnostics/source.ts";
import type { Expression } from "../../syntax/tree.ts";
import type { Condition, ProviderBlock, ProviderReference, Variable } from "../module.ts";

/** When made-up values become known. */
export type Timing = "plan" | "apply";

/** What stands in for the values that a provider or a module would compute. */
export interface Substitute {
  /** An object, from `defaults`, `values` or `outputs`. */
  readonly values?: Expression;
  readonly during?: Timing;
  readonly range: Range;
}

/** An `override_resource`, `override_data` or `override_module` block. */
export interface Override extends Substitute {
  readonly target: AddressPattern;
}

/** A `mock_resource` or `mock_data` block. */
export interface MockedType extends Substitute {
  readonly mode: Mode;
  readonly type: string;
}

/** In both lists, the first that fits counts. */
export interface MockData {
  readonly types: readonly MockedType[];
  readonly overrides: readonly Override[];
}

/** A `provider` block, or a `mock_provider` block, whose `body` is empty. */
export interface TestProvider extends ProviderBlock {
  readonly mock?: MockData & { readonly during?: Timing };
}

export interface RunBlock {
  readonly name: string;
  readonly range: Range;
  readonly command: "apply" | "plan";
  readonly planOptions: {
    readonly mode: "normal" | "refresh-only";
    readonly refresh: boolean;
    readonly replace: readonly InstanceAddress[];
    readonly targets: readonly AddressPattern[];
  };
  /** The module to run, in place of the one in the working folder. */
  readonly module?: { readonly source: string; readonly version?: string; readonly range: Range };
  readonly variables: ReadonlyMap<string, Expression>;
  /** Absent when not written: the run then gets every provider of its file. */
  readonly providers?: readonly { readonly inChild: ProviderReference; readonly inParent: ProviderReference }[];
  readonly overrides: readonly Override[];
  readonly asserts: readonly Condition[];
  /** By address, as in `var.size` or `aws_vpc.main`. */
  readonly expectedFailures: ReadonlyMap<string, Range>;
  readonly stateKey?: string;
  readonly parallel: boolean;
}

export interface TestFile {
  /** From the working folder. */
  readonly path: string;
  /** It uses something that only Terraform reads, and so follows Terraform where that and OpenTofu disagree. */
  readonly forTerraform: boolean;
  /** Its `variable` blocks, which give a type and a default to what is set from outside. */
  readonly declared: ReadonlyMap<string, Variable>;
  readonly variables: ReadonlyMap<string, Expression>;
  /** By `name` or `name.alias`. */
  readonly providers: ReadonlyMap<string, TestProvider>;
  readonly overrides: readonly Override[];
  readonly runs: readonly RunBlock[];
}
