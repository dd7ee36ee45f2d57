import { formatResourceName, objectId, within, type InstanceKey } from "../addresses/resource.ts";
import type { Config } from "../config/module.ts";
import { everyInstance, type Phase } from "../evaluator/evaluator.ts";
import { failure, isFailure, leftOut, type Failure } from "../evaluator/failure.ts";
import { isRootVariable, type ExpansionNode, type ResourceNode } from "../evaluator/graph/graph.ts";
import type { ModuleScope } from "../evaluator/module-scope.ts";
import { unknownOf, type ExpandedBlock, type ResourceInstance } from "../evaluator/resource-instance.ts";
import { fitsRepetition, storedBlocks, valueOfExisting } from "../evaluator/stored-phase.ts";
import { learnObject } from "../lifecycle/copies.ts";
import { isPlaceholder } from "../objects/pending-refreshes.ts";
import { storedValue } from "../objects/record.ts";
import type { ActionInvocation } from "../plan/actions.ts";
import { impliedType } from "../schema/implied-type.ts";
import type { StateObject } from "../state/state.ts";
import { UNKNOWN, unknownValue, type Value } from "../values/value.ts";
import { ActionPlanner } from "./actions.ts";
import { planData, waitsForAny } from "./changes/data.ts";
import { Imports } from "./changes/imports.ts";
import { ManagedPlanner } from "./changes/managed.ts";
import { planOrphans } from "./changes/orphans.ts";
import { Pass, type PassInputs, type PlanRequest } from "./pass.ts";
import { checkRelationshipKeys } from "./relationships/ends.ts";
import { Notifications } from "./relationships/notifications.ts";
import { findRollouts, type ScopedRollout } from "./rollouts/members.ts";

/** Runs one pass: plans every instance, and then every stored object that is left over. */
export class ChangeFinder {
  readonly pass: Pass;
  readonly notifications: Notifications;
  /** What `-invoke` asks for. */
  invoked?: readonly ActionInvocation[];
  rollouts: readonly ScopedRollout[] = [];
  readonly #actions: ActionPlanner;
  readonly #imports: Imports;
  readonly #managed: ManagedPlanner;

  constructor(request: PlanRequest, inputs: PassInputs) {
    const phase: Phase = {
      value: (block) => this.#blockValue(block),
      open: (instance) => this.#open(instance),
      stored: request.mode === "destroy" ? this.#destroyValues(request, inputs) : undefined,
      skipped: (node, module, cause) => this.#skipped(node, module, cause),
      instances:
        request.mode === "destroy" ? undefined : { provisional: unknownOf, narrow: (block) => this.#narrow(block) },
    };
    this.pass = new Pass(request, inputs, phase);
    this.notifications = new Notifications(this.pass);
    this.#actions = new ActionPlanner(this.pass);
    this.#imports = new Imports(this.pass);
    this.#managed = new ManagedPlanner(this.pass, this.#imports, this.notifications);
  }

  async run(): Promise<void> {
    const { pass } = this;
    const { evaluator, request, moved, targeting } = pass;
    const objects = [...moved.objects.values()];
    try {
      if (request.invoke) {
        await evaluator.visit(isRootVariable);
        if (!request.diagnostics.hasErrors) this.invoked = await this.#actions.planInvoked(request.invoke);
        return;
      }
      if (request.mode === "destroy") {
        await evaluator.visit(isRootVariable);
        if (!request.diagnostics.hasErrors) await planOrphans(objects, pass);
        if (!request.diagnostics.hasErrors) this.rollouts = await findRollouts(pass);
        return;
      }
      await Promise.all([
        ...objects.filter((object) => this.#isRemote(object)).map((object) => this.#readAhead(object)),
        evaluator.visit((node) => targeting.wantsNode(node)),
      ]);
      await planOrphans(objects, pass);
      await this.#imports.reportMissingTargets();
      if (request.mode !== "normal" || request.diagnostics.hasErrors) return;
      await this.#actions.planTriggered();
      await checkRelationshipKeys(pass);
      await this.notifications.addUnplannedTargets();
      this.#managed.reportUnmatched();
      this.rollouts = await findRollouts(pass);
    } finally {
      await evaluator.close();
    }
  }

  #skipped(node: ResourceNode | ExpansionNode, { address: module }: ModuleScope, cause: Failure): void {
    const { results } = this.pass;
    if (node.kind === "expansion") {
      results.skip({ module: [...module, { name: node.call.name, key: undefined }] }, cause, node.call.range);
    } else if (node.resource.mode !== "ephemeral") {
      const { mode, type, name, range } = node.resource;
      results.skip({ module, resource: { mode, type, name, key: undefined } }, cause, range);
    }
  }

  #isRemote({ address, provider }: StateObject): boolean {
    return address.mode === "managed" && !this.pass.request.providers.packageOf(provider.source).stateOnly;
  }

