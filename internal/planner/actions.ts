// Which actions a plan invokes: those that its changes trigger, or the one that `-invoke` names.
import { formatAction, formatActionName, type ActionAddress } from "../addresses/action.ts";
import type { ActionTrigger, TriggerEvent } from "../config/module.ts";
import type { Range } from "../diagnostics/source.ts";
import { didYouMean } from "../diagnostics/suggest.ts";
import { actionInstances, type ActionInstance } from "../evaluator/action-instance.ts";
import { decide, settleReferences } from "../evaluator/decisions.ts";
import { evaluateKey } from "../evaluator/expansion.ts";
import { isFailure, type Failure } from "../evaluator/failure.ts";
import { actionNodeOf } from "../evaluator/graph/graph.ts";
import type { ResourceInstance } from "../evaluator/resource-instance.ts";
import { withoutWriteOnly } from "../lifecycle/write-only.ts";
import { accept } from "../objects/object.ts";
import { pendingActions, pendingName } from "../objects/pending-actions.ts";
import { runsBefore, type ActionInvocation } from "../plan/actions.ts";
import type { Action } from "../plan/plan.ts";
import { getOrAdd } from "../values/maps.ts";
import { unmarkDeep } from "../values/marks.ts";
import { isWhollyKnown } from "../values/value.ts";
import type { Planned } from "./pass-results.ts";
import type { Pass } from "./pass.ts";

/** A replacement counts as a create. */
function eventsOf(action: Action): TriggerEvent[] {
  if (action === "no-op") return [];
  return action === "update" ? ["before_update", "after_update"] : ["before_create", "after_create"];
}

export class ActionPlanner {
  readonly #triggering: ResourceInstance[] = [];
  readonly #planned = new Map<ActionInstance, Promise<ActionInvocation | undefined>>();

  constructor(private readonly pass: Pass) {}

  /** Its actions are planned last, since one that follows it may use what depends on it. */
  note(instance: ResourceInstance): void {
    if (instance.node.resource.actionTriggers.length > 0) this.#triggering.push(instance);
  }

