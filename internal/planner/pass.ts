import type { ActionAddress } from "../addresses/action.ts";
import { formatProvider } from "../addresses/provider.ts";
import { objectId, type BlockId, type InstanceAddress, type ObjectId } from "../addresses/resource.ts";
import type { Replacement } from "../addresses/selectors.ts";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { CheckLog } from "../evaluator/conditions.ts";
import type { EvaluatorOptions } from "../evaluator/context.ts";
import { Evaluator, type Phase } from "../evaluator/evaluator.ts";
import { failure, type Failure } from "../evaluator/failure.ts";
import { resourceNodeOf, type ResourceNode } from "../evaluator/graph/graph.ts";
import type { Selection, Targeting } from "../evaluator/graph/targeting.ts";
import { claimedBy } from "../objects/claims.ts";
import type { Connection, ObjectHandle } from "../objects/object.ts";
import { toStateObject } from "../objects/record.ts";
import { refreshObject, type Refreshed } from "../objects/refresh.ts";
import type { Listener } from "../plan/events.ts";
import type { Plan } from "../plan/plan.ts";
import type { ChangeContext } from "../providers/capabilities.ts";
import type { RemoteObject } from "../providers/provider.ts";
import type { State, StateObject } from "../state/state.ts";
import { identical } from "../values/equality.ts";
import { getOrAdd } from "../values/maps.ts";
import { AddressIndex } from "./address-index.ts";
import type { ClaimGuess } from "./claims.ts";
import type { MovedState } from "./moves/apply-moves.ts";
import { PassResults } from "./pass-results.ts";

/** Its diagnostics are held back, since an object that is read ahead of time may turn out not to be needed. */
interface Refresh {
  readonly result?: Refreshed;
  readonly diagnostics: Diagnostics;
}

/** What a pass starts from. */
export interface PassInputs {
  /** The stored objects, each at the address that it has moved to. */
  readonly moved: MovedState;
  readonly targeting: Targeting;
  readonly claims: ClaimGuess;
  /** The objects that a rollout keeps out of this plan, each with what it waits for. */
  readonly held: ReadonlyMap<ObjectId, Failure>;
  /** Shared by the passes of a plan, so that each object is read once. By provider, and then by stored address. */
  readonly reads: Map<string, Map<ObjectId, Promise<Refresh>>>;
}

/** One pass over the configuration and the state: what the parts of the planner share. */
export class Pass {
  readonly moved: MovedState;
  readonly targeting: Targeting;
  readonly claims: ClaimGuess;
  readonly held: PassInputs["held"];
  readonly evaluator: Evaluator;
  readonly results: PassResults;
  readonly checks = new CheckLog();
  readonly stored = new AddressIndex<StateObject>();
  /** The objects that no instance owns, once their planning has begun. */
  readonly orphans = new Map<ObjectId, Promise<void>>();
  readonly #reads: PassInputs["reads"];
  readonly #wasManaged: ChangeContext["wasManaged"];

  constructor(
    readonly request: PlanRequest,
    { moved, targeting, claims, held, reads }: PassInputs,
    phase: Phase,
  ) {
    this.moved = moved;
    this.targeting = targeting;
    this.claims = claims;
    this.held = held;
    this.#reads = reads;
    this.#wasManaged = claimedBy(moved.objects, request.providers);
    this.results = new PassResults(moved.objects);
    for (const object of moved.objects.values()) this.stored.add(object.address, object);
    const defer = request.defer && request.mode !== "destroy";
    this.evaluator = new Evaluator(phase, { ...request, defer, checks: this.checks });
  }

  nodeOf({ address }: StateObject): ResourceNode | undefined {
    return resourceNodeOf(this.request.graph, address);
  }

  /** The provider of an object that has no instance to ask: its block's, or else the one that wrote it. */
  connectionOf(object: StateObject, node = this.nodeOf(object)): Promise<Connection | Failure> {
    return this.evaluator.connect(node && !node.provider.key ? node.providerAddress : object.provider, object.address);
  }

