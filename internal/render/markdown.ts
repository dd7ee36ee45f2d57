// A plan as a comment on a pull request. Whatever comes from a user stands inside a code fence that it cannot close.
import { counted } from "../lang/wording.ts";
import { isReplace, totalsOf, type Change, type Plan } from "../plan/plan.ts";
import { outputLines, secretsOfPlan } from "./diff/change.ts";
import { deferredSentence, noChangesSentence, planSummary, unplannedSentence } from "./headings.ts";
import { policyMarkdown } from "./policies.ts";
import { clipped } from "./prose.ts";
import { shownParts } from "./shown-plan.ts";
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
  readonly folded?: boolean;
  /** Each ends in a newline. They are made only while there is room. */
  readonly items: readonly (() => string)[];
  /** How much of the room that is left it may take. */
  readonly share: number;
}

export function planToMarkdown(plan: Plan): string {
  const { changes, drift, hasOutputs, isEmpty } = shownParts(plan);
  if (isEmpty) return `### ${noChangesSentence(plan.mode)}\n`;
  const context: ChangeContext = { schemas: plan.schemas, secrets: secretsOfPlan(plan), style: PLAIN };
  const dangerous = changes.filter(destroys);
  // When room runs out, it is the harmless changes that go unnamed.
  const ordered = [...dangerous, ...changes.filter((change) => !destroys(change))];
  const each = <T>(items: readonly T[], render: (item: T) => string): Section["items"] =>
    items.map((item) => () => render(item));
  const outputs = hasOutputs ? outputLines(plan.outputChanges, context) : [];
  const policies = policyMarkdown(plan);
  const sections: Section[] = [
    { title: policies.title, items: each(policies.lines, (line) => line), share: 0.2 },
    {
      title: "Could not be planned",
      items: each(plan.unplanned, (item) => `! ${unplannedSentence(item)}\n`),
      share: 0.1,
    },
    {
      title: "Changes",
      items: each(ordered, (change) => renderChange(change, { ...context, concise: true })),
      share: 0.6,
    },
    { title: "Actions", items: each(plan.invoked ?? [], (item) => renderInvocation(item, context)), share: 0.6 },
    { title: "Deferred", items: each(plan.deferred, (item) => `# ${deferredSentence(item)}\n`), share: 0.2 },
    { title: "Outputs", items: each(outputs, (line) => renderLines([line], 0, PLAIN)), share: 0.2 },
    {
      title: "Changed outside cairn",
      folded: true,
      items: each(drift, (change) => `${renderDrift(change, context)}\n`),
      share: 0.3,
    },
    {
      title: "Details",
      folded: true,
      items: each(ordered, (change) => `${renderChange(change, context)}\n`),
      share: 1,
    },
  ];
  const warning =
    dangerous.length > 0
      ? [`> [!WARNING]\n> This plan destroys or replaces ${counted(dangerous.length, "object")}.`]
      : [];
  return `${[`### ${planSummary(totalsOf(plan.changes, plan.invoked))}`, ...policies.alert, ...warning, ...fitted(sections)].join("\n\n")}\n`;
}

const destroys = ({ action }: Change): boolean => action === "delete" || isReplace(action);

function fitted(sections: readonly Section[]): string[] {
  const parts: string[] = [];
  let room = MARKDOWN_LIMIT - RESERVE;
  let isCut = false;
  for (const { title, folded, items, share } of sections.filter((section) => section.items.length > 0)) {
    const texts = taken(items, room * share);
    const missing = items.length - texts.length;
    const block = fenced(texts.join("") + (missing > 0 ? `# ... and ${missing} more\n` : ""));
    parts.push(folded ? `<details><summary>${title}</summary>\n\n${block}\n\n</details>` : `#### ${title}\n\n${block}`);
    room -= Buffer.byteLength(block);
    isCut ||= missing > 0;
  }
  const notice = `_Cut to stay under ${MARKDOWN_LIMIT.toLocaleString("en-US")} bytes. \`cairn show\` prints the whole plan._`;
  return isCut ? [...parts, notice] : parts;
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

function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}diff\n${text.trimEnd()}\n${fence}`;
}
