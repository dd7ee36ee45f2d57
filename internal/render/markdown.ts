// A plan as a comment on a pull request. Whatever comes from a user stands inside a code fence that it cannot close.
import { stackOf } from "../addresses/resource.ts";
import { counted } from "../lang/wording.ts";
import { destroys } from "../plan/cause-tree.ts";
import { movedBlock } from "../plan/causes.ts";
import { isRealDrift } from "../plan/changed-attributes.ts";
import { combinePlans } from "../plan/combined.ts";
import { hasChanges, totalsOf, type Change, type Plan } from "../plan/plan.ts";
import { plannedStacks, type StackPlan, type StacksPlan } from "../plan/stacks-plan.ts";
import { groupBy } from "../values/maps.ts";
import { causeItems, checkSentence, renamesSentence, warningSentence } from "./causes.ts";
import { outputLines, secretsOfPlan } from "./diff/change.ts";
import { nextApplyItems } from "./drift-report.ts";
import { deferredSentence, noChangesSentence, planSummary, unplannedSentence } from "./headings.ts";
import { policyMarkdown } from "./policies.ts";
import { clipped, oneLine } from "./prose.ts";
import { batchLines, rolloutSentence, shownRollouts } from "./rollouts.ts";
import { failedChecks, shownParts } from "./shown-plan.ts";
import { stackPlanSentence, stackTable } from "./stacks.ts";
import { causeText } from "./text/causes.ts";
import { renderChange, renderDrift, renderInvocation, renderLines, type ChangeContext } from "./text/change.ts";
import { PLAIN } from "./text/style.ts";

/** In bytes. GitHub takes 65,536 characters, and a pipeline may add words of its own. */
export const MARKDOWN_LIMIT = 60_000;

/** For titles, fences and the closing notice. */
const RESERVE = 2000;
const LONGEST_LINE = 400;
const MOST_LINES = 200;

interface Section {
  readonly title: string;
  readonly intro?: string;
  readonly language?: "hcl";
  readonly folded?: boolean;
  /** It gets its room in turn, and is shown last. */
  readonly closes?: boolean;
  /** Each ends in a newline. They are made only while there is room. */
  readonly items: readonly (() => string)[];
  /** How much of the room that is left it may take. */
  readonly share: number;
}

/** One comment for many stacks. When room runs out, it is the stacks without changes that go unnamed. */
export function stacksToMarkdown(all: StacksPlan): string {
  const rank = (each: StackPlan): number => {
    if (each.status !== "planned") return each.status === "stored" ? 3 : 0;
    return each.plan.changes.some(destroys) ? 1 : hasChanges(each.plan) ? 2 : 3;
  };
  const stacks = all.stacks.toSorted((a, b) => rank(a) - rank(b));
  const lines = stackTable(stacks.map((each) => [each.stack.name, stackPlanSentence(each)]));
  const items = stacks.map((stack, at) => () => `${"!-+ "[rank(stack)]} ${lines[at]}\n`);
  const renames = plannedStacks(all).flatMap(({ stack, plan }) =>
    each(plan.renames ?? [], (rename) => `# In ${oneLine(stack.directory)}\n${movedBlock(rename)}`),
  );
  return planToMarkdown({ ...combinePlans(all), renames: undefined }, [
    { title: "Stacks", items, share: 0.3 },
    { title: "Likely renames", language: "hcl", items: renames, share: 0.1 },
  ]);
}

/** Those of each stack together and under its name, where there are many stacks. */
function byStack(changes: readonly Change[], render: (change: Change) => string): Section["items"] {
  return [...groupBy(changes, ({ address }) => stackOf(address))].flatMap(([stack, own]) =>
    own.map(
      (change, at) => () => (at === 0 && stack !== undefined ? `@@ ${oneLine(stack)} @@\n` : "") + render(change),
    ),
  );
}

export function planToMarkdown(plan: Plan, opening: readonly Section[] = []): string {
  const { changes, drift, hasOutputs, isEmpty } = shownParts(plan);
  if (isEmpty) return document(noChangesSentence(plan.mode), checksAlert(plan), [...opening, ...concerns(plan)]);
  const context: ChangeContext = { schemas: plan.schemas, secrets: secretsOfPlan(plan), style: PLAIN };
  const dangerous = changes.filter(destroys);
  // When room runs out, it is the harmless changes that go unnamed.
  const ordered = [...dangerous, ...changes.filter((change) => !destroys(change))];
  const outputs = hasOutputs ? outputLines(plan.outputChanges, context) : [];
  const outputSection = { title: "Outputs", items: each(outputs, (line) => renderLines([line], 0, PLAIN)), share: 0.2 };
  if (plan.mode === "refresh-only" && !plan.invoked) return driftReport(plan, drift, opening, outputSection, context);
  const policies = policyMarkdown(plan);
  const { renames = [] } = plan;
  const sections: Section[] = [
    ...opening,
    { title: policies.title, items: each(policies.lines, (line) => line), share: 0.2 },
    ...concerns(plan),
    { title: "Root causes", closes: true, items: each(causeItems(plan), (item) => causeText(item, PLAIN)), share: 0.2 },
    {
      title: "Renames",
      intro: renamesSentence(renames),
      language: "hcl",
      items: each(renames, movedBlock),
      share: 0.2,
    },
    {
      title: "Changes",
      items: byStack(ordered, (change) => renderChange(change, { ...context, concise: true })),
      share: 0.6,
    },
    {
      title: "Rollouts",
      items: each(shownRollouts(plan), (item) => `${[rolloutSentence(item), ...batchLines(item)].join("\n")}\n`),
      share: 0.2,
    },
    { title: "Actions", items: each(plan.invoked ?? [], (item) => renderInvocation(item, context)), share: 0.6 },
    { title: "Deferred", items: each(plan.deferred, (item) => `# ${deferredSentence(item)}\n`), share: 0.2 },
    outputSection,
    {
      title: "Changed outside cairn",
      folded: true,
      items: each(drift, (change) => `${renderDrift(change, context)}\n`),
      share: 0.3,
    },
    {
      title: "Details",
      folded: true,
      items: byStack(ordered, (change) => `${renderChange(change, context)}\n`),
      share: 1,
    },
  ];
  const warning =
    dangerous.length > 0
      ? [`> [!WARNING]\n> This plan destroys or replaces ${counted(dangerous.length, "object")}.`]
      : [];
  return document(
    planSummary(totalsOf(plan.changes, plan.invoked)),
    [...policies.alert, ...warning, ...checksAlert(plan)],
    sections,
  );
}