  changeContext(refresh: boolean): ChangeContext {
    return { refresh, isManaged: this.claims.isManaged, managed: this.claims.managed, wasManaged: this.#wasManaged };
  }

  /** Reads an object without taking note of the result. */
  read(
    object: StateObject,
    connection: Connection,
    node: ResourceNode | undefined,
    id = objectId(object.address),
  ): Promise<Refresh> {
    const { providers, refresh, listener, signal } = this.request;
    const { address } = object;
    const { source } = connection.address;
    const origin = this.moved.origins.get(id);
    const meta = this.evaluator.providerMeta(node?.config, source);
    const read = async (): Promise<Refresh> => {
      const diagnostics = new Diagnostics();
      if (signal.aborted) return { diagnostics };
      const schema = providers.schemaOf(source, address);
      if (!schema) {
        const detail = `State holds ${id}, but ${source} has no resource type "${address.type}". Install a version that has it, or run: cairn state rm`;
        diagnostics.error("Unsupported resource type in state", detail);
        return { diagnostics };
      }
      const handle = { id, address, schema, connection, block: node?.resource, meta };
      const result = await refreshObject(handle, { object, origin, read: refresh }, listener, diagnostics);
      return { result, diagnostics };
    };
    const done = getOrAdd(this.#reads, formatProvider(connection.address), () => new Map());
    // A later pass may find the object at another address.
    return getOrAdd(done, origin ? objectId(origin.address) : id, () => providers.limitRead(source, read));
  }

  /** Reads an object, and puts the result into the prior state and the drift. */
  async refresh(
    object: StateObject,
    connection: Connection,
    node: ResourceNode | undefined,
    id = objectId(object.address),
  ): Promise<Refreshed | Failure> {
    const { address } = object;
    const { result, diagnostics } = await this.read(object, connection, node, id);
    this.report(id, connection, diagnostics);
    if (!result) return failure(id);
    const { stored: before, current, schema, verbatim } = result;
    const gone = current.value.kind === "null";
    if (gone) this.results.objects.delete(id);
    else {
      const about = { ...object, provider: connection.address };
      this.results.objects.set(id, toStateObject(about, current, schema, verbatim ? object.attributes : undefined));
    }

    const previousAddress = this.moved.origins.get(id)?.address;
    const action = gone ? "delete" : identical(before, current.value) ? "no-op" : "update";
    const isDrift = action !== "no-op" || (previousAddress && this.request.mode === "refresh-only");
    if (isDrift && address.deposed === undefined) {
      const [provider, after] = [connection.address, current.value];
      this.results.drift.set(id, { address, previousAddress, provider, action, before, after, replacePaths: [] });
    }
    return result;
  }

  /** Passes on what a provider said about one object. */
  report(address: ObjectId, { capabilities }: Connection, found: Diagnostics): void {
    if (found.hasErrors && capabilities.isolatesFailures)
      this.results.unplanned.push({ address, diagnostics: found.all });
    else this.request.diagnostics.addAll(found.all);
  }
}

/** What the user asked of a plan. */
export interface PlanSettings extends Selection {
  readonly mode: Plan["mode"];
  readonly refresh: boolean;
  readonly replace: readonly Replacement[];
  /** The instances that an earlier round has dealt with, and that `replace` no longer applies to. */
  readonly replaced?: ReadonlySet<string>;
  /** Patterns for the machines to plan. */
  readonly limit?: readonly string[];
  readonly defer: boolean;
  /** With the mode `refresh-only`: plan this action, and read only what it uses. */
  readonly invoke?: ActionAddress;
  /** For one of many stacks. */
  readonly upstream?: {
    /** The stacks upstream that change an object. */
    readonly changing: ReadonlySet<string>;
    /** `depends_on` names one of those. */
    readonly comesFirst: boolean;
    /** The variables that take a changing output, each with that as in `network:id`. */
    readonly variables: ReadonlyMap<string, string>;
  };
  /** A new file for the resource blocks that import blocks lack. */
  readonly generateConfigOut?: string;
  /** For the `import` command, as if the configuration had this import block. */
  readonly importing?: { readonly address: InstanceAddress; readonly id: string };
}

export interface PlanRequest extends PlanSettings, Omit<EvaluatorOptions, "checks"> {
  readonly state: State;
  readonly listener: Listener;
  /** Once it aborts, no more is asked of providers. */
  readonly signal: AbortSignal;
  /** Empty blocks whose arguments are yet to be generated. Their objects are imported and handed on, and not planned. */
  readonly unwritten?: {
    readonly blocks: ReadonlySet<BlockId>;
    imported(node: ResourceNode, handle: ObjectHandle, object: RemoteObject, context: ChangeContext): Promise<void>;
  };
}
