// What is said about root causes, in every view. Each text is one printable line.
import { blockId, blockOf, objectId } from "../addresses/resource.ts";
import { counted } from "../lang/wording.ts";
import { causeTrees, destroys, type CauseTree } from "../plan/cause-tree.ts";
import type { Difference, Rename, RootCause } from "../plan/causes.ts";
import type { Action, Change, Location, Plan, Warning } from "../plan/plan.ts";
import type { CheckResult } from "../state/state.ts";
import { groupBy } from "../values/maps.ts";
import { failureSummary } from "./failure.ts";
import { SYMBOLS } from "./headings.ts";
import { listed, oneLine } from "./prose.ts";

const TITLES: Readonly<Record<RootCause["kind"], (subject: string) => string>> = {
  variable: (subject) => subject,
  edit: (subject) => `the configuration of ${subject}`,
  file: (subject) => `the file ${subject}`,
  data: (subject) => `the result of ${subject}`,
  stack: (subject) => (subject.endsWith(":") ? `the outputs of ${subject.slice(0, -1)}` : `the output ${subject}`),
  added: (subject) => `${subject} is new`,
  removed: (subject) => `${subject} is no longer in the configuration`,
  instances: (subject) => `the instances of ${subject}`,
  drift: (subject) => `${subject} changed outside cairn`,
  tainted: (subject) => `${subject} is tainted`,
  requested: (subject) => `-replace of ${subject}`,
  moved: (subject) => `a move to ${subject}`,
  imported: (subject) => `an import to ${subject}`,
  unfinished: (subject) => `an earlier apply left ${subject} unfinished`,
  provider: (subject) => `what the provider finds or computes for ${subject}`,
  first: () => "nothing exists yet",
  destroy: () => "everything is to be destroyed",
  unknown: () => "other changes",
};

export function formatLocation({ file, line }: Location): string {
  return `${file}:${line}`;
}

/** As in `var.size (prod.tfvars:3)`. */
export function rootCauseTitle({ kind, subject, location, setBy, uncertain }: RootCause): string {
  const where = [setBy && `set by ${setBy}`, location && formatLocation(location)].filter(Boolean).join(", ");
  return oneLine((uncertain ? "probably " : "") + TITLES[kind](subject) + (where && ` (${where})`));
}

/** As in `cidr_block (main.tf:4) from local.range, var.range`. */
export function differenceText({ attribute, location, fedBy }: Difference): string {
  // Where the root module has a say, the names inside a module are only in the way.
  const own = fedBy.filter((name) => !name.startsWith("module."));
  const from = fedBy.length > 0 ? ` from ${listed(own.length > 0 ? own : fedBy, 4)}` : "";
  return oneLine(`${attribute}${location ? ` (${formatLocation(location)})` : ""}${from}`);
}

const VERBS = ["destroy", "replace", "forget", "update", "create", "read", "record"] as const;

/** A change with no action only moves or imports its object. */
export function verbOf(action: Action): (typeof VERBS)[number] {
  if (action === "delete-then-create" || action === "create-then-delete" || action === "forget-then-create")
    return "replace";
  return action === "delete" ? "destroy" : action === "no-op" ? "record" : action;
}

/** As in `2 to destroy, 81 to replace, 1 to update`. */
export function countsText(changes: readonly Pick<Change, "action">[]): string {
  const counts = VERBS.map((verb) => [changes.filter(({ action }) => verbOf(action) === verb).length, verb] as const);
  return counts.flatMap(([count, verb]) => (count > 0 ? [`${count} to ${verb}`] : [])).join(", ");
}

type Named = Pick<Change, "address" | "action">;

/** The changes of each block and action, those that destroy first. */
function byBlock<T extends Named>(changes: readonly T[]): [T, ...T[]][] {
  const groups = groupBy(changes, ({ address, action }) => `${action} ${blockId(blockOf(address))}`);
  return [...groups.values()].sort(([a], [b]) => Number(destroys(b)) - Number(destroys(a)));
}

function blockText([{ address }, ...others]: readonly [Named, ...Named[]]): string {
  return oneLine(others.length === 0 ? objectId(address) : `${blockId(blockOf(address))} (${others.length + 1})`);
}

/** As in `aws_subnet.a (40), aws_route.b and 2 more`. */
export function blocksText(changes: readonly Named[]): string {
  return listed(byBlock(changes).map(blockText), MOST_BLOCKS);
}

const MOST_ROOTS = 10;
const MOST_BLOCKS = 3;

/** A root cause as a heading, and the lines below it. */
export interface CauseItem {
  readonly heading: string;
  readonly lines: readonly { readonly symbol: string; readonly text: string }[];
}

/** How a plan ends. Nothing where that would only repeat it: each change is its own cause, or all have the plain one. */
export function causeItems(plan: Pick<Plan, "changes" | "rootCauses" | "causeGroups">): CauseItem[] {
  const trees = plan.rootCauses?.some(({ subject }) => subject !== "") ? causeTrees(plan) : [];
  if (trees.every(({ changes: [first, second] }) => !second && !first?.causedBy)) return [];
  const shown = trees.length > MOST_ROOTS + 1 ? trees.slice(0, MOST_ROOTS) : trees;
  const rest = trees.slice(shown.length).flatMap(({ changes }) => changes);
  const more = { heading: `${trees.length - shown.length} more causes: ${countsText(rest)}`, lines: [] };
  return [...shown.map(causeItem), ...(rest.length > 0 ? [more] : [])];
}

function causeItem({ cause, nodes, changes }: CauseTree): CauseItem {
  const blocks = byBlock(nodes.map(({ change }) => change));
  const lines = blocks.slice(0, MOST_BLOCKS).map((block) => {
    const [{ action, differences: [first, ...others] = [] }] = block;
    const also =
      others.length > 0
        ? `; also ${listed(
            others.map(({ attribute }) => attribute),
            3,
          )}`
        : "";
    return {
      symbol: SYMBOLS[action],
      text: blockText(block) + (first ? `: ${differenceText(first)}${oneLine(also)}` : ""),
    };
  });
  const [others, following] = [blocks.slice(MOST_BLOCKS).flat(), changes.slice(nodes.length)];
  if (others.length > 0) lines.push({ symbol: "", text: `and ${blocksText(others)}` });
  if (following.length > 0)
    lines.push({ symbol: "", text: `and as a result ${countsText(following)}: ${blocksText(following)}` });
  return { heading: `${rootCauseTitle(cause)}: ${countsText(changes)}`, lines };
}

/** What stands above the `moved` blocks. */
export function renamesSentence(renames: readonly Rename[]): string {
  const count = renames.reduce((sum, { objects }) => sum + objects.length, 0);
  const subject = `${counted(count, "object")} would be destroyed and created again with the same values`;
  return `This looks like a rename: ${subject}. To keep ${count === 1 ? "it" : "them"}, add this to the root module:`;
}

export function checkSentence({ address, messages }: CheckResult["instances"][number]): string {
  return oneLine(`${address}: ${messages.join(" ").replace(/\s+/g, " ") || "it could not be judged"}`);
}

export function warningSentence({ summary, detail, address, location }: Warning): string {
  const where = [address, location && formatLocation(location)].filter(Boolean).join(", ");
  return oneLine(`${summary}${where && ` (${where})`}${detail && `: ${failureSummary(detail)}`}`);
}
