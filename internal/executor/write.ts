import { randomBytes } from "node:crypto";
import type { Provisioner } from "../config/module.ts";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { dependenciesOf } from "../evaluator/graph/dependencies.ts";
import type { ResourceInstance } from "../evaluator/resource-instance.ts";
import { Activity } from "../objects/activity.ts";
import { applyWrite } from "../objects/apply.ts";
import { footprintOf } from "../objects/claims.ts";
import type { Connection, ObjectHandle } from "../objects/object.ts";
import { pendingCauses, withNotified, withRefreshRecord } from "../objects/pending-refreshes.ts";
import { planAgain, type Proposal } from "../objects/plan.ts";
import { toStateObject } from "../objects/record.ts";
import { withRollouts } from "../objects/rollout-notes.ts";
import { isReplace, type Change } from "../plan/plan.ts";
import type { ApplyReply, RemoteObject } from "../providers/provider.ts";
import type { StateObject, StateUpdate } from "../state/state.ts";
import { identical } from "../values/equality.ts";
import type { Value } from "../values/value.ts";
import type { ApplyRun } from "./apply-run.ts";
import { provision } from "./provision.ts";
import { failed, type OperationResult } from "./results.ts";

interface Written {
  readonly value: Value;
  readonly changed: boolean;
  readonly comment?: string;
}

/** Creates or updates one object: plans it again, journals the intent, applies it and records the result. */
export class Write {
  readonly #creating: boolean;
  /** What state holds at its address when the write begins. */
  readonly #old: StateObject | undefined;
  readonly #pendingCauses: readonly string[];
  readonly #handle: ObjectHandle;
  readonly #provisioners: readonly Provisioner[];
  readonly #said = new Diagnostics();
  readonly #ofActions = new Diagnostics();
  #activity?: Activity;

  constructor(
    private readonly change: Change,
    private readonly instance: ResourceInstance,
    private readonly connection: Connection,
    private readonly run: ApplyRun,
  ) {
    this.#creating = change.action !== "update" && change.action !== "no-op";
    this.#old = run.records.objects.get(instance.id);
    this.#pendingCauses = pendingCauses(this.#old, run.request.providers);
    this.#handle = instance.handle(connection);
    this.#provisioners = instance.node.resource.provisioners.filter(({ when }) => when === "create");
  }

