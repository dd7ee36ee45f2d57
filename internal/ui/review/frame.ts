// The whole screen for one state: counts above, a page in the middle, the status and the keys below.
import { counted } from "../../lang/wording.ts";
import { formatCount, justified, padded, shortened, span, widthOf, type Line, type Size } from "../line.ts";
import { isDangerous, TONES } from "./entries.ts";
import { HELP } from "./help.ts";
import { leftOutRemark, listLines } from "./list.ts";
import { nameOf } from "./names.ts";
import { isSearch, type Review } from "./review.ts";
import { bodyRows, numberToType, paneColumns, scrolledTop, selected, type State } from "./state.ts";
import { VIEWS } from "./tree.ts";

export function frameOf(review: Review, state: State, size: Size): Line[] {
  const { lines, position } = state.page === "list" ? listPage(review, state, size) : textPage(review, state, size);
  return [
    counts(review, state, size),
    rule(state.page === "list" ? tabs(state, review) : [], refusal(review, state), size),
    ...Array.from({ length: bodyRows(size) }, (_, at) => lines[at] ?? []),
    rule([], position ? [span(position, "faint")] : [], size),
    ...(state.page === "confirm" ? question(review, state) : [status(review, state, size), hints(review, state, size)]),
  ];
}

function rule(left: Line, right: Line, { columns }: Size): Line {
  const start = left.length > 0 ? [span("─ ", "faint"), ...left, span(" ")] : [];
  const end = right.length > 0 ? [span(" "), ...right, span(" ─", "faint")] : [];
  return [...start, span("─".repeat(Math.max(columns - widthOf(start) - widthOf(end), 0)), "faint"), ...end];
}

function tabs({ view, query, filters }: State, { isOfStacks }: Review): Line {
  const narrowing = [...filters, ...(query === "" ? [] : [`/${query}`])].join(", ");
  const only = narrowing ? [span(`only ${narrowing}`, "info")] : [];
  if (isSearch(query)) return only;
  const nameOf = (each: State["view"]): string => (each === "module" && isOfStacks ? "stack" : each);
  const views = VIEWS.map((each) =>
    each === view ? span(`[${nameOf(each)}]`, "strong") : span(` ${nameOf(each)} `, "faint"),
  );
  return [span("by ", "faint"), ...views, ...(narrowing ? [span(" ")] : []), ...only];
}

/** It stays in sight when the notes have scrolled away. */
function refusal(review: Review, { chosen }: State): Line {
  const { length } = review.selection(chosen).policyErrors;
  return length > 0 ? [span(` ${counted(length, "POLICY ERROR").toUpperCase()} `, "alarm")] : [];
}

const TITLES = { apply: "cairn review", save: "cairn review -out", read: "read-only" } as const;

function counts(review: Review, { chosen }: State, { columns }: Size): Line {
  const all = review.selection(chosen).countsOf(review.entries);
  const line = (["create", "update", "replace", "delete", "other", "left out"] as const).flatMap((kind) => {
    const text = `${formatCount(all[kind])} ${kind}`;
    if (all[kind] === 0) return kind === "other" || kind === "left out" ? [] : [span(text, "faint"), span("  ")];
    if (kind === "left out") return [span(text, "strong"), span("  ")];
    return [isDangerous({ kind }) ? span(` ${text.toUpperCase()} `, "alarm") : span(text, TONES[kind]), span("  ")];
  });
  const title = [span(TITLES[review.purpose], "faint")];
  return widthOf(line) + widthOf(title) + 2 <= columns ? justified(line, title, columns) : line.slice(0, -1);
}

interface Page {
  readonly lines: readonly Line[];
  readonly position: string;
}

const DIVIDER = span(" │ ", "faint");

function listPage(review: Review, state: State, size: Size): Page {
  const { length } = review.rows(state);
  if (length === 0) {
    const text = review.entries.length === 0 ? "No changes." : "Nothing matches. Esc lists everything.";
    return { lines: [[span(text, "faint")]], position: "" };
  }
  const [rows, pane] = [bodyRows(size), paneColumns(size)];
  const columns = pane === 0 ? size.columns : size.columns - pane - DIVIDER.text.length;
  const list = listLines(review, state, scrolledTop(length, state, rows), rows, columns);
  const position = `${formatCount(state.cursor + 1)} of ${formatCount(length)}`;
  if (pane === 0) return { lines: list, position };
  const all = textOf(review, state, size);
  const first = firstLine(all, state, rows);
  const below = all.length - first - rows;
  const more = [span(`${formatCount(below + 1)} more lines: `, "faint"), span("J K", "info"), span(" scroll", "faint")];
  const lines = Array.from({ length: rows }, (_, at) => [
    ...padded(list[at] ?? [], columns),
    DIVIDER,
    ...(below > 0 && at === rows - 1 ? more : (all[first + at] ?? [])),
  ]);
  return { lines, position };
}