  async planTriggered(): Promise<void> {
    await Promise.all(
      this.#triggering.map(async (instance) => {
        const planned = this.pass.results.planned.get(instance.id);
        const invocations = planned ? await this.#triggeredBy(instance, planned) : [];
        if (planned && invocations.length > 0) planned.change = { ...planned.change, invocations };
      }),
    );
  }

  /** Without a key, the address means every instance. */
  async planInvoked(address: ActionAddress): Promise<ActionInvocation[]> {
    const { evaluator, request } = this.pass;
    const name = formatAction(address);
    const module = await evaluator.moduleAt(address.module);
    if (isFailure(module)) return this.#cannotPlan(name, module) ?? [];
    const node = module && actionNodeOf(request.graph, module.config, address);
    const instances = module && node && (await actionInstances(node, module, evaluator));
    if (isFailure(instances)) return this.#cannotPlan(name, instances, node?.action.range) ?? [];
    const named = [...(instances?.values() ?? [])].filter(
      (each) => address.key === undefined || each.address.key === address.key,
    );
    if (named.length === 0) {
      const hint = node ? "" : didYouMean(formatActionName(address), module?.config.module.actions.keys() ?? []);
      request.diagnostics.error("Nothing to invoke", `The configuration has no instance of ${name}.${hint}`);
    }
    const invocations = (await Promise.all(named.map((each) => this.#plan(each)))).filter((each) => each !== undefined);
    if (invocations.some(({ config }) => !isWhollyKnown(config))) {
      const detail = `${name} uses a value that is not known, such as that of a resource that does not exist yet. -invoke changes no resource, so apply first.`;
      request.diagnostics.error("The action's configuration is unknown", detail, node?.action.range);
    }
    return invocations;
  }

  /** In the order in which they run. */
  async #triggeredBy(instance: ResourceInstance, { change, prior }: Planned): Promise<ActionInvocation[]> {
    const now = eventsOf(change.action);
    const pending = now.includes("after_create") ? [] : pendingActions(prior);
    const isPending = (event: TriggerEvent): boolean => pending.some((name) => name.startsWith(`${event} `));
    const all: ActionInvocation[] = [];
    for (const [block, trigger] of instance.node.resource.actionTriggers.entries()) {
      const events = trigger.events.filter((event) => now.includes(event) || isPending(event));
      if (events.length === 0) continue;
      for (const [position, action] of (await this.#actionsOf(trigger, instance)).entries()) {
        for (const event of events) {
          const isNew = now.includes(event);
          const invocation =
            (isNew || pending.includes(pendingName(event, action.address))) && (await this.#plan(action));
          if (invocation)
            all.push({ ...invocation, trigger: { event, block, position, pending: !isNew || undefined } });
        }
      }
    }
    const after = all.filter((each) => !runsBefore(each));
    const fresh = new Set(after.flatMap(({ address, trigger }) => (trigger?.pending ? [] : [address])));
    // An action that follows this change anyway need not also run for an earlier one.
    return [
      ...all.filter(runsBefore),
      ...after.filter(({ address, trigger }) => !trigger?.pending || !fresh.has(address)),
    ];
  }

  /** None where the condition is false, or after an error. */
  async #actionsOf(
    { condition, actions, range }: ActionTrigger,
    { id, module, each }: ResourceInstance,
  ): Promise<ActionInstance[]> {
    const { evaluator, request } = this.pass;
    const { graph, diagnostics } = request;
    const failed = await settleReferences([condition, ...actions.map(({ key }) => key)], module, evaluator);
    if (failed) return this.#cannotPlan(`The action_trigger of ${id}`, failed, range) ?? [];
    const holds = !condition || (await decide(condition, "condition", module.scope(each), diagnostics));
    if (holds === "unknown") {
      const detail = "The plan must show whether the actions will run, and this is known only after apply.";
      diagnostics.error("Invalid condition", detail, condition?.range);
    }
    if (holds !== true) return [];

    const found: ActionInstance[] = [];
    for (const named of actions) {
      // The graph was refused if there is no such block.
      const node = actionNodeOf(graph, module.config, named)!;
      const instances = await actionInstances(node, module, evaluator);
      if (isFailure(instances)) return this.#cannotPlan(node.name, instances, named.range) ?? [];
      const key = named.key && (await evaluateKey(named.key, node.action.repetition, module.scope(each), diagnostics));
      if (named.key && key === undefined) return [];
      const action = instances.get(key);
      if (!action) {
        const detail = `There is no ${formatAction({ ...named, module: module.address, key })}.`;
        return diagnostics.error("Reference to a missing action instance", detail, named.range) ?? [];
      }
      found.push(action);
    }
    return found;
  }

  /** A change must not go ahead without its actions, and so this is an error even where the cause is none. */
  #cannotPlan(what: string, { because, unknown }: Failure, range?: Range): undefined {
    const { diagnostics } = this.pass.request;
    if (!unknown && diagnostics.hasErrors) return;
    const cause = unknown ? "is deferred. Apply what that waits for first, with -target" : "could not be planned";
    diagnostics.error("An action cannot be planned", `${what} needs ${because}, which ${cause}.`, range);
  }

  #plan(instance: ActionInstance): Promise<ActionInvocation | undefined> {
    return getOrAdd(this.#planned, instance, async () => {
      const { evaluator, request } = this.pass;
      const { providers, diagnostics } = request;
      const { address, node, schema } = instance;
      const provider = node.providerAddress;
      const config = await instance.config(diagnostics);
      if (!config) return undefined;
      const invocation = { address, provider, config: withoutWriteOnly(schema, config) };
      const connection = await evaluator.connect(provider);
      // A provider whose settings are known only after apply is asked nothing until then.
      if (isFailure(connection))
        return connection.unknown ? invocation : this.#cannotPlan(instance.id, connection, node.action.range);
      return providers.limit(provider.source, async () => {
        if (!(await instance.validate(connection.provider, config, diagnostics))) return undefined;
        const reply = await connection.provider.actions?.plan(address.type, unmarkDeep(config));
        return !reply || accept(reply, instance.subject(config), diagnostics) ? invocation : undefined;
      });
    });
  }
}