  async perform(): Promise<OperationResult> {
    const { instance, run, change } = this;
    const conditions = new Diagnostics();
    if (!(await instance.checkPreconditions(conditions))) return this.#unmet(conditions);
    // An update may turn out to have nothing to do, so it starts only once it is planned again. Actions go first too.
    if (change.action !== "update" && !change.invocations) this.#start();
    const done = await this.#write();
    if (this.#ofActions.hasErrors) return this.#unmet(this.#ofActions);
    if (!this.#end(done) || !done) return failed(this.#said.all);
    if (!(await instance.checkPostconditions(done.value, conditions))) return this.#unmet(conditions);
    run.request.diagnostics.addAll(conditions.all);
    run.values.give(instance.id, done.value);
    if (change.action !== "no-op") run.actions.after(change);
    if (!done.changed) return { result: "unchanged", comment: done.comment ?? "" };
    const comment = done.comment ?? (change.action === "create" ? "created" : this.#creating ? "replaced" : "updated");
    return {
      result: "changed",
      comment,
      values: { before: change.preview?.existing ?? change.before, after: done.value },
    };
  }

  /** A false condition or a failed action is no failure of the call to the provider, which has not begun or has succeeded. */
  #unmet(conditions: Diagnostics): OperationResult {
    this.run.request.diagnostics.addAll(conditions.all);
    return failed(conditions.all);
  }

  #start(): Activity {
    const { action, address, before } = this.change;
    const kind = this.#creating ? "create" : action === "update" ? "update" : "recheck";
    const existing = this.#creating ? undefined : before;
    return (this.#activity ??= new Activity(address, kind, this.run.request.listener, existing, this.#said));
  }

  /** Tells whether it succeeded. */
  #end(done: Written | undefined): boolean {
    const { diagnostics, listener } = this.run.request;
    if (this.#activity || !done || this.#said.hasErrors) return this.#start().end(done?.value, diagnostics, done);
    diagnostics.addAll(this.#said.all);
    const { address } = this.change;
    listener({ type: "finished", address, activity: "update", milliseconds: 0, changed: false, unneeded: true });
    return true;
  }

  async #write(): Promise<Written | undefined> {
    const { instance, connection, run, change } = this;
    const config = await instance.acceptedConfig(connection.provider, this.#said);
    if (!config) return undefined;
    const prior = this.#creating
      ? undefined
      : { value: change.before, private: this.#old!.private, identity: this.#old!.identity };
    const options = {
      prior,
      config,
      before: change.before,
      context: {
        approved: { parts: change.preview?.parts ?? [], isReplacement: isReplace(change.action) },
        report: (label: string, line: string) => this.#start().output(label, line),
        ...run.changeContext(this.#pendingCauses.length > 0),
      },
    };
    const proposal = await planAgain(this.#handle, options, change.after, this.#said);
    if (Array.isArray(proposal)) this.#said.add(run.planMismatch(instance.id, proposal, instance.node.resource.range));
    if (!proposal || Array.isArray(proposal)) return undefined;
    if (proposal.action !== "no-op" && !run.gate.allowsWrite(change, proposal.after, this.#said)) return undefined;
    if (change.invocations && !(await run.actions.before(change, this.#ofActions))) return undefined;
    this.#said.addAll(this.#ofActions.all);
    if (proposal.action !== "no-op") this.#start();
    if (proposal.action === "no-op" || proposal.marksOnly) {
      run.records.record({ put: [this.#stateObject({ ...prior, value: proposal.after }, true)] });
      if (connection.capabilities.refreshes) run.refreshes.markUpToDate(instance.id);
      if (proposal.marksOnly) run.results.totals.change++;
      return { value: proposal.after, changed: proposal.marksOnly ?? false };
    }

    if (!(await this.#begin(proposal))) return undefined;
    const reply = await applyWrite(this.#handle, proposal, options, this.#said);
    this.#record(proposal, reply);
    if (this.#said.hasErrors) return undefined;
    const { value } = reply.result;
    const changed = reply.outcome?.changed ?? true;
    if (this.#creating && this.#provisioners.length > 0) {
      const scope = instance.module.scope(instance.each, value, instance.node);
      if (!(await provision(this.#provisioners, scope, instance.id, this.#start(), run))) return undefined;
      run.records.record({ put: [{ ...run.records.objects.get(instance.id)!, tainted: false }] });
    }
    if (this.#creating) run.results.totals.add++;
    else if (changed || change.action === "update") run.results.totals.change++;
    return { value, changed, comment: reply.outcome?.comment };
  }

  /** Records all that must survive a crash during the call to the provider, and tells whether that may be made. */
  async #begin({ planned }: Proposal): Promise<boolean> {
    const { instance, run, change } = this;
    const { address, id } = instance;
    const { claims = [], keeps = [] } = footprintOf(change, planned.value, run.request.providers) ?? {};
    for (const claim of [...claims, ...keeps]) run.claims.add(claim);
    run.refreshes.announce(id);
    if (!this.#creating) run.actions.record(change, true);
    if (change.action === "create-then-delete") {
      const deposed = { ...address, deposed: randomBytes(4).toString("hex") };
      run.deposed.set(id, deposed);
      run.records.record({ remove: [address], put: [{ ...this.#old!, address: deposed, createBeforeDestroy: true }] });
    }
    if (await run.begin(change, { address, action: this.#creating ? "create" : "update" }, this.#said)) return true;
    run.records.record(this.#undepose());
    run.refreshes.settle(id, false);
    if (!this.#creating) run.actions.record(change, false);
    return false;
  }

  /** Records whatever exists now. */
  #record(proposal: Proposal, reply: ApplyReply): void {
    const { instance, connection, run, change } = this;
    const { address, id } = instance;
    const { value } = reply.result;
    const succeeded = !this.#said.hasErrors;
    const exists = value.kind !== "null";
    // A request that was cancelled on its way may have been carried out all the same.
    const settles = reply.lost || (!exists && run.request.interrupted.aborted) ? undefined : address;
    if (exists) run.records.record({ put: [this.#stateObject(reply.result, succeeded)], settles });
    else run.records.record({ ...this.#undepose(), settles });
    // The new object takes the place of the old one's record, so a create that leaves nothing forgets nothing.
    if (exists && change.action === "forget-then-create") run.results.totals.forget++;
    if (succeeded && this.#creating) run.successors.add(change, value, proposal.preview);
    if (succeeded && (connection.capabilities.refreshes || this.#creating)) run.refreshes.markUpToDate(id);
    const changed = reply.outcome?.changed ?? (succeeded || (exists && !identical(value, change.before)));
    run.refreshes.settle(id, changed || reply.lost === true);
  }

  /** Where no new object came of a replacement that creates first, the old one gets its address back. */
  #undepose(): StateUpdate {
    const deposed = this.run.deposed.get(this.instance.id);
    return deposed && this.#old ? { remove: [deposed], put: [this.#old] } : {};
  }

  /** A new object counts as broken until its provisioners have run. */
  #stateObject(remote: RemoteObject, succeeded: boolean): StateObject {
    const { instance, connection, run, change } = this;
    const { address, node, schema } = instance;
    const old = this.#creating ? undefined : this.#old;
    const dependencies = dependenciesOf(node);
    const about = {
      address,
      provider: connection.address,
      tainted: old ? old.tainted : !succeeded || this.#provisioners.length > 0,
      // After a failed update it may still use what it used before.
      dependencies: old && !succeeded ? old.dependencies : dependencies,
      // For an object with claims, the planner may have chosen that order for this one replacement.
      createBeforeDestroy:
        run.createsBeforeDestroy.has(node.id) ||
        (change.action === "create-then-delete" && !connection.capabilities.claims),
      skipDestroy: node.resource.skipDestroy || undefined,
      extra: old?.extra,
    };
    const { providers } = run.request;
    const refresh = { pending: succeeded ? [] : this.#pendingCauses, placeholder: false };
    const stored = withRollouts(toStateObject(about, remote, schema), run.rollouts.holding(instance.id));
    const object = withRefreshRecord(stored, refresh, providers);
    return run.actions.noted(withNotified(object, change.notifies, providers), change, succeeded);
  }
}
