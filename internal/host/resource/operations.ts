// Refresh, plan and apply, the same for every type of resource.
import { Failure } from "../../platform/failure.ts";
import type { Preview } from "../../providers/capabilities.ts";
import { messageOf } from "../../providers/error-message.ts";
import type { ApplyReply, ApplyRequest, PlanReply, PlanRequest, RemoteObject } from "../../providers/provider.ts";
import { sameContent } from "../../values/equality.ts";
import { groupBy } from "../../values/maps.ts";
import { attributeStep, type Path } from "../../values/path.ts";
import { unknownAsNull } from "../../values/transform.ts";
import { attributeOf, isWhollyKnown, nullValue, unknownValue, type Value } from "../../values/value.ts";
import type { Machine } from "../machine.ts";
import type { Namespace } from "../namespace.ts";
import { unitReloadSteps } from "../services/systemd.ts";
import { ifReady, openContext, type OpenContext } from "./context.ts";
import { isGiven } from "./fields.ts";
import { definedIn, identityOf, withoutLinks } from "./footprint.ts";
import { writePrivateData } from "./private-data.ts";
import type { ResourceType, Step } from "./resource-type.ts";
import { isAbsent, mapAttributes, withAttributes, withFindings } from "./values.ts";

/** A stored object as the machine has it now. One that cannot be looked at yet stays as it is. */
export async function readResource(type: ResourceType, machine: Machine, current: RemoteObject): Promise<RemoteObject> {
  const context = await openContext(type, machine, {
    prior: current.value,
    wanted: current.value,
    private: current.private,
  });
  const value = withAttributes(current.value, machine.namespace.address);
  const found = await ifReady(context, type.read?.(context));
  if (found) return { ...current, value: withFindings(type, value, found) };
  const isGone = type.read !== undefined && context.postponed.length === 0 && !isAbsent(value);
  return isGone ? { value: nullValue(value.type) } : { ...current, value };
}

/** What rests on an unknown argument can only be compared during the apply. */
const NOT_YET_COMPARED: Preview = { acts: true, recheck: true };

export async function planResource(type: ResourceType, machine: Machine, request: PlanRequest): Promise<PlanReply> {
  const { prior, proposed, config } = request;
  const isDelete = config.kind === "null";
  const value = isDelete ? proposed : withAttributes(withComputed(type, request), machine.namespace.address);
  const input = { prior: prior.value, wanted: value, config, private: prior.private, request: request.context };
  const context = await openContext(type, machine, input);
  const planned = { value, private: prior.private };
  if (isDelete) {
    const [compared, { resolved }] = await Promise.all([
      withFoundFootprint(type, context, previewDelete(type, context)),
      withoutLinks(type, context, prior.value),
    ]);
    return { messages: [], planned, replacePaths: [], preview: { ...compared, resolved } };
  }

  const replacePaths = context.isNew ? [] : changedKeys(type, prior.value, proposed, machine.namespace);
  // A replacement is planned once more, as a create.
  const isComparable = replacePaths.length === 0 && isWhollyKnown(config);
  const [compared, aliases] = await Promise.all([
    isComparable ? withFoundFootprint(type, context, preview(type, context, value)) : NOT_YET_COMPARED,
    withoutLinks(type, context, value),
  ]);
  return { messages: [], planned, replacePaths, preview: { ...compared, ...aliases } };
}

async function withFoundFootprint(
  type: ResourceType,
  context: OpenContext,
  previewing: Promise<Preview>,
): Promise<Preview> {
  const [rest, footprint] = await Promise.all([previewing, type.foundFootprint?.(context)]);
  return footprint ? { ...rest, found: definedIn(footprint) } : rest;
}

/** What the machine supplies is unknown until the thing exists, and null where it is not to. */
function withComputed(type: ResourceType, { proposed, config }: PlanRequest): Value {
  return mapAttributes(proposed, (value, name) => {
    if (!type.fields[name]?.schema.computed || isGiven(config, name)) return value;
    if (isAbsent(config)) return attributeOf(config, name)!;
    return value.kind === "null" || attributeOf(config, "ensure")?.kind === "unknown"
      ? unknownValue(value.type)
      : value;
  });
}

function changedKeys(type: ResourceType, prior: Value, proposed: Value, namespace: Namespace): Path[] {
  const changed = type.keys.filter((key) => !sameContent(attributeOf(prior, key)!, attributeOf(proposed, key)!));
  if (changed.length === 0 || type.updatesKeys?.(prior, proposed)) return [];
  const isKnown = changed.every((key) => isWhollyKnown(attributeOf(proposed, key)!));
  const isSameThing = isKnown && identityOf(type, prior, namespace) === identityOf(type, proposed, namespace);
  return isSameThing ? [] : changed.map((key) => [attributeStep(key)]);
}

