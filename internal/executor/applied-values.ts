import { blockId, blockOf, objectId, type BlockId, type ObjectId } from "../addresses/resource.ts";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import type { EvaluatorOptions } from "../evaluator/context.ts";
import { Evaluator, everyInstance, type InstancePhase, type Phase } from "../evaluator/evaluator.ts";
import { failure, isFailure, leftOut, type Failure } from "../evaluator/failure.ts";
import type { Targeting } from "../evaluator/graph/targeting.ts";
import { unknownOf, type ExpandedBlock, type ResourceInstance } from "../evaluator/resource-instance.ts";
import { learnObject } from "../lifecycle/copies.ts";
import { footprintOf } from "../objects/claims.ts";
import { isPlaceholder } from "../objects/pending-refreshes.ts";
import { storedValue } from "../objects/record.ts";
import type { Change, Plan } from "../plan/plan.ts";
import { getOrAdd, groupBy } from "../values/maps.ts";
import { isWhollyKnown, type Value } from "../values/value.ts";
import type { Records } from "./records.ts";

/**
 * The values of resources during an apply: the result of their operation, or else what the plan found. Each instance
 * goes by itself, and until it is done its planned value stands in for it.
 */
export class AppliedValues implements Phase {
  readonly evaluator: Evaluator;
  readonly instances: InstancePhase = {
    provisional: (instance) => this.#provisional(instance),
    narrow: (block) => this.#narrow(block),
    finish: (instance) => this.#finish(instance),
  };
  readonly #outcomes = new Map<ObjectId, Promise<Value | Failure>>();
  /** Of the operations that have not ended. */
  readonly #resolvers = new Map<ObjectId, (result: Value | Failure) => void>();
  readonly #results = new Map<ObjectId, Value>();
  /** The instances that have had a stand-in. */
  readonly #provisionals = new Map<ObjectId, ResourceInstance>();
  #byBlock?: ReadonlyMap<BlockId, readonly Change[]>;
  readonly #blockEnds = new Map<BlockId, Promise<unknown>>();

  constructor(
    private readonly plan: Plan,
    private readonly run: { changes: ReadonlyMap<ObjectId, Change>; records: Records; targeting: Targeting },
    private readonly options: EvaluatorOptions & { readonly changedFiles: ReadonlySet<string> },
  ) {
    this.evaluator = new Evaluator(this, options);
    for (const { kind, object } of plan.operations) {
      const change = object && run.changes.get(object);
      if (!change || (kind !== "write" && kind !== "recheck") || plan.leftOut.has(object)) continue;
      this.#outcomes.set(object, new Promise((resolve) => this.#resolvers.set(object, resolve)));
      // What refers to a thing that is to be absent may have to go before it, and so cannot wait for its result.
      if (footprintOf(change, change.after, options.providers)?.absent && isWhollyKnown(change.after)) {
        this.give(object, change.after);
      }
    }
  }

  /** Only the first result counts. */
  give(id: ObjectId, result: Value | Failure): void {
    const [resolve, instance] = [this.#resolvers.get(id), this.#provisionals.get(id)];
    if (!resolve) return;
    this.#resolvers.delete(id);
    if (!isFailure(result)) this.#results.set(id, result);
    if (instance && !isFailure(result)) this.evaluator.update(instance, this.#provisional(instance));
    resolve(result);
  }

  /** Resolves once these blocks have no write left. What is no operation must wait for that before it reads them. */
  ended(blocks: readonly BlockId[]): Promise<unknown> {
    const byBlock = (this.#byBlock ??= groupBy(this.plan.changes, ({ address }) => blockId(blockOf(address))));
    const endOf = (block: BlockId): Promise<unknown> => {
      const open = byBlock
        .get(block)
        ?.map(({ address }) => objectId(address))
        .filter((id) => this.#resolvers.has(id));
      return Promise.all(open?.flatMap((id) => this.#outcomes.get(id) ?? []) ?? []);
    };
    return Promise.all(blocks.map((block) => getOrAdd(this.#blockEnds, block, () => endOf(block))));
  }

  value(block: ExpandedBlock): Promise<Value | Failure> {
    return everyInstance(this.#narrow(block), (instance) => this.#finish(instance));
  }

  open(instance: ResourceInstance): Promise<Value | Failure> {
    return this.#finish(instance);
  }

  #narrow(block: ExpandedBlock): ExpandedBlock {
    if (block.node.resource.mode === "ephemeral") return block;
    return this.evaluator.missing.narrow(block, this.run.targeting, this.plan.priorState.objects);
  }

  #provisional(instance: ResourceInstance): Value {
    const { secrets } = this.options.expressionContext.functions;
    const value = this.#results.get(instance.id) ?? this.#planned(instance);
    if (this.#resolvers.has(instance.id)) this.#provisionals.set(instance.id, instance);
    if (value && secrets) learnObject(secrets, [value], instance.schema.block);
    return value ?? unknownOf(instance);
  }

  /** Nothing for what is deferred or could not be planned: that has neither a change nor, as a data source, an object. */
  #planned({ id, address, schema, node }: ResourceInstance): Value | undefined {
    const { changes, records, targeting } = this.run;
    const isWanted = targeting.wants(address);
    if (!isWanted && targeting.follows(node)) return undefined;
    const isStored = !isWanted || this.plan.leftOut.has(id) || (address.mode === "data" && !this.#resolvers.has(id));
    if (!isStored) return changes.get(id)?.after;
    const object = records.objects.get(id);
    return object && !isPlaceholder(object, this.options.providers) ? storedValue(object, schema) : undefined;
  }

  #finish(instance: ResourceInstance): Promise<Value | Failure> {
    const { changedFiles, diagnostics } = this.options;
    // The reader cannot wait: it may hold the place that this operation needs, or come before it.
    if (this.#resolvers.has(instance.id)) {
      const cause =
        changedFiles.size > 0
          ? `These files have changed since the plan: ${[...changedFiles].join(", ")}.`
          : "A provider has given another value for a key than it planned.";
      const detail = `Something now reads ${instance.id}, and was not planned to wait for it. ${cause} Plan again.`;
      diagnostics.error("The order is no longer the one that was planned", detail, instance.node.resource.range);
      return Promise.resolve(failure(instance.id));
    }
    return getOrAdd(this.#outcomes, instance.id, () => this.#withoutOperation(instance));
  }

  async #withoutOperation(instance: ResourceInstance): Promise<Value | Failure> {
    const { targeting } = this.run;
    const { diagnostics } = this.options;
    const { id, address, node } = instance;
    const isWanted = targeting.wants(address);
    if (!isWanted && targeting.follows(node)) return leftOut(id);
    if (address.mode === "ephemeral") return this.#open(instance);
    const value = this.#planned(instance);
    if (!isWanted) return value ?? instance.unknown;
    const failed = await this.evaluator.waitFor(instance);
    if (failed || !value || this.plan.leftOut.has(id)) return failed ?? value ?? failure(id);

    const found = node.resource.check === undefined ? diagnostics : new Diagnostics();
    const holds = (await instance.checkPreconditions(found)) && (await instance.checkPostconditions(value, found));
    if (found !== diagnostics) instance.reportToCheck(found);
    return holds ? value : failure(id);
  }

  async #open(instance: ResourceInstance): Promise<Value | Failure> {
    const { evaluator } = this;
    const value = (await evaluator.waitFor(instance)) ?? (await evaluator.ephemerals.open(instance));
    if (!isFailure(value)) evaluator.update(instance, value);
    return value;
  }
}
