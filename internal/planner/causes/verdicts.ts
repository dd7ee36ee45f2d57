// Which suspect made a value differ. Neither the old configuration nor the old variables are stored anywhere, so this
// goes by what is: the old value, the other changes, and the values that stayed the same.
import { getOrAdd } from "../../values/maps.ts";
import { childrenOf, isMapping, type Value } from "../../values/value.ts";
import { textOf } from "./frame.ts";
import { keyOf } from "./root-causes.ts";
import type { Sources, Suspect } from "./sources.ts";

/** A part of an argument, with its value in the state and in the plan, and what feeds it. */
export interface Clue {
  readonly before: Value;
  readonly after: Value;
  readonly sources: Sources;
}

/** Bounds the comparison of a large value. */
const MOST_TEXTS = 200;

function textsIn(whole: Value): Set<string> {
  const texts = new Set<string>();
  const open = [whole];
  for (const value of open) {
    const text = textOf(value);
    if (text) texts.add(text);
    for (const key of isMapping(value) ? value.entries.keys() : []) if (texts.add(key).size > MOST_TEXTS) break;
    for (const child of childrenOf(value)) if (open.push(child) > MOST_TEXTS) break;
  }
  return texts;
}

/** Tells whether a text stands in the value. A single letter or digit must stand alone, or it would by chance. */
function searchIn(value: Value): (text: string) => boolean {
  const texts = textsIn(value);
  const whole = value.kind === "string" ? value.value : "";
  const isInside = (text: string): boolean =>
    /^[a-z\d]$/i.test(text) ? new RegExp(`(?<![a-zA-Z\\d])${text}(?![a-zA-Z\\d])`).test(whole) : whole.includes(text);
  return (text) => texts.has(text) || (whole !== "" && isInside(text));
}

/** The likeliest first. */
const RANK = {
  /** The state shows that it has changed. */
  certain: 0,
  /** Its value is in a new value, and not in the old one. */
  newVariable: 1,
  /** In `var.big ? "large" : "small"`, the new text is there because of the variable. */
  selector: 2,
  newText: 3,
  open: 4,
  /** Its value stands in something both before and after. */
  cleared: 5,
};

const NO_SUSPECTS: ReadonlySet<Suspect> = new Set();

/** A variable is one suspect, whichever part of it is read. */
const ballotOf = (suspect: Suspect): Suspect | string =>
  suspect.cause.kind === "edit" ? suspect : keyOf(suspect.cause);

export class Verdicts {
  readonly #new = new Set<Suspect>();
  readonly #cleared = new Set<Suspect>();
  /** How many changes each could account for. */
  readonly #votes = new Map<Suspect | string, number>();
  readonly #texts = new Map<Suspect, string[]>();
  /** Those that also feed something which has not changed. */
  #steady = NO_SUSPECTS;

  /** `findUnchanged` is called only if some change has several suspects. */
  constructor(private readonly findUnchanged: () => readonly Clue[]) {}

  /** Every change is heard before any is judged. */
  hear(clues: readonly Clue[]): void {
    for (const clue of clues) this.#compare(clue);
    const all = clues.flatMap(({ sources }) => [...sources.suspects, ...sources.selectors]);
    for (const key of new Set(all.map(ballotOf))) this.#votes.set(key, (this.#votes.get(key) ?? 0) + 1);
  }

  isNew(suspect: Suspect): boolean {
    return this.#new.has(suspect);
  }

  /** The likeliest suspect, and whether it lacks proof and has a rival. */
  judge(clues: readonly Clue[]): { readonly suspect: Suspect; readonly isUncertain: boolean } | undefined {
    const values = clues.flatMap(({ sources }) => sources.suspects);
    const selectors = new Set(clues.flatMap(({ sources }) => sources.selectors));
    const all = [...new Set([...values, ...selectors])];
    if (all.length > 1 && this.#steady === NO_SUSPECTS) this.#hearUnchanged();
    const fresh = values.filter((suspect) => this.#new.has(suspect));
    // A number may turn up in what a function made of a variable, as in `cidrsubnet(var.net, 4, 1)`.
    const isSlight = fresh.every(({ value }) => value?.kind === "number");
    const ranked = all.map((suspect) => {
      const isSteady = this.#steady.has(suspect);
      const rank = this.#rank(suspect, fresh.length > 0 && !isSteady && (isSlight || selectors.has(suspect)));
      const weight = (this.#votes.get(ballotOf(suspect)) ?? 0) / (isSteady ? 2 : 1);
      return { suspect, rank, weight, doubt: 2 * Number(isSteady) + Number(suspect.cause.kind === "edit") };
    });
    const [best] = ranked.sort(
      (a, b) => a.rank - b.rank || a.suspect.depth - b.suspect.depth || b.weight - a.weight || a.doubt - b.doubt,
    );
    if (!best) return undefined;
    const { suspect, rank } = best;
    const isRival = (other: typeof best): boolean =>
      other.rank === rank &&
      other.suspect.depth === suspect.depth &&
      other.weight >= best.weight &&
      keyOf(other.suspect.cause) !== keyOf(suspect.cause);
    return { suspect, isUncertain: rank === RANK.selector || (rank >= RANK.open && ranked.some(isRival)) };
  }

  #compare({ before, after, sources }: Clue): void {
    const [wasIn, isIn] = [searchIn(before), searchIn(after)];
    for (const suspect of sources.suspects) {
      const { value } = suspect;
      if (!value) continue;
      const text = textOf(value);
      if (text && wasIn(text) && isIn(text)) this.#cleared.add(suspect);
      const texts = getOrAdd(this.#texts, suspect, () => [...textsIn(value)]);
      if (texts.some((each) => isIn(each) && !wasIn(each))) this.#new.add(suspect);
    }
  }

  #hearUnchanged(): void {
    const clues = this.findUnchanged();
    for (const clue of clues) this.#compare(clue);
    this.#steady = new Set(clues.flatMap(({ sources }) => [...sources.suspects, ...sources.selectors]));
  }

  #rank(suspect: Suspect, mayBeBehindText: boolean): number {
    const { kind } = suspect.cause;
    if (kind === "drift" || kind === "data") return RANK.certain;
    if (this.#new.has(suspect)) return kind === "variable" ? RANK.newVariable : RANK.newText;
    if (this.#cleared.has(suspect)) return RANK.cleared;
    return kind === "variable" && mayBeBehindText ? RANK.selector : RANK.open;
  }
}
