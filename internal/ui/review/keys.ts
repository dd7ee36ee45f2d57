// What each key does, as a pure function of the state.
import { produce } from "immer";
import { formatCount, type Size } from "../line.ts";
import { accept, toggle, writeMoves } from "./decisions.ts";
import { textOf } from "./frame.ts";
import { enter, fold, jumpToDanger, list, showAll, unfold, unfoldAll } from "./navigation.ts";
import type { Filter, Review } from "./review.ts";
import { bodyRows, numberToType, scrolledTop, selected, type Context, type Draft, type State } from "./state.ts";
import { VIEWS } from "./tree.ts";

/** One character, or a name such as `enter`, `page-up` or `ctrl-c`. */
export type Key = string;

const FILTER_KEYS = new Map<Key, Filter>([
  ["c", "create"],
  ["u", "update"],
  ["r", "replace"],
  ["d", "delete"],
  ["o", "other"],
  ["x", "left out"],
]);

const isCharacter = (key: Key): boolean => /^\P{C}$/u.test(key);
const clamp = (value: number, most: number): number => Math.max(Math.min(value, most), 0);

export function press(state: State, key: Key, review: Review, size: Size): State {
  if (state.outcome) return state;
  const context = { review, size, state, row: selected(review, state) };
  const next = produce<State, Draft>(state, (draft) => {
    draft.notice = undefined;
    if (key === "ctrl-c" || (key === "q" && !state.searching)) draft.outcome = "quit";
    else if (state.searching) search(draft, key, context);
    else if (state.page === "confirm") confirm(draft, key, context);
    else browse(draft, key, context);
  });
  const rows = review.rows(next);
  return produce(next, (draft) => {
    draft.cursor = clamp(next.cursor, rows.length - 1);
    draft.top = scrolledTop(rows.length, draft, bodyRows(size));
    if (rows.length === 0 && next.page === "detail") draft.page = "list";
    if (draft.page !== state.page || rows[draft.cursor]?.node !== context.row?.node) draft.scroll = 0;
  });
}

function edited(text: string, key: Key): string {
  if (key === "backspace") return text.replace(/.$/u, "");
  return key === "ctrl-u" ? "" : isCharacter(key) ? text + key : text;
}

function search(draft: Draft, key: Key, context: Context): void {
  if (key === "enter" || key === "escape" || key === "down") draft.searching = false;
  list(draft, { query: key === "escape" ? "" : edited(context.state.query, key) }, context);
}

function confirm(draft: Draft, key: Key, context: Context): void {
  const { review, state } = context;
  const count = numberToType(review, state);
  const move = distance(key, context);
  if (count === 0 ? key === "y" || key === "Y" : key === "enter" && state.typed.replaceAll(",", "") === String(count)) {
    draft.outcome = "accept";
  } else if (count > 0 && /^([\d,]|backspace|ctrl-u)$/.test(key)) {
    draft.typed = edited(state.typed, key);
  } else if (move !== undefined) {
    scroll(draft, move, context);
  } else if (count > 0 && key !== "enter" && key !== "escape" && key !== "n") {
    draft.notice = "Only that number applies this plan.";
  } else {
    const wrong = count > 0 && key === "enter" ? `That is not ${formatCount(count)}. ` : "";
    draft.page = "list";
    draft.notice = `${wrong}Nothing was ${review.purpose === "save" ? "saved" : "applied"}.`;
  }
}

/** How far a key moves, if it does. */
function distance(key: Key, { size }: Context): number | undefined {
  const page = bodyRows(size) - 1;
  const moves: readonly (readonly [number, ...Key[]])[] = [
    [1, "down", "j"],
    [-1, "up", "k"],
    [page, "page-down", "ctrl-f", "ctrl-d"],
    [-page, "page-up", "ctrl-b", "ctrl-u"],
    [Infinity, "end", "G"],
    [-Infinity, "home", "g"],
  ];
  return moves.find((move) => move.includes(key))?.[0];
}

function scroll(draft: Draft, lines: number, { review, state, size }: Context): void {
  draft.scroll = clamp(state.scroll + lines, textOf(review, state, size).length - bodyRows(size));
}

function browse(draft: Draft, key: Key, context: Context): void {
  const { page, filters } = context.state;
  const [move, filter] = [distance(key, context), FILTER_KEYS.get(key)];
  const view = /^\d$/.test(key) ? VIEWS[Number(key) - 1] : undefined;
  if (move !== undefined && page === "list") draft.cursor += move;
  else if (move !== undefined) scroll(draft, move, context);
  else if (page === "help") draft.page = "list";
  else if (view) list(draft, { view, query: "" }, context);
  else if (!filter) command(draft, key, context);
  else {
    const others = filters.filter((each) => each !== filter);
    list(draft, { filters: others.length < filters.length ? others : [...filters, filter] }, context);
  }
}

function command(draft: Draft, key: Key, context: Context): void {
  const { state, size } = context;
  const isOpen = state.page === "detail";
  const close = (): void => void (draft.page = "list");
  switch (key) {
    case "?":
      return void (draft.page = "help");
    case "/":
      draft.searching = true;
      return list(draft, { query: "" }, context);
    case "tab":
    case "shift-tab": {
      const view = VIEWS.at((VIEWS.indexOf(state.view) + (key === "tab" ? 1 : -1)) % VIEWS.length) ?? state.view;
      return list(draft, { view, query: "" }, context);
    }
    case "enter":
      return isOpen ? close() : enter(draft, context);
    case "right":
    case "l":
      return isOpen ? undefined : unfold(draft, context);
    case "left":
    case "h":
      return isOpen ? close() : fold(draft, context);
    case "escape":
      return isOpen ? close() : showAll(draft, context);
    case "z":
      return unfoldAll(draft, context);
    case "J":
    case "K":
      return scroll(draft, Math.ceil(bodyRows(size) / 2) * (key === "J" ? 1 : -1), context);
    case "n":
    case "N":
      return jumpToDanger(draft, key === "n" ? 1 : -1, context);
    case " ":
      return toggle(draft, context);
    case "m":
      return writeMoves(draft, context);
    case "a":
      return accept(draft, context);
  }
}