  /** Reading an object takes nothing from its configuration, so it need not wait for what that refers to. */
  async #readAhead(object: StateObject): Promise<void> {
    const { pass } = this;
    const node = pass.nodeOf(object);
    if (!node || node.provider.key || isToldToWait(node)) return;
    if (isPlaceholder(object, pass.request.providers) || !pass.targeting.wants(object.address)) return;
    const connection = await pass.connectionOf(object, node);
    if (!isFailure(connection)) await pass.read(object, connection, node);
  }

  async #blockValue(block: ExpandedBlock): Promise<Value | Failure> {
    const { pass } = this;
    const { request, results } = pass;
    const { mode, importing } = request;
    for (const { id } of block.instances.values()) results.instances.add(id);
    const whole = mode === "destroy" || importing !== undefined;
    const value = await everyInstance(this.#narrow(block), (instance) => this.#value(instance));
    const stored = pass.stored.under(within(block.module.id, formatResourceName(block.node.resource)));
    const left = stored.filter(({ address }) => address.deposed !== undefined || !block.instances.has(address.key));
    if (left.length > 0 && mode !== "destroy") await planOrphans(left, pass);
    const excluded = this.#excludedBeyondInstances(block, left);
    if (excluded) return excluded;
    if (mode !== "refresh-only" || whole || isFailure(value) || block.node.resource.mode !== "managed") return value;
    return existingValue(block, stored, pass);
  }

  #narrow(block: ExpandedBlock): ExpandedBlock {
    const { request, evaluator, targeting, moved } = this.pass;
    const isWhole = request.mode === "destroy" || request.importing || block.node.resource.mode === "ephemeral";
    return isWhole ? block : evaluator.missing.narrow(block, targeting, moved.objects);
  }

  /** What reads a whole block is excluded also with an object that has no instance, or with a block that has none. */
  #excludedBeyondInstances({ node, module }: ExpandedBlock, left: readonly StateObject[]): Failure | undefined {
    const { targeting } = this.pass;
    if (!targeting.follows(node)) return undefined;
    const { mode, type, name } = node.resource;
    const addresses = [
      { module: module.address, mode, type, name, key: undefined },
      ...left.map(({ address }) => address),
    ];
    const excluded = addresses.find((address) => targeting.isExcludedByName(address));
    return excluded && leftOut(objectId(excluded));
  }

  /** Why an instance that may take part in the run does not, if so. */
  #heldUp(instance: ResourceInstance): Promise<Failure | undefined> | undefined {
    const { evaluator, targeting, request } = this.pass;
    const judge = (failed: Failure | undefined): Failure | undefined => {
      // A target is never dropped in silence.
      if (request.targets.length > 0) return failed?.leftOut ? failure(failed.because) : failed;
      if (!failed?.leftOut && targeting.follows(instance.node)) targeting.instancesAlong?.add(instance.id);
      return failed;
    };
    const waiting = evaluator.waitFor(instance);
    return waiting ? waiting.then(judge) : void judge(undefined);
  }

  /** What an ephemeral resource depends on may be what makes it possible to open, so it waits as a data source does. */
  async #open(instance: ResourceInstance): Promise<Value | Failure> {
    const { results, evaluator, request, targeting } = this.pass;
    if (targeting.follows(instance.node) && !targeting.mayWant(instance.address)) return leftOut(instance.id);
    const failed = await this.#heldUp(instance);
    if (failed) return failed;
    const pending = request.mode === "refresh-only" ? evaluator.missing.unknown : results.changing;
    const waits = [pending, results.reading].some((blocks) => waitsForAny(instance, blocks, request.graph));
    // Whatever names it in `depends_on` may need it open, as with a tunnel, and so waits in turn.
    if (waits) pending.add(instance.node.id, instance.module);
    return evaluator.ephemerals.open(instance, waits);
  }

  async #value(instance: ResourceInstance): Promise<Value | Failure> {
    const { results, moved, targeting, request } = this.pass;
    const { id, address, schema, node } = instance;
    if (request.mode === "destroy" ? targeting.isBeyondLimit(address) : !targeting.mayWant(address)) {
      if (targeting.follows(node)) return leftOut(id);
      const object = moved.objects.get(id);
      const stored = object && !isPlaceholder(object, request.providers) ? storedValue(object, schema) : undefined;
      return stored ?? instance.unknown;
    }
    this.#actions.note(instance);
    const heldUp = this.#heldUp(instance);
    const value =
      (heldUp && (await heldUp)) ??
      this.pass.held.get(id) ??
      (await (address.mode === "data" ? planData(instance, this.pass) : this.#managed.plan(instance)));
    if (isFailure(value)) results.skip({ module: address.module, resource: address }, value, node.resource.range);
    return value;
  }

  /** A destroy evaluates only what providers are configured from: objects as they are, and data sources read anew. */
  #destroyValues({ providers }: PlanRequest, { moved, targeting }: PassInputs): Phase["stored"] {
    const stored = storedBlocks(moved.objects.values(), providers, async (object, node) => {
      const schema = providers.schemaOf(object.provider.source, object.address);
      if (schema && targeting.isBeyondLimit(object.address)) return storedValue(object, schema) ?? UNKNOWN;
      const connection = await this.pass.connectionOf(object, node);
      if (isFailure(connection)) return connection;
      const { result } = await this.pass.read(object, connection, node);
      return result?.current.value ?? (this.pass.refresh(object, connection, node) as Promise<Failure>);
    });
    return (node, module) => {
      const wasRead =
        node.resource.mode === "data" &&
        this.pass.stored.under(within(module.id, formatResourceName(node.resource))).length > 0;
      return wasRead ? undefined : stored(node, module);
    };
  }
}

