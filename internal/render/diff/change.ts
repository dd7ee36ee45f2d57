// A change as lines of a diff, for the text plan, the Markdown and the review to draw.
import { REDACTED, quoted } from "../../diagnostics/safe-text.ts";
import { learnObject, learnStored, markObjectCopies } from "../../lifecycle/copies.ts";
import { invocationsOf, type ActionInvocation } from "../../plan/actions.ts";
import { schemaOf, type Change, type OutputChange, type Plan } from "../../plan/plan.ts";
import type { PartChange } from "../../providers/capabilities.ts";
import type { BlockSchema } from "../../schema/schema.ts";
import { hasSensitive, markedPaths, markPaths, unmarkDeep, withMarks } from "../../values/marks.ts";
import { Secrets } from "../../values/secrets.ts";
import { DYNAMIC } from "../../values/type.ts";
import { SENSITIVE, type Value } from "../../values/value.ts";
import { invocationSentence } from "../actions.ts";
import { keyName, oneLine } from "../prose.ts";
import { drawBody } from "./block.ts";
import { isSecret, pairOf, unlessNull } from "./pair.ts";
import { drawEntries } from "./value.ts";
import { drawText, DiffWriter, type DiffLine } from "./writer.ts";

export interface DiffOptions {
  /** Draw what is unchanged too. */
  readonly whole?: boolean;
  /** From `secretsOfPlan`. Without it, a change is searched only for copies of its own secrets. */
  readonly secrets?: Secrets;
  /** Mask nothing. */
  readonly showSensitive?: boolean;
  /** For a narrow screen: longer names do not count when values are aligned. */
  readonly widestName?: number;
}

export type DrawnChange = Pick<Change, "action" | "before" | "after" | "importing" | "preview"> &
  Partial<Pick<Change, "replacePaths" | "invocations">>;

/** The copies of secrets that a plan holds. One of another engine names none, so its changes are searched too. */
export function secretsOfPlan(
  plan: Pick<Plan, "changes" | "copies"> & Partial<Pick<Plan, "drift" | "invoked" | "schemas" | "priorState">>,
): Secrets {
  const { changes, drift = [], schemas, priorState } = plan;
  const secrets = new Secrets(plan.copies);
  const blockOf = ({ address, provider }: Pick<Change, "address" | "provider">): BlockSchema | undefined =>
    schemas && schemaOf(schemas, provider.source, address)?.block;
  for (const change of [...changes, ...drift]) learnObject(secrets, [change.before, change.after], blockOf(change));
  for (const { config } of invocationsOf(plan)) secrets.learn(config);
  // A data source that the plan has read is no change.
  const read = [...(priorState?.objects.values() ?? [])].filter(({ address }) => address.mode === "data");
  learnStored(secrets, read, blockOf);
  return secrets;
}

/** What goes between the braces of a resource. */
export function changeLines(
  change: DrawnChange,
  schema: BlockSchema | undefined,
  options: DiffOptions = {},
): DiffLine[] {
  const { action, importing, preview } = change;
  const adopted = action === "create" ? preview?.existing : undefined;
  // What is on the machine is as secret as what is to replace it.
  const before = adopted ? markPaths(adopted, markedPaths(change.after, SENSITIVE), SENSITIVE) : change.before;
  const values = [before, action === "forget" ? before : change.after];
  const secrets = options.secrets ?? new Secrets();
  if (!options.secrets) learnObject(secrets, values, schema);
  const [old, next] = values.map((value, side) =>
    unlessNull(options.showSensitive ? unmarkDeep(value) : markObjectCopies(secrets, value, values, values[1 - side])),
  );

  const out = new DiffWriter();
  const whole = options.whole === true || action === "forget" || importing !== undefined || adopted !== undefined;
  const identifiedBy = preview && "path";
  if (old || next)
    drawBody(
      { out, indent: 0, whole, identifiedBy, widestName: options.widestName },
      pairOf(old, next, change.replacePaths),
      schema,
    );
  // A part carries no marks, and may stem from any argument.
  const partsAreSecret = preview?.parts !== undefined && values.some(hasSensitive);
  const masks = !options.showSensitive;
  drawParts(out, preview?.parts ?? [], (text) => masks && secrets.holdsCopy(text), masks && partsAreSecret);
  for (const invocation of change.invocations ?? []) {
    if (out.lines.length > 0) out.start(0, " ");
    out.comment(0, invocationSentence(invocation));
    drawInvocation(out, invocation, { ...options, secrets });
  }
  return out.lines;
}

/** An action that `-invoke` named. */
export function invocationLines(invocation: ActionInvocation, options: DiffOptions): DiffLine[] {
  const out = new DiffWriter();
  drawInvocation(out, invocation, options);
  return out.lines;
}

function drawInvocation(out: DiffWriter, { address, config }: ActionInvocation, options: DiffOptions): void {
  const { secrets, showSensitive, widestName } = options;
  const shown = showSensitive ? unmarkDeep(config) : (secrets?.markCopies(config) ?? config);
  out.start(0, " ", `action ${quoted(address.type)} ${quoted(address.name)} {`);
  const first = out.lines.length;
  drawBody({ out, indent: 1, whole: true, widestName }, pairOf(undefined, shown), undefined);
  // Nothing of an action is added or changed.
  for (const line of out.lines.slice(first)) line.symbol = " ";
  out.start(0, " ", "}");
}

/** The root outputs that change, aligned with each other. */
export function outputLines(
  changes: readonly OutputChange[],
  { secrets, whole = false, showSensitive }: DiffOptions = {},
): DiffLine[] {
  const entries = changes.map(({ name, action, before, after }) => {
    const side = (value: Value): Value => {
      if (showSensitive) return unmarkDeep(value);
      if (isSecret(before) || isSecret(after)) return withMarks(value, SENSITIVE);
      return secrets?.markCopies(value) ?? value;
    };
    const old = action === "create" ? undefined : unlessNull(side(before));
    const next = action === "delete" ? undefined : old ? unlessNull(side(after)) : side(after);
    const pair = pairOf(old ?? (next ? undefined : side(before)), next);
    // Only its sensitivity may have changed.
    return { name: keyName(name), pair: pair.symbol === " " ? { ...pair, symbol: "~" as const } : pair, type: DYNAMIC };
  });
  const out = new DiffWriter();
  const changed = entries.filter((_, at) => changes[at]!.action !== "no-op");
  drawEntries({ out, indent: 0, whole }, changed, "output", true);
  return out.lines;
}

const PART_SYMBOLS = { create: "+", update: "~", delete: "-" } as const;

/** The files and other parts that change along with a resource on a machine. */
function drawParts(
  out: DiffWriter,
  parts: readonly PartChange[],
  isSecret: (text: string) => boolean,
  maskContent: boolean,
): void {
  if (parts.length > 0 && out.lines.length > 0) out.start(0, " ");
  for (const { action, name, before, after, note } of parts) {
    const line = out.start(0, PART_SYMBOLS[action], isSecret(name) ? REDACTED : quoted(name));
    if (note !== undefined) line.note = oneLine(note);
    if (before === after) continue;
    out.add(" = ");
    if (maskContent || [before, after].some((text) => text !== undefined && isSecret(text))) out.add(REDACTED);
    else drawText(out, 0, before, after);
  }
}
