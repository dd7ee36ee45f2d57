// The rows of the list as lines: the action in a column of its own, then the tree, the name and a remark.
import { listed, oneLine } from "../../render/prose.ts";
import { getOrAdd, groupBy } from "../../values/maps.ts";
import { formatCount, shortened, span, widthOf, type Line, type Tone } from "../line.ts";
import { HEADINGS, isChange, isDangerous, type Entry, type Note } from "./entries.ts";
import { countsLine, nameOf, times, type Counts } from "./names.ts";
import { remarkOn } from "./remarks.ts";
import { isSearch, type Review } from "./review.ts";
import type { Row } from "./rows.ts";
import type { Selection } from "./selection.ts";
import type { State } from "./state.ts";

const CURSOR = 2;
/** The cursor and the action. */
const MARGIN = CURSOR + 4;
/** Below this width, a replacement's remark is only the names of the attributes. */
const ROOMY = 100;
const COLUMNS_PER_LEVEL = 14;

interface Context {
  readonly review: Review;
  readonly selection: Selection;
  readonly query: string;
  readonly columns: number;
  /** Where the remarks start, counted from the margin. */
  readonly remarksAt: number;
}

export function listLines(review: Review, state: State, top: number, count: number, columns: number): Line[] {
  const rows = review.rows(state).slice(top, top + count);
  const widths = rows
    .filter(({ node }) => node.type !== "group" && !isLabelled(node.entries[0]))
    .map((row) => widthOf([span(guidesOf(row, columns) + nameOf(row.node.entries) + times(row.node.entries.length))]));
  // A name that would leave the remarks no room does not move their column.
  const fitting = widths.filter((width) => width <= columns - MARGIN - (columns < ROOMY ? 16 : 28));
  const selection = review.selection(state.chosen);
  const context = { review, selection, query: state.query, columns, remarksAt: Math.max(0, ...fitting) + 2 };
  return rows.map((row, at) => {
    const isSelected = top + at === state.cursor;
    const [first] = row.node.entries;
    const draw = row.node.type === "group" ? groupLine : isLabelled(first) ? noteLine : changeLine;
    return [span(isSelected ? "> " : "  ", "info"), ...draw(row, isSelected ? "selected" : undefined, context)];
  });
}

const isLabelled = (entry: Entry): entry is Note => entry.type !== "change" && entry.type !== "output";

/** The lines of the tree. A group's own members have none, and of a long chain only the last levels are drawn. */
function guidesOf(row: Row, columns: number): string {
  if (row.depth < 2) return "";
  let guides = row.isLast ? "└ " : "├ ";
  const most = Math.max(Math.floor(columns / COLUMNS_PER_LEVEL), 2) * 2;
  for (let above = row.parent; above && above.depth > 1; above = above.parent) {
    if (guides.length >= most) return `… ${guides.slice(2)}`;
    guides = (above.isLast ? "  " : "│ ") + guides;
  }
  return guides;
}

function groupLine(row: Row, highlight: Tone | undefined, { review, selection, columns }: Context): Line {
  const { node, rest, fold, depth } = row;
  const [first] = node.entries;
  const mark = fold === "closed" || rest ? "▸ " : "▾ ";
  const lead = span(depth === 0 ? mark : `    ${guidesOf(row, columns)}${mark}`, "faint");
  const entries = rest ?? node.entries;
  const title = rest ? `${formatCount(rest.length)} more` : (node.title ?? "");
  if (!isChange(first)) {
    const standing = entries.filter((entry) => !selection.reasonFor(entry));
    const tone = standing.length === 0 ? "faint" : first.type === "output" ? "strong" : first.tone;
    const sample = fold === "closed" && isLabelled(first) ? standing[0] : undefined;
    return [
      lead,
      span(rest ? title : `${title} (${formatCount(standing.length)})`, highlight ?? tone),
      ...(sample ? noteText(sample, review) : []),
    ];
  }
  const all = selection.countsOf(entries);
  if (rest)
    return [
      lead,
      span(title, highlight),
      span("  "),
      ...countsLine(all),
      span(destroyedTypes(rest, selection), "faint"),
    ];
  // Where room is short, the harmless counts go first, and then the middle of the title.
  const room = columns - CURSOR - widthOf([lead]) - 2;
  const isShort = widthOf([span(title), ...countsLine(all)]) > room && all.delete + all.replace > 0;
  const counts = countsLine(isShort ? { ...all, update: 0, create: 0, other: 0 } : all);
  const name = span(shortened(title, Math.max(room - widthOf(counts), Math.floor(room / 2))), highlight ?? "strong");
  const gap = Math.max(room - widthOf([name, ...counts]), 0);
  return [lead, name, span(` ${(depth === 0 ? "─" : " ").repeat(gap)} `, "faint"), ...counts];
}

const typesOf = new WeakMap<Counts, string>();

/** What is destroyed out of sight, the most frequent type first. */
function destroyedTypes(entries: readonly Entry[], selection: Selection): string {
  return getOrAdd(typesOf, selection.countsOf(entries), () => {
    const destroyed = entries.filter(isChange).filter((entry) => isDangerous(entry) && !selection.reasonFor(entry));
    const types = [...groupBy(destroyed, ({ change }) => change.address.type)];
    const names = types.sort(([, a], [, b]) => b.length - a.length).map(([type]) => type);
    return names.length > 0 ? oneLine(`  ${listed(names, 5)}`) : "";
  });
}