/** What `scroll` moves through. */
export function textOf(review: Review, state: State, size: Size): readonly Line[] {
  if (state.page === "help") return HELP;
  if (state.page === "confirm") return review.confirmation(state.chosen, size.columns);
  const [row, columns] = [selected(review, state), state.page === "list" ? paneColumns(size) : size.columns];
  return row && columns > 0 ? review.detail(row, state.chosen, columns, state.page === "list") : [];
}

const firstLine = (all: readonly Line[], { scroll }: State, rows: number): number =>
  Math.max(Math.min(scroll, all.length - rows), 0);

function textPage(review: Review, state: State, size: Size): Page {
  const [all, rows] = [textOf(review, state, size), bodyRows(size)];
  const first = firstLine(all, state, rows);
  const range = `lines ${formatCount(first + 1)}-${formatCount(first + rows)} of ${formatCount(all.length)}`;
  const position = all.length <= rows ? "" : state.page === "confirm" ? `j k scroll, ${range}` : range;
  return { lines: all.slice(first, first + rows), position };
}

function status(review: Review, state: State, { columns }: Size): Line {
  if (state.searching) return [span("/", "info"), span(state.query), span("█")];
  if (state.notice) return [span(state.notice, "changed")];
  const node = state.page === "help" ? undefined : selected(review, state)?.node;
  if (!node) return [];
  const leftOut = node.type === "group" ? undefined : leftOutRemark(node.entries[0], review.selection(state.chosen));
  if (leftOut || state.page !== "list") return [span(shortened(leftOut ?? "", columns), "info")];
  return [span(shortened(node.title ?? nameOf(node.entries), columns))];
}

function question(review: Review, state: State): Line[] {
  const count = numberToType(review, state);
  const isPart = state.chosen.length > 0;
  const asked = `${review.purpose === "save" ? "Save" : "Apply"} ${isPart ? "this part of the" : "the"} plan?`;
  if (count === 0)
    return [
      [span(asked, "strong")],
      keys([
        ["y", review.purpose],
        ["Esc", "go back"],
      ]),
    ];
  return [
    [span(`${asked} `, "strong"), span(state.notice ?? `This deletes or replaces ${formatCount(count)}.`, "danger")],
    [span(`Type ${count} and Enter to apply, or Esc to go back: `), span(state.typed, "strong"), span("█")],
  ];
}

type Hint = readonly [key: string, meaning: string];

/** A narrow screen drops the optional ones, from the last. */
function hints(review: Review, state: State, { columns }: Size): Line {
  if (state.searching)
    return keys([
      ["Enter", "keep"],
      ["Esc", "clear"],
    ]);
  if (state.page === "help")
    return keys([
      ["Esc", "back"],
      ["q", "quit"],
    ]);
  const row = selected(review, state);
  const enter = !row || row.node.type === "entry" ? "open" : row.fold === "whole" ? "fold" : "unfold";
  const optional: Hint[] =
    state.page === "detail"
      ? [
          ["Esc", "back"],
          ["j k", "scroll"],
          ["n", "next risk"],
        ]
      : [
          ["Enter", enter],
          ["Tab", "view"],
          ["/", "search"],
          ["n", "next risk"],
          ["h l", "fold"],
          ["c u r d", "filter"],
        ];
  const acts: Hint[] =
    review.purpose === "read"
      ? []
      : [
          ["Space", "leave out"],
          ["a", review.purpose],
        ];
  if (review.purpose === "apply" && review.subject.plan.renames?.length) acts.unshift(["m", "write moved block"]);
  const line = (): Line => keys([...optional, ...acts, ["?", "help"], ["q", "quit"]]);
  while (optional.length > 0 && widthOf(line()) > columns) optional.pop();
  return line();
}

function keys(all: readonly Hint[]): Line {
  return all.flatMap(([key, meaning], at) => [span(at === 0 ? key : `  ${key}`, "info"), span(` ${meaning}`, "faint")]);
}