/** A refresh-only plan, for a job that posts what it finds. */
function driftReport(
  plan: Plan,
  shown: readonly Change[],
  opening: readonly Section[],
  outputs: Section,
  context: ChangeContext,
): string {
  const drift = shown.filter(isRealDrift);
  const rest = shown.filter((change) => !isRealDrift(change));
  const next = plan.nextApply ? nextApplyItems(drift, plan.nextApply) : [];
  const { length: destroyed } = plan.nextApply?.changes.filter(destroys) ?? [];
  const alerts =
    destroyed > 0 ? [`> [!WARNING]\n> The next apply would destroy or replace ${counted(destroyed, "object")}.`] : [];
  const title = `${drift.length > 0 ? `Drift: ${counted(drift.length, "object")}` : "No drift: nothing"} changed outside cairn.`;
  const describe = (change: Change): string => `${renderDrift(change, context)}\n`;
  return document(
    title,
    [...alerts, ...checksAlert(plan)],
    [
      ...opening,
      ...concerns(plan),
      { title: "What the next apply would do", items: each(next, (lines) => `${lines.join("\n")}\n`), share: 0.4 },
      { title: "What changed", items: each(drift, describe), share: 0.8 },
      { title: "Deferred", items: each(plan.deferred, (item) => `# ${deferredSentence(item)}\n`), share: 0.2 },
      outputs,
      { title: "Only the state's record differs", folded: true, items: each(rest, describe), share: 1 },
    ],
  );
}

/** What a reader must not miss, even where nothing changes. */
function concerns(plan: Plan): Section[] {
  return [
    { title: "Failed checks", items: each(failedChecks(plan), (item) => `- ${checkSentence(item)}\n`), share: 0.1 },
    {
      title: "Could not be planned",
      items: each(plan.unplanned, (item) => `! ${unplannedSentence(item)}\n`),
      share: 0.1,
    },
    { title: "Warnings", items: each(plan.warnings ?? [], (item) => `! ${warningSentence(item)}\n`), share: 0.1 },
  ];
}

function checksAlert(plan: Plan): string[] {
  const { length } = failedChecks(plan);
  return length > 0 ? [`> [!WARNING]\n> ${counted(length, "check")} failed.`] : [];
}

function each<T>(items: readonly T[], render: (item: T) => string): Section["items"] {
  return items.map((item) => () => render(item));
}

function document(title: string, alerts: readonly string[], sections: readonly Section[]): string {
  return `${[`### ${title}`, ...alerts, ...fitted(sections)].join("\n\n")}\n`;
}

function fitted(sections: readonly Section[]): string[] {
  const parts: string[] = [];
  const closing: string[] = [];
  let room = MARKDOWN_LIMIT - RESERVE;
  let isCut = false;
  for (const { title, intro, language, folded, closes, items, share } of sections.filter(
    (section) => section.items.length > 0,
  )) {
    const texts = taken(items, room * share);
    const missing = items.length - texts.length;
    const block = fenced(texts.join("") + (missing > 0 ? `# ... and ${missing} more\n` : ""), language);
    const body = intro === undefined ? block : `${intro}\n\n${block}`;
    (closes ? closing : parts).push(
      folded ? `<details><summary>${title}</summary>\n\n${body}\n\n</details>` : `#### ${title}\n\n${body}`,
    );
    room -= Buffer.byteLength(block);
    isCut ||= missing > 0;
  }
  const notice = `_Cut to stay under ${MARKDOWN_LIMIT.toLocaleString("en-US")} bytes. \`cairn show\` prints the whole plan._`;
  return [...parts, ...closing, ...(isCut ? [notice] : [])];
}

function taken(items: Section["items"], bytes: number): string[] {
  const texts: string[] = [];
  // A fence is longer than any run of backticks, which is at most a line, and there are two.
  let room = bytes - 2 * LONGEST_LINE;
  for (const item of items) {
    const text = asDiff(item());
    room -= Buffer.byteLength(text);
    if (room < 0) break;
    texts.push(text);
  }
  return texts;
}

/** Moves each line's symbol to the first column, where the `diff` grammar colours it. */
function asDiff(text: string): string {
  const lines = text.split("\n").slice(0, -1);
  const kept = lines.slice(0, MOST_LINES).map((line) =>
    clipped(line, LONGEST_LINE).replace(/^( *)(-\/\+|\+\/-|[-+~]) /, (_all, indent: string, symbol: string) => {
      return `${symbol === "~" ? "!" : symbol} ${indent}`;
    }),
  );
  const cut = lines.length > MOST_LINES ? [`# ... ${counted(lines.length - MOST_LINES, "more line")}`, ""] : [];
  return `${[...kept, ...cut].join("\n")}\n`;
}

function fenced(text: string, language = "diff"): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}
