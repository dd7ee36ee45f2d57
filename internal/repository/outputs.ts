// What one stack hands to those downstream.
import { inStackId, type ObjectId } from "../addresses/resource.ts";
import { checkValue } from "../lifecycle/check-compatible.ts";
import { expandCauses } from "../plan/cause-tree.ts";
import { ValueReader, ValueWriter, type StoredType, type StoredValue } from "../plan/plan-file-values.ts";
import { doesSomething, type Plan } from "../plan/plan.ts";
import { secretsInOutputs } from "../stack/backend/remote-state.ts";
import type { State } from "../state/state.ts";
import { unmarkDeep, withMarks } from "../values/marks.ts";
import { Secrets, textsIn } from "../values/secrets.ts";
import { unknownAsNull } from "../values/transform.ts";
import { NO_MARKS, NULL, SENSITIVE, UNKNOWN, type Value } from "../values/value.ts";

export interface StackOutputs {
  /** A sensitive one is marked as a whole. Planned ones may hold unknown values. */
  readonly values: ReadonlyMap<string, Value>;
  /** The secrets that stand in them. */
  readonly secrets: readonly string[];
  /** Those that the plan changes. */
  readonly changed: readonly string[];
  /** For each of those, the changes behind it. */
  readonly causes?: readonly OutputCauses[];
  /** The plan changes an object. */
  readonly changesObjects?: boolean;
  /** Those that cannot be gone by: the plan has no value for them, or the apply gave another than the planned one. */
  readonly unsettled: readonly string[];
  /** Why the plan leaves some of the stack's work undone, if it does. */
  readonly incomplete?: "deferred" | "unplanned";
}

interface OutputCauses {
  readonly output: string;
  readonly own: readonly ObjectId[];
  /** Each has its stack in front. */
  readonly upstream: readonly ObjectId[];
}

export function storedOutputs(state: State): StackOutputs {
  const values = new Map(
    Array.from(state.outputs, ([name, { value, sensitive }]) => [
      name,
      withMarks(value, sensitive ? SENSITIVE : NO_MARKS),
    ]),
  );
  return { values, secrets: secretsInOutputs(state), changed: [], unsettled: [] };
}

/** `declared` names the outputs of its root module. A destroy goes downstream first, so that sees what is stored. */
export function plannedOutputs(plan: Plan, declared: Iterable<string>): StackOutputs {
  const stored = storedOutputs(plan.priorState);
  if (plan.mode === "destroy") return stored;
  const values = new Map<string, Value>();
  for (const { name, after } of plan.outputChanges) {
    // A refresh creates nothing, so what is unknown stays absent. A state holds no output that is null.
    const value = plan.mode === "normal" ? after : unknownAsNull(after);
    if (value.kind !== "null") values.set(name, value);
  }
  const planned = new Set(plan.outputChanges.map(({ name }) => name));
  const unsettled = [...declared].filter((name) => !planned.has(name));
  for (const name of unsettled) values.set(name, UNKNOWN);
  const copies = new Secrets([...stored.secrets, ...(plan.copies ?? [])]);
  const changed = plan.outputChanges.filter(({ action }) => action !== "no-op");
  return {
    values,
    secrets: [...values.values()].flatMap((value) => (value.marks ? textsIn(value) : copies.copiesIn(value))),
    changed: changed.map(({ name }) => name),
    causes: changed.map(({ name, causedBy = [], rootCause }) => ({
      output: name,
      own: expandCauses(causedBy, plan.causeGroups),
      upstream: (rootCause === undefined ? undefined : plan.rootCauses?.[rootCause]?.upstream) ?? [],
    })),
    changesObjects: plan.changes.some((change) => change.action !== "read" && doesSomething(change)),
    unsettled,
    incomplete: plan.unplanned.length > 0 ? "unplanned" : plan.deferred.length > 0 ? "deferred" : undefined,
  };
}

/** Tells each cause that is an output of one of the `stacks` which changes are behind that. */
export function withUpstreamCauses(plan: Plan, stacks: ReadonlyMap<string, { readonly outputs: StackOutputs }>): Plan {
  const behind = new Map<string, ObjectId[]>();
  for (const [stack, { outputs }] of stacks) {
    for (const { output, own, upstream } of outputs.causes ?? [])
      behind.set(inStackId(stack, output), [...upstream, ...own.map((id) => inStackId(stack, id))]);
    const ofAny = outputs.changed.flatMap((output) => behind.get(inStackId(stack, output)) ?? []);
    behind.set(inStackId(stack, ""), [...new Set(ofAny)]);
  }
  const rootCauses = plan.rootCauses?.map((cause) =>
    cause.kind === "stack" ? { ...cause, upstream: behind.get(cause.subject) } : cause,
  );
  return { ...plan, rootCauses };
}

/** The outputs in `state`, which applying `plan` has left. */
export function appliedOutputs(plan: Plan, state: State): StackOutputs {
  const stored = storedOutputs(state);
  if (plan.mode === "destroy") return stored;
  const unsettled = plan.outputChanges
    .filter(({ name, action, after, before }) => {
      const real = unmarkDeep(stored.values.get(name) ?? NULL);
      if (after.kind === "null") return real.kind !== "null";
      // Where its change was left out, an unknown output keeps its old value, which nobody planned on.
      const isAsBefore =
        before.kind === "null" ? real.kind === "null" : checkValue(unmarkDeep(before), real).length === 0;
      const isStale = plan.leftOut.size > 0 && action !== "no-op" && isAsBefore;
      return isStale || checkValue(unmarkDeep(after), real).length > 0;
    })
    .map(({ name }) => name);
  return { ...stored, unsettled };
}

/** As JSON can hold them. They hold secrets in the clear. */
export interface PackedOutputs extends Omit<StackOutputs, "values"> {
  readonly types: readonly StoredType[];
  readonly values: readonly (readonly [string, StoredValue])[];
}

export function packOutputs(outputs: StackOutputs): PackedOutputs {
  const writer = new ValueWriter();
  const values = Array.from(outputs.values, ([name, value]) => [name, writer.value(value)] as const);
  return { ...outputs, types: writer.types, values };
}

export function unpackOutputs({ types, values, ...rest }: PackedOutputs): StackOutputs {
  const reader = new ValueReader(types);
  return { ...rest, values: new Map(values.map(([name, value]) => [name, reader.value(value)])) };
}