async function preview(type: ResourceType, context: OpenContext, planned: Value): Promise<Preview> {
  const mayAdopt = context.isNew && !isAbsent(planned);
  const [found, steps = []] = await Promise.all([
    mayAdopt ? ifReady(context, type.read?.(context)) : undefined,
    ifReady(context, type.steps(context)),
  ]);
  const described = describe(steps, context);
  if (isAbsent(planned) && steps.length > 0) described.notes.unshift("will be removed from the machine");
  // No value shows drift that no argument can express, or that -refresh=false passed over.
  if (!context.edited && described.notes.length + described.parts.length === 0 && steps.length > 0) {
    described.notes.push("differs on the machine");
  }
  return { ...described, recheck: true, existing: found && unknownAsNull(withFindings(type, planned, found)) };
}

async function previewDelete(type: ResourceType, context: OpenContext): Promise<Preview> {
  const described = describe((await ifReady(context, type.undo?.(context))) ?? [], context);
  if (described.acts) return described;
  // A folder that cairn made may be empty by the time that the apply comes to it.
  const note = context.privateData.created ? "nothing to remove so far" : "only forgotten: the machine stays as it is";
  return { acts: false, notes: [note] };
}

function describe(steps: readonly Step[], { postponed }: OpenContext) {
  const waits = postponed.map(
    ({ summary }) => `not ready yet: ${summary.replace(/^./, (first) => first.toLowerCase())}`,
  );
  return {
    acts: steps.length + postponed.length > 0,
    notes: [...new Set([...waits, ...steps.flatMap(({ note }) => note ?? [])])],
    parts: steps.flatMap(({ part }) => part ?? []),
  };
}

/** Compares once more, since earlier resources may have changed the machine by now, and then takes each step. */
export async function applyResource(type: ResourceType, machine: Machine, request: ApplyRequest): Promise<ApplyReply> {
  const { prior, planned, config } = request;
  const isDelete = planned.value.kind === "null";
  const input = { prior, wanted: planned.value, config, private: planned.private, request: request.context };
  const context = await openContext(type, machine, input);
  const own = isDelete ? prior : planned.value;
  const { resolved = own } = await withoutLinks(type, context, own);
  const identity = identityOf(type, resolved, machine.namespace);
  // Under create_before_destroy, the successor may have taken over the very thing that its predecessor would remove.
  const undo = machine.applied.has(identity) ? undefined : type.undo?.bind(type);
  const steps: Step[] = await (isDelete ? (undo?.(context) ?? []) : type.steps(context));
  const { path } = context.args;
  if (steps.length > 0 && typeof path === "string") steps.push(...(await unitReloadSteps(machine, path)));
  if (!isDelete) machine.applied.add(identity);
  if (context.postponed[0]) throw context.postponed[0];

  context.privateData.machine_id ??= await machine.id();
  const untouched = writePrivateData(context.privateData);
  const done: Step[] = [];
  try {
    for (const step of steps) {
      if (machine.signal.aborted) throw new Failure("Interrupted", "The run was stopped before this was finished.");
      await step.run();
      done.push(step);
    }
    const value = isDelete ? planned.value : await withUnknownsRead(type, context, planned.value);
    const comment = commentOn(done, context) || (isDelete ? "forgotten" : "nothing to do");
    return {
      messages: [],
      result: { value, private: writePrivateData(context.privateData) },
      outcome: { changed: done.length > 0, comment },
    };
  } catch (error) {
    const privateData = writePrivateData(context.privateData);
    // What a failed create has made must be on record, or a destroy would take it for someone else's.
    const value = context.isNew && privateData !== untouched ? unknownAsNull(planned.value) : prior;
    const outcome = { changed: done.length > 0, comment: commentOn(done, context) };
    const message = messageOf(error);
    const progress = outcome.comment === "" ? "" : `\nDone before that: ${outcome.comment}.`;
    const ending = message.output ? { output: message.output + progress } : { detail: message.detail + progress };
    return { messages: [{ ...message, ...ending }], result: { value, private: privateData }, outcome };
  }
}

async function withUnknownsRead(type: ResourceType, context: OpenContext, planned: Value): Promise<Value> {
  if (isWhollyKnown(planned)) return planned;
  const actual = unknownAsNull(withFindings(type, planned, (await type.read?.(context)) ?? {}));
  return mapAttributes(planned, (value, name) => (value.kind === "unknown" ? attributeOf(actual, name)! : value));
}

/** As in `3 paths created, removed; backup in .cairn-backups/...`. */
function commentOn(steps: readonly Step[], { backups }: OpenContext): string {
  const alike = groupBy(steps, ({ done }) => done);
  const actions = Array.from(alike, ([done, { length }]) => (length > 1 ? `${length} paths ${done}` : done)).join(", ");
  return [actions, backups.location && `backup in ${backups.location}`].filter(Boolean).join("; ");
}
