// The change of one instance of a managed resource.
import { formatResource, instanceId } from "../../addresses/resource.ts";
import { matchesReplacement, type Replacement } from "../../addresses/selectors.ts";
import { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { failure, isFailure, type Failure } from "../../evaluator/failure.ts";
import { dependenciesOf } from "../../evaluator/graph/dependencies.ts";
import type { ResourceInstance } from "../../evaluator/resource-instance.ts";
import { footprintOf } from "../../objects/claims.ts";
import type { Connection } from "../../objects/object.ts";
import { isPlaceholder, pendingCauses } from "../../objects/pending-refreshes.ts";
import { planWrite, type Proposal } from "../../objects/plan.ts";
import { isReplace, locationOf, type Change, type Reason } from "../../plan/plan.ts";
import type { RemoteObject } from "../../providers/provider.ts";
import { impliedType } from "../../schema/implied-type.ts";
import { isWhollyKnown, nullValue, type Value } from "../../values/value.ts";
import type { Pass } from "../pass.ts";
import type { Notifications } from "../relationships/notifications.ts";
import type { Imports } from "./imports.ts";
import { forgetting, refuseDestroy } from "./protection.ts";
import { isTriggered } from "./triggers.ts";

interface Start {
  /** Absent when there is no object. */
  readonly current?: RemoteObject;
  readonly importing?: Change["importing"];
}

export class ManagedPlanner {
  readonly #requested: ReadonlySet<string>;
  readonly #patterns: readonly Replacement[];

  constructor(
    private readonly pass: Pass,
    private readonly imports: Imports,
    private readonly notifications: Notifications,
  ) {
    const { replace } = pass.request;
    this.#requested = new Set(replace.filter(({ pattern }) => !pattern).map(instanceId));
    this.#patterns = replace.filter(({ pattern }) => pattern);
  }

  async plan(instance: ResourceInstance): Promise<Value | Failure> {
    const { request, moved } = this.pass;
    if (request.mode === "refresh-only" && !request.importing && !moved.objects.has(instance.id))
      return this.#refreshed(instance, undefined);
    const connection = await instance.connect(request.diagnostics);
    if (isFailure(connection)) return connection;
    const start = await this.#start(instance, connection);
    if (isFailure(start)) return start;
    if (request.mode === "refresh-only") return this.#refreshed(instance, start.current);
    if (request.unwritten?.blocks.has(instance.node.id)) {
      const { current } = start;
      if (current)
        await request.unwritten.imported(
          instance.node,
          instance.handle(connection),
          current,
          this.pass.changeContext(false),
        );
      return current?.value ?? instance.unknown;
    }

    const said = new Diagnostics();
    const after = await this.#change(instance, connection, start, said);
    this.pass.report(instance.id, connection, said);
    return after && (await instance.checkPostconditions(after, request.diagnostics)) ? after : failure(instance.id);
  }

  /** Warns of a `-replace` that names no instance of the plan. */
  reportUnmatched(): void {
    const { results, request, targeting } = this.pass;
    for (const address of request.replace) {
      const id = instanceId(address);
      if (request.replaced?.has(id)) continue;
      if (address.pattern) {
        const matches = [...results.planned.values()].some(({ change }) => matchesReplacement(address, change.address));
        if (!matches)
          request.diagnostics.warn("Nothing to replace", `No instance of the plan matches ${address.pattern}.`);
        continue;
      }
      if (!targeting.wants(address)) {
        request.diagnostics.warn("Nothing to replace", `-target, -exclude or -limit leaves ${id} out of the plan.`);
        continue;
      }
      if (results.instances.has(id)) continue;
      const [sibling] = results.byAddress.under(formatResource(address));
      const advice = sibling ? ` Name one instance, as in -replace='${sibling.id}'.` : "";
      request.diagnostics.warn("Nothing to replace", `The configuration has no instance ${id}.${advice}`);
    }
  }

  #isRequested({ id, address }: ResourceInstance): boolean {
    if (this.pass.request.replaced?.has(id)) return false;
    return this.#requested.has(id) || this.#patterns.some((pattern) => matchesReplacement(pattern, address));
  }

  async #refreshed(instance: ResourceInstance, current: RemoteObject | undefined): Promise<Value> {
    const value = current?.value ?? instance.unknown;
    await instance.warnOfConditions(value, this.pass.request.diagnostics);
    return value;
  }

  /**
   * Refuses a replacement whose configuration uses an instance that the targets leave out. That value would stay
   * unknown through the apply, so the old object would be deleted and the new one could not be made.
   */
  #refuseReplacement({ id, node, module }: ResourceInstance, config: Value): boolean {
    const { request, evaluator } = this.pass;
    const { unknown } = evaluator.missing;
    if (unknown.size === 0 || isWhollyKnown(config)) return false;
    const cause = dependenciesOf(node).find((block) => {
      const other = request.graph.resources.get(block);
      return other !== undefined && unknown.has(other, module);
    });
    if (cause === undefined) return false;
    const detail = `${id} would be replaced, and may use an instance of ${cause} that does not exist and that the targets leave out. Target that too, or first apply without ${id}.`;
    request.diagnostics.error("Replacement depends on an instance that is left out", detail, node.resource.range);
    return true;
  }

  async #start(instance: ResourceInstance, connection: Connection): Promise<Start | Failure> {
    const stored = this.pass.moved.objects.get(instance.id);
    if (stored && !isPlaceholder(stored, this.pass.request.providers)) {
      const refreshed = await this.pass.refresh(stored, connection, instance.node, instance.id);
      if (isFailure(refreshed)) return refreshed;
      return refreshed.current.value.kind === "null" ? {} : { current: refreshed.current };
    }
    const wanted = await this.imports.take(instance);
    if (!wanted || isFailure(wanted)) return wanted ?? {};
    const current = await this.imports.read(instance, connection, wanted);
    return current ? { current, importing: { id: wanted.id, identity: wanted.identity } } : failure(instance.id);
  }

  async #change(
    instance: ResourceInstance,
    connection: Connection,
    { current, importing }: Start,
    said: Diagnostics,
  ): Promise<Value | undefined> {
    const { request, results, moved } = this.pass;
    const { providers, diagnostics, signal } = request;
    const { id, address, node, module } = instance;
    if (signal.aborted || !(await instance.checkPreconditions(diagnostics))) return undefined;
    const config = await instance.acceptedConfig(connection.provider, diagnostics, said);
    if (!config) return undefined;

    const prior = current && results.objects.get(id);
    const refreshesInPlace = connection.capabilities.refreshes !== undefined;
    const pending = pendingCauses(moved.objects.get(id), providers);
    const causes = this.notifications.isEmpty
      ? pending
      : [...new Set([...pending, ...(await this.notifications.causesOf(instance))])];
    const triggered =
      node.resource.replaceTriggeredBy.length > 0 && (await isTriggered(instance, results, diagnostics));
    const notified = !refreshesInPlace && causes.length > 0;
    const forced = this.#isRequested(instance)
      ? "replace_by_request"
      : triggered || notified
        ? "replace_by_triggers"
        : undefined;
    const options = {
      prior: prior?.tainted ? undefined : current,
      config,
      replace: forced !== undefined,
      context: this.pass.changeContext(causes.length > 0),
      pool: providers,
    };
    const proposal = await planWrite(instance.handle(connection), options, said);
    if (!proposal) return undefined;

    const { action: wanted, reason } = actionOf(proposal, prior?.tainted ?? false, forced);
    const action = prior && isReplace(wanted) && forgetting(prior, node, this.pass) ? "forget-then-create" : wanted;
    if (isReplace(action) && (await refuseDestroy(node, address, this.pass))) return undefined;
    if (isReplace(action) && this.#refuseReplacement(instance, config)) return undefined;
    const { after, replacePaths, preview } = proposal;
    const refreshes = causes.length > 0 && action !== "no-op" && (refreshesInPlace || action !== "create");
    const change: Change = {
      address,
      previousAddress: moved.origins.get(id)?.address,
      importing,
      provider: connection.address,
      action,
      // OpenTofu names a trigger before any other reason, and even for a create.
      reason: triggered ? "replace_by_triggers" : reason,
      before: current?.value ?? nullValue(impliedType(instance.schema.block)),
      after,
      replacePaths,
      location: locationOf(node.resource.range),
      refreshedBy: refreshes ? causes : undefined,
      preview,
    };
    const acts = reason !== undefined || (preview?.acts ?? (action !== "no-op" && !proposal.marksOnly));
    const footprints = connection.capabilities.claims
      ? { before: footprintOf(change, change.before, providers), after: footprintOf(change, after, providers) }
      : undefined;
    results.add({ id, change, node, module, prior, acts, footprints, refreshesInPlace });
    return after;
  }
}

/** The order of a replacement's two halves is settled once all changes are known. */
function actionOf(
  { action, replacePaths }: Proposal,
  tainted: boolean,
  forced: Reason | undefined,
): Pick<Change, "action" | "reason"> {
  if (tainted) return { action: "delete-then-create", reason: "replace_because_tainted" };
  if (action !== "replace") return { action };
  const reason = forced ?? (replacePaths.length > 0 ? "replace_because_cannot_update" : undefined);
  return { action: "delete-then-create", reason };
}
