// The keys that change what is listed, what is folded, and which row is selected.
import { isDangerous, type Entry } from "./entries.ts";
import { isSearch, type Listing } from "./review.ts";
import { entriesIn, Folds, type Fold, type Row } from "./rows.ts";
import { bodyRows, firstChange, type Context, type Draft } from "./state.ts";

/** Lists something else, from its start. */
export function list(draft: Draft, change: Partial<Listing>, { review, state, size }: Context): void {
  const next = { folds: Folds.NONE, room: bodyRows(size), ...change };
  const rows = review.rows({ ...state, ...next });
  // A search's first match may be a note.
  const cursor = isSearch(change.query ?? state.query) ? 1 : firstChange(rows);
  Object.assign(draft, next, { page: "list", cursor, top: 0 });
}

const isRowOf = ({ node }: Row, entry: Entry | undefined): boolean =>
  node.type === "entry" && node.entries[0] === entry;

/** Selects an entry, and unfolds what hides it. */
export function select(
  draft: Draft,
  entry: Entry | undefined,
  { review, state }: Context,
  change?: Partial<Listing>,
): void {
  let listing = { ...state, ...change };
  const position = (): number => review.rows(listing).findIndex((row) => isRowOf(row, entry));
  const hidden = position() < 0 ? review.allRows(listing).find((row) => isRowOf(row, entry)) : undefined;
  if (hidden) listing = { ...listing, folds: listing.folds.revealing(hidden) };
  Object.assign(draft, change, { folds: listing.folds, cursor: position() });
}

/** After a search or a filter, the selection stays on its entry. Without one, the first screen comes back. */
export function showAll(draft: Draft, context: Context): void {
  const { state, row } = context;
  const everything = { query: "", filters: [], folds: Folds.NONE };
  if (row && (state.query !== "" || state.filters.length > 0)) select(draft, entriesIn(row)[0], context, everything);
  else list(draft, { ...everything, unfolded: false }, context);
}

export function unfoldAll(draft: Draft, context: Context): void {
  const { state, row } = context;
  if (state.unfolded) list(draft, { unfolded: false }, context);
  else select(draft, row && entriesIn(row)[0], context, { unfolded: true, folds: Folds.NONE });
}

/** It goes through the rows as if nothing were folded, so that it passes over none. */
export function jumpToDanger(draft: Draft, direction: 1 | -1, context: Context): void {
  const { review, state, row } = context;
  const rows = review.allRows(state);
  const current = row && entriesIn(row)[0];
  // A row for many comes before its first entry.
  const start = rows.findIndex((each) => isRowOf(each, current)) - Number(row?.node.type !== "entry" && direction > 0);
  for (let step = 1; step <= rows.length; step++) {
    const node = rows.at((start + direction * step) % rows.length)?.node;
    if (node?.type === "entry" && isDangerous(node.entries[0])) return select(draft, node.entries[0], context);
  }
  draft.notice = "Nothing in this list is deleted or replaced.";
}

function refold(draft: Draft, { node }: Row, to: Fold, { state }: Context): void {
  draft.folds = state.folds.with(node, to);
}

export function enter(draft: Draft, context: Context): void {
  const { row } = context;
  if (!row || row.node.type === "entry") draft.page = "detail";
  else refold(draft, row, row.fold !== "whole" ? "whole" : row.node.type === "group" ? "closed" : "part", context);
}

/** One step further each time, and at last into the detail. */
export function unfold(draft: Draft, context: Context): void {
  const { row } = context;
  if (!row || row.fold === "whole") draft.page = "detail";
  else refold(draft, row, row.fold === "closed" && row.node.type === "instances" ? "part" : "whole", context);
}

/** One step back each time, and at last up to the row above. */
export function fold(draft: Draft, context: Context): void {
  const { review, state, row } = context;
  if (!row) return;
  const { node, parent, rest } = row;
  if (node.type === "instances" && row.fold === "whole") refold(draft, row, "part", context);
  else if (row.fold !== "closed" && !rest && node.children().length > 0) refold(draft, row, "closed", context);
  else if (parent) draft.cursor = review.rows(state).findIndex((each) => each.node === parent.node);
}
