import { formatPattern, type AddressPattern, type BlockId, type ObjectId } from "../addresses/resource.ts";
import type { Range } from "../diagnostics/source.ts";
import type { Failure } from "../evaluator/failure.ts";
import type { Node, ResourceNode } from "../evaluator/graph/graph.ts";
import { ScopedBlocks, type ModuleScope } from "../evaluator/module-scope.ts";
import { locationOf, type Change, type Deferred, type Unplanned } from "../plan/plan.ts";
import type { Footprint } from "../providers/capabilities.ts";
import type { StateObject } from "../state/state.ts";
import { AddressIndex } from "./address-index.ts";

/** A change, with what the planner needs to order it. */
export interface Planned {
  readonly id: ObjectId;
  change: Change;
  /** Absent when its block, or its instance of the module, is gone. */
  readonly node?: ResourceNode;
  readonly module?: ModuleScope;
  /** As refreshed, with the dependencies that it had when it was last written. */
  readonly prior?: StateObject;
  /** It changes the real object, and so its notifications fire. */
  readonly acts: boolean;
  /** Its provider has the `refreshes` capability. */
  readonly refreshesInPlace?: boolean;
  /** What it claims and needs, if its provider has the `claims` capability. */
  readonly footprints?: { readonly before?: Footprint; readonly after?: Footprint };
}

/** What one pass over the configuration has found so far. */
export class PassResults {
  readonly planned = new Map<ObjectId, Planned>();
  readonly byAddress = new AddressIndex<Planned>();
  /** Becomes the plan's prior state. */
  readonly objects: Map<ObjectId, StateObject>;
  readonly drift = new Map<ObjectId, Change>();
  readonly unplanned: Unplanned[] = [];
  readonly deferred: Deferred[] = [];
  /** The id of every instance that the configuration was found to have. */
  readonly instances = new Set<string>();
  /** Objects that are deferred or could not be planned. What they depend on must stay for now. */
  readonly waiting: StateObject[] = [];
  /** The blocks that have a change, and the ephemeral resources that wait for one. */
  readonly changing = new ScopedBlocks();
  /** The data sources that are read during the apply. */
  readonly reading = new ScopedBlocks();
  /** The data sources that gave the outputs of another stack of the run, and its name. */
  readonly upstream = new Map<ObjectId, string>();
  /** The blocks of those whose stack has changes, and whether other data sources depend on one. */
  readonly readingChanges = new Set<Node>();
  readonly waitsForUpstream = new Map<Node, boolean>();
  /** In a refresh-only plan: the blocks with objects that no expression can name, as their module or key is gone. */
  readonly unaddressable = new Set<BlockId>();

  constructor(objects: ReadonlyMap<ObjectId, StateObject>) {
    this.objects = new Map(objects);
  }

  add(planned: Planned): void {
    const { id, change, node, module } = planned;
    this.planned.set(id, planned);
    this.byAddress.add(change.address, planned);
    if (node && change.action !== "no-op")
      (change.action === "read" ? this.reading : this.changing).add(node.id, module);
  }

  /** Notes why something is not planned, unless it has reported that itself. */
  skip(address: AddressPattern, { because, unknown, leftOut }: Failure, range?: Range): void {
    if (leftOut) return;
    const name = formatPattern(address);
    if (!unknown) {
      if (because !== name) this.unplanned.push({ address: name, diagnostics: [], because });
      return;
    }
    const defer = (reason: Deferred["reason"], detail: string): void => {
      this.deferred.push({ address, reason, detail, location: range && locationOf(range) });
    };
    if (unknown === "provider") {
      const provider = because === name ? "its provider" : because;
      defer("provider_config_unknown", `the configuration of ${provider} is known only after apply`);
    } else if (because === name) defer("instance_count_unknown", `its ${unknown} is known only after apply`);
    else defer("deferred_prereq", `it waits for ${because}`);
  }
}