/** A message comes before its address, and needs none if it has it already. */
function noteText(note: Entry, { subject }: Review, tone?: Tone): Line {
  const remark = remarkOn(note, subject);
  const isMessage = note.type === "policy" || note.type === "check" || note.type === "warning";
  const [main, minor] = isMessage
    ? [remark, remark.includes(note.address) ? "" : note.address]
    : [note.address, remark];
  return [span(main && `  ${main}`, tone), span(minor && `  ${minor}`, "faint")];
}

function noteLine({ node, depth }: Row, highlight: Tone | undefined, { review, selection }: Context): Line {
  const [note] = node.entries;
  const isCleared = selection.reasonFor(note) !== undefined;
  const [label, tone] = isCleared
    ? (["cleared", "faint"] as const)
    : [isLabelled(note) ? HEADINGS[note.heading] : "", note.tone];
  return [
    span(depth === 0 ? "! " : "  ! ", tone),
    span(label, highlight ?? tone),
    ...noteText(note, review, isCleared ? tone : undefined),
  ];
}

/** The modules of an address, up to the resource's type. */
const MODULES = /^(?:module\.[^.[]+(?:\[(?:\d+|\*|"(?:[^"\\]|\\.)*")\])?\.)*/;

function changeLine(row: Row, highlight: Tone | undefined, context: Context): Line {
  const { columns, selection, remarksAt } = context;
  const { entries } = row.node;
  const [first] = entries;
  const isLeftOut = selection.countsOf(entries)["left out"] === entries.length;
  const [guides, count, remark] = [guidesOf(row, columns), times(entries.length), remarkIn(row, context)];
  const room = columns - MARGIN - guides.length - count.length;
  // Only a faint remark may be cut away. Without colour, nothing else tells that a row is left out.
  const kept = remark.tone === "faint" || remark.tone === undefined ? 0 : Math.min(remark.text.length + 2, 18);
  const name = shortened(nameOf(entries), Math.max(room - kept, 8));
  const module = highlight ? "" : (MODULES.exec(name)?.[0] ?? "");
  const spare = room - widthOf([span(name)]);
  const aligned = remarksAt - widthOf([span(guides + name + count)]);
  // A remark that matters leaves its column rather than lose its end.
  const gap = Math.max(remark.tone === "faint" ? aligned : Math.min(aligned, spare - remark.text.length), 2);
  return [
    span(`${first.symbol.padStart(3)} `, isLeftOut ? "faint" : first.tone),
    span(guides + module, "faint"),
    span(name.slice(module.length), highlight ?? (isLeftOut ? "faint" : isDangerous(first) ? "removed" : undefined)),
    span(count, isLeftOut ? "faint" : "strong"),
    span(
      remark.text && spare - gap >= Math.min(remark.text.length, 8) ? " ".repeat(gap) + remark.text : "",
      remark.tone,
    ),
  ];
}

function remarkIn(
  { node, fold }: Row,
  { review, selection, query, columns, remarksAt }: Context,
): { text: string; tone?: Tone } {
  const { entries } = node;
  const [first] = entries;
  const leftOut = selection.countsOf(entries)["left out"];
  if (leftOut === entries.length) {
    // The status line tells what it needs, where the row has no room to.
    const room = columns - MARGIN - remarksAt;
    return { text: room < 32 ? "left out" : shortened(leftOutRemark(first, selection) ?? "", room), tone: "info" };
  }
  if (leftOut > 0) return { text: `${formatCount(leftOut)} left out`, tone: "info" };
  const judged = review.subject.plan.policies?.results.length ? entries : [];
  const failures = judged
    .flatMap((entry) => review.details.resultsFor(entry))
    .filter(({ status }) => status !== "unknown");
  const failure = failures.find(({ severity }) => severity === "error") ?? failures[0];
  if (failure)
    return { text: oneLine(`! policy ${failure.policy}`), tone: failure.severity === "error" ? "danger" : "changed" };
  if (fold === "closed") return { text: `▸ ${formatCount(review.causes.below(entries).length)} follow`, tone: "info" };
  const excerpt = isSearch(query) ? review.search.excerpt(first, query) : undefined;
  if (excerpt !== undefined) return { text: aroundMatch(excerpt, query) };
  const edit = review.edit(entries);
  if (edit) return { text: edit };
  const text = remarkOn(selection.remaining(first), review.subject);
  return { text: columns < ROOMY ? text.replace(/^forced by /, "") : text, tone: "faint" };
}

const BEFORE_MATCH = 24;

/** Of a long line, the part where the search found something. */
function aroundMatch(line: string, query: string): string {
  const lower = line.toLowerCase();
  const at = Math.max(
    ...query
      .toLowerCase()
      .split(" ")
      .map((word) => lower.indexOf(word)),
  );
  return at > BEFORE_MATCH * 2 ? `…${line.slice(at - BEFORE_MATCH).toWellFormed()}` : line;
}

export function leftOutRemark(entry: Entry, selection: Selection): string | undefined {
  const reason = selection.reasonFor(entry);
  return reason && (reason === entry.id ? "left out" : `left out: needs ${oneLine(reason)}`);
}