/** What `depends_on` names may be the very thing that makes the object reachable, such as a tunnel. */
function isToldToWait({ resource, config }: ResourceNode): boolean {
  const inWaitingModule = ({ parent }: Config): boolean =>
    parent !== undefined && (parent.call.dependsOn.length > 0 || inWaitingModule(parent.config));
  return resource.dependsOn.length > 0 || inWaitingModule(config);
}

/** A refresh-only plan creates and deletes nothing, so a block's value is its objects, whatever its count says now. */
function existingValue(
  { node, module, instances }: ExpandedBlock,
  stored: readonly StateObject[],
  { request, results, evaluator: { missing } }: Pass,
): Value {
  const schema = request.providers.schemaOf(node.provider.source, node.resource);
  if (!schema) return UNKNOWN;
  const absent = unknownValue(impliedType(schema.block));
  const values = new Map<InstanceKey, Value>();
  for (const { address } of stored) {
    const object = address.deposed === undefined ? results.objects.get(objectId(address)) : undefined;
    if (object && !isPlaceholder(object, request.providers) && fitsRepetition(address.key, node))
      values.set(address.key, storedValue(object, schema) ?? absent);
  }
  const { secrets } = request.expressionContext.functions;
  if (secrets) for (const value of values.values()) learnObject(secrets, [value], schema.block);
  if ([...instances.keys()].some((key) => !values.has(key))) {
    missing.omitted.add(node.id);
    missing.unknown.add(node.id, module);
  }
  return valueOfExisting(node, values, absent);
}
