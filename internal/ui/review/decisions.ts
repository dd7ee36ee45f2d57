// The keys that decide something: leaving out, writing a `moved` block, and accepting the plan.
import type { ObjectId } from "../../addresses/resource.ts";
import { counted } from "../../lang/wording.ts";
import type { Rename } from "../../plan/causes.ts";
import { oneLine } from "../../render/prose.ts";
import { formatCount } from "../line.ts";
import type { Entry } from "./entries.ts";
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
  const own = new Set<ObjectId>();
  for (const { id } of entriesIn(row)) if (id && review.subject.operations?.has(id)) own.add(id);
  const ids = [...own];
  if (ids.length === 0) return void (draft.notice = "This changes no object, so it cannot be left out.");

  const before = review.selection(state.chosen);
  const needed = ({ leftOut }: Selection): string | undefined => {
    const id = ids.find((each) => leftOut.has(each));
    return id && oneLine(leftOut.get(id) ?? id);
  };
  const putsBack = ids.every((id) => before.leftOut.has(id));
  const others = state.chosen.filter((id) => !own.has(id));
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
    : done + (putsBack ? takenAlong(own, after, before, review) : takenAlong(own, before, after, review));
}

/** Ends a sentence with the changes that only `more` leaves out, apart from the row's own. */
function takenAlong(own: ReadonlySet<ObjectId>, fewer: Selection, more: Selection, review: Review): string {
  const leftOut = (selection: Selection): number => selection.countsOf(review.entries)["left out"];
  let count = leftOut(more) - leftOut(fewer);
  for (const id of own) if (!fewer.leftOut.has(id)) count--;
  if (count <= 0) return ".";
  const named: ObjectId[] = [];
  for (const id of more.leftOut.keys()) {
    if (!own.has(id) && !fewer.leftOut.has(id) && review.changes.has(id) && named.push(id) === MOST_NAMED) break;
  }
  return `, with ${formatCount(count)} more: ${oneLine(named.join(", "))}`;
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
    const note = review.entries.find((entry) => entry.type === "policy" && entry.result === policyErrors[0]);
    const count = counted(policyErrors.length, "policy error");
    point(draft, note, `Refused: ${count}. Space leaves the change out, which clears its error.`, context);
  } else if (review.purpose === "save" && review.breakages(state.chosen).length === 0) {
    draft.outcome = "accept";
  } else {
    Object.assign(draft, { page: "confirm", typed: "" });
  }
}
