import type { ObjectId } from "../../addresses/resource.ts";
import type { Size } from "../line.ts";
import { isChange } from "./entries.ts";
import type { Listing, Review } from "./review.ts";
import { Folds, type Row } from "./rows.ts";

export interface State extends Listing {
  readonly page: "list" | "detail" | "help" | "confirm";
  /** Whether typing goes to the search. */
  readonly searching: boolean;
  /** The answer to the confirmation, so far. */
  readonly typed: string;
  /** Positions among the rows: the selected one, and the first on the screen. */
  readonly cursor: number;
  readonly top: number;
  /** The first line on the screen, of any page but the list, or of the pane beside that. */
  readonly scroll: number;
  /** What the last key did, or why it did nothing. */
  readonly notice: string | undefined;
  /** `move` asks for the `moved` blocks of the selected row. */
  readonly outcome: "accept" | "move" | "quit" | undefined;
}

/** What a review takes over from the one before it, when the plan was made again. */
export interface Carried {
  readonly chosen?: readonly ObjectId[];
  readonly notice?: string;
}

export function initialState(review: Review, size: Size, { chosen = [], notice }: Carried = {}): State {
  const { plan, operations } = review.subject;
  const listing: Listing = {
    view: review.isOfStacks ? "module" : "cause",
    query: "",
    filters: [],
    chosen: [...(plan.leftOut ?? []), ...chosen.filter((id) => operations?.has(id))],
    folds: Folds.NONE,
    unfolded: false,
    room: bodyRows(size),
  };
  const cursor = firstChange(review.rows(listing));
  return {
    ...listing,
    page: "list",
    searching: false,
    typed: "",
    cursor,
    top: 0,
    scroll: 0,
    notice,
    outcome: undefined,
  };
}

/** Where the cursor starts: past the notes, and past a heading that is open. */
export function firstChange(rows: readonly Row[]): number {
  const isStop = ({ node, fold }: Row): boolean => node.type !== "group" || fold === "closed";
  const first = rows.findIndex((row) => isStop(row) && isChange(row.node.entries[0]));
  return first >= 0 ? first : Math.max(rows.findIndex(isStop), 0);
}

/** The counts and a rule above; a rule, the status and the keys below. */
const FRAME_ROWS = 5;

export const bodyRows = ({ rows }: Size): number => Math.max(rows - FRAME_ROWS, 2);

const WIDE = 120;
const PANE_SHARE = 0.42;

/** The width of the pane beside the list, or 0 where there is no room for one. */
export const paneColumns = ({ columns }: Size): number => (columns < WIDE ? 0 : Math.floor(columns * PANE_SHARE));

export function selected(review: Review, state: State): Row | undefined {
  return review.rows(state)[state.cursor];
}

/** How many objects applying would delete or replace. That number must be typed. */
export function numberToType(review: Review, { chosen }: State): number {
  const counts = review.selection(chosen).countsOf(review.entries);
  return review.purpose === "apply" ? counts.delete + counts.replace : 0;
}

/** The first row to show, as near to `top` as keeps the screen full, and the cursor and the row above it in view. */
export function scrolledTop(count: number, { cursor, top }: Pick<State, "cursor" | "top">, rows: number): number {
  return Math.max(Math.min(Math.max(top, cursor - rows + 1), cursor - 1, count - rows), 0);
}

/** A state while a key changes it. Its parts are replaced, and never changed in place. */
export type Draft = { -readonly [Name in keyof State]: State[Name] };

/** What a key finds. Unlike the draft's, the parts of `state` are the objects that `Review` memoizes by. */
export interface Context {
  readonly review: Review;
  readonly size: Size;
  readonly state: State;
  readonly row: Row | undefined;
}
