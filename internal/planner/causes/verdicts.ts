// Which suspect made a value differ. Neither the old configuration nor the old variables are stored anywhere, so this
// goes by what is: the old value, the other changes, and the values that stayed the same.
import { getOrAdd } from "../../values/maps.ts";
import { childrenOf, isMapping, type Value } from "../../values/value.ts";
import { textOf } from "./frame.ts";
import { keyOf } from "./root-causes.ts";
import type { Sources, Suspect } from "./sources.ts";

/** A part of an argument that differs, with no change behind it. */
export interface Clue {
  readonly before: Value;
  readonly after: Value;
  readonly sources: Sources;
}

/** Bounds the comparison of a large value. */
const MOST_TEXTS = 200;
/** Shorter text turns up inside other text by chance. */
const SHORTEST_SEARCHED = 2;

function textsIn(whole: Value): Set<string> {
  const texts = new Set<string>();
  const open = [whole];
  for (const value of open) {
    const text = textOf(value);
    if (text) texts.add(text);
    for (const key of isMapping(value) ? value.entries.keys() : [])
      if (texts.size >= MOST_TEXTS || !texts.add(key)) break;
    for (const child of childrenOf(value)) if (open.push(child) > MOST_TEXTS) break;
  }
  return texts;
}

function holderOf(value: Value): (text: string) => boolean {
  if (value.kind === "string")
    return (text) => text === value.value || (text.length >= SHORTEST_SEARCHED && value.value.includes(text));
  const texts = textsIn(value);
  return (text) => texts.has(text);
}

/** The likeliest first. */
const RANK = {
  /** The state shows that it has changed. */
  certain: 0,
  newVariable: 1,
  /** In `var.big ? "large" : "small"`, the new text is there because of the variable. */
  selector: 2,
  newText: 3,
  variable: 4,
  text: 5,
  clearedVariable: 6,
  clearedText: 7,
};

export class Verdicts {
  /** Those whose value is in some new value and not in the old one. */
  readonly #new = new Set<Suspect>();
  /** Those that stand in both the old and the new value of something. */
  readonly #kept = new Set<Suspect>();
  readonly #votes = new Map<string, number>();
  readonly #texts = new Map<Suspect, string[]>();
  #steady: ReadonlySet<Suspect> | undefined;

  /** `findSteady` gives the suspects that also feed something which has not changed. */
  constructor(private readonly findSteady: () => ReadonlySet<Suspect>) {}

  /** Every change is heard before any is judged. */
  hear(clues: readonly Clue[]): void {
    for (const { before, after, sources } of clues) {
      const [wasIn, isIn] = [holderOf(before), holderOf(after)];
      for (const suspect of sources.suspects) {
        const { value } = suspect;
        if (!value) continue;
        const text = textOf(value);
        if (text && wasIn(text) && isIn(text)) this.#kept.add(suspect);
        const texts = getOrAdd(this.#texts, suspect, () => [...textsIn(value)]);
        if (texts.some((each) => isIn(each) && !wasIn(each))) this.#new.add(suspect);
      }
    }
    const all = clues.flatMap(({ sources }) => [...sources.suspects, ...sources.selectors]);
    for (const key of new Set(all.map(({ cause }) => keyOf(cause))))
      this.#votes.set(key, (this.#votes.get(key) ?? 0) + 1);
  }

  isNew(suspect: Suspect): boolean {
    return this.#new.has(suspect);
  }

  /** The likeliest suspect, and whether another is as likely. */
  judge(clues: readonly Clue[]): { readonly suspect: Suspect; readonly hasRival: boolean } | undefined {
    const all = clues.flatMap(({ sources: { suspects, selectors } }) => [
      ...suspects.map((suspect) => ({ suspect, selects: false })),
      ...selectors.map((suspect) => ({ suspect, selects: true })),
    ]);
    const [first] = all;
    if (first && all.length === 1) return { suspect: first.suspect, hasRival: false };
    const ranked = all.map(({ suspect, selects }) => {
      const key = keyOf(suspect.cause);
      return { suspect, key, rank: this.#rank(suspect, selects), votes: this.#votes.get(key) ?? 0 };
    });
    const [best] = ranked.sort((a, b) => a.rank - b.rank || a.suspect.depth - b.suspect.depth || b.votes - a.votes);
    if (!best) return undefined;
    const isRival = ({ key, rank, suspect }: typeof best): boolean =>
      key !== best.key &&
      (best.rank === RANK.selector ? rank <= RANK.newText : rank === best.rank && suspect.depth === best.suspect.depth);
    const isProven = best.rank <= RANK.newVariable || best.rank === RANK.newText;
    return { suspect: best.suspect, hasRival: !isProven && ranked.some(isRival) };
  }

  #rank(suspect: Suspect, selects: boolean): number {
    const { kind } = suspect.cause;
    if (kind === "drift" || kind === "data") return RANK.certain;
    const isVariable = kind === "variable";
    if (this.#new.has(suspect)) return isVariable ? RANK.newVariable : RANK.newText;
    if (this.#kept.has(suspect) || (this.#steady ??= this.findSteady()).has(suspect))
      return isVariable ? RANK.clearedVariable : RANK.clearedText;
    if (isVariable) return selects ? RANK.selector : RANK.variable;
    return kind === "edit" ? RANK.text : RANK.variable;
  }
}
