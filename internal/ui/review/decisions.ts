// The keys that decide something: leaving out, writing a `moved` block, and accepting the plan.
import { counted } from "../../lang/wording.ts";
import type { Rename } from "../../plan/causes.ts";
import { oneLine } from "../../render/prose.ts";
import { formatCount } from "../line.ts";
import { isChange, type ChangeEntry, type Entry } from "./entries.ts";
import { select } from "./navigation.ts";
import type { Review } from "./review.ts";
import { entriesIn, Folds, type Row } from "./rows.ts";
import type { Selection } from "./selection.ts";
import type { Context, Draft } from "./state.ts";

const READ_ONLY = "This review is read-only.";
const MOST_NAMED = 5;

/** Leaves out all that the row stands for, or puts it back if none of it remains. */
export function toggle(draft: Draft, { review, state, row }: Context): void {
  if (review.purpose === "read") return void (draft.notice = READ_ONLY);
  if (!row) return;
  const own = changesIn(row, review);
  if (own.length === 0) return void (draft.notice = "This changes no object, so it cannot be left out.");

  const before = review.selection(state.chosen);
  const needed = (selection: Selection): string | undefined => {
    const entry = own.find((each) => selection.reasonFor(each));
    return entry && oneLine(selection.reasonFor(entry) ?? "");
  };
  const putsBack = own.every((entry) => before.reasonFor(entry));
  const ids = own.map(({ id }) => id);
  const isOwn = new Set(state.chosen.length > 0 ? ids : []);
  const others = state.chosen.filter((id) => !isOwn.has(id));
  if (putsBack && others.length === state.chosen.length)
    return void (draft.notice = `It needs ${needed(before)}. Put that back first.`);
  // Frozen, so that immer does not look at each of its items.
  const chosen = Object.freeze(putsBack ? others : others.concat(ids));
  draft.chosen = chosen;

  const after = review.selection(chosen);
  const still = putsBack ? needed(after) : undefined;
  const done = `${putsBack ? "Put back" : "Left out"}${ids.length > 1 ? ` ${formatCount(ids.length)}` : ""}`;
  draft.notice = still
    ? `It still needs ${still}, which is left out.`
    : done + (putsBack ? takenAlong(after, before, review) : takenAlong(before, after, review));
}

/** Those that can be left out. A policy's result stands for its change. */
function changesIn(row: Row, { changes }: Review): ChangeEntry[] {
  const entries = entriesIn(row);
  const judged = entries.filter(({ type }) => type === "policy").flatMap(({ id }) => (id && changes.get(id)) ?? []);
  const own = judged.length > 0 ? [...new Set([...entries.filter(isChange), ...judged])] : entries.filter(isChange);
  return own.filter(({ operation, change }) => operation !== undefined && change.action !== "no-op");
}

/** Ends a sentence with the changes that only `more` leaves out, for the sake of others. */
function takenAlong(fewer: Selection, more: Selection, { entries }: Review): string {
  const along = entries.filter(
    (entry) => isChange(entry) && !fewer.reasonFor(entry) && (more.reasonFor(entry) ?? entry.id) !== entry.id,
  );
  const named = along.slice(0, MOST_NAMED).map(({ address }) => address);
  return along.length === 0 ? "." : `, with ${formatCount(along.length)} more: ${named.join(", ")}`;
}

/** The renames that a row stands for, or that its changes are a part of. */
export function renamesAt(row: Row | undefined, { subject }: Review): Rename[] {
  const entries = row ? entriesIn(row) : [];
  const ids = new Set(entries.map(({ id }) => id));
  const noted = new Set(entries.map((entry) => entry.type === "rename" && entry.rename));
  return (subject.plan.renames ?? []).filter(
    (rename) => noted.has(rename) || rename.objects.some((pair) => pair.some((id) => ids.has(id))),
  );
}

/** Lists everything again, with the cursor on a note. */
function point(draft: Draft, note: Entry | undefined, notice: string, context: Context): void {
  select(draft, note, context, { query: "", filters: [], folds: Folds.NONE });
  Object.assign(draft, { page: "list", notice });
}

export function writeMoves(draft: Draft, context: Context): void {
  const { review, row } = context;
  const first = review.entries.find(({ type }) => type === "rename");
  if (!first) draft.notice = "Nothing in this plan looks like a rename.";
  else if (review.purpose !== "apply")
    point(draft, first, 'Only "cairn apply" can plan again. Copy the block.', context);
  else if (renamesAt(row, review).length > 0) draft.outcome = "move";
  else point(draft, first, "Press m again to write the moved block of this rename.", context);
}

export function accept(draft: Draft, context: Context): void {
  const { review, state } = context;
  const { policyErrors } = review.selection(state.chosen);
  if (review.purpose === "read") {
    draft.notice = READ_ONLY;
  } else if (policyErrors.length > 0) {
    const count = counted(policyErrors.length, "policy error");
    point(draft, policyErrors[0], `Refused: ${count}. Space leaves the change out, which clears its error.`, context);
  } else if (review.purpose === "save" && review.breakages(state.chosen).length === 0) {
    draft.outcome = "accept";
  } else {
    Object.assign(draft, { page: "confirm", typed: "" });
  }
}
