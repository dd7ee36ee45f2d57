// Which candidate made a value differ. Neither the old configuration nor the old variables are stored anywhere, so this
// goes by what is: the old value, the other changes, and the values that stayed the same.
import { getOrAdd } from "../../values/maps.ts";
import { childrenOf, isMapping, type Value } from "../../values/value.ts";
import { textOf } from "./frame.ts";
import type { Origins, Candidate } from "./origins.ts";
import { keyOf } from "./root-causes.ts";

/** A part of an argument, with its value in the state and in the plan, and what feeds it. */
export interface Comparison {
  readonly before: Value;
  readonly after: Value;
  readonly origins: Origins;
  /** The part is all of the argument. */
  readonly isArgument?: boolean;
}

/** Bounds the comparison of a large value. */
const MOST_TEXTS = 200;

function someTextsIn(whole: Value): Set<string> {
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
  const texts = someTextsIn(value);
  const whole = value.kind === "string" ? value.value : "";
  const isInside = (text: string): boolean =>
    /^[a-z\d]$/i.test(text) ? new RegExp(`(?<![a-zA-Z\\d])${text}(?![a-zA-Z\\d])`).test(whole) : whole.includes(text);
  return (text) => texts.has(text) || (whole !== "" && isInside(text));
}

/** A variable that still is the whole old text has not changed, as when `var.name` becomes `upper(var.name)`. */
function wasThere({ cause, value }: Candidate, before: Value): boolean {
  const isText = cause.kind === "variable" && value?.kind === "string" && before.kind === "string";
  return isText && value.value === before.value && Number.isNaN(Number(value.value));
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

const NO_CANDIDATES: ReadonlySet<Candidate> = new Set();

/** A variable is one candidate, whichever part of it is read. */
const identityOf = (candidate: Candidate): Candidate | string =>
  candidate.cause.kind === "edit" ? candidate : keyOf(candidate.cause);

export class Ranking {
  /** The evidence is weak where an argument was not set before, or had the same text in other capitals. */
  readonly #new = new Map<Candidate, "strong" | "weak">();
  readonly #cleared = new Set<Candidate>();
  /** How many changes each could account for. */
  readonly #changeCounts = new Map<Candidate | string, number>();
  readonly #texts = new Map<Candidate, string[]>();
  /** Those that also feed something which has not changed. */
  #steady = NO_CANDIDATES;

  /** `findUnchanged` is called only if some change has several candidates. */
  constructor(private readonly findUnchanged: () => readonly Comparison[]) {}

  /** Every change is added before any is asked about. */
  add(comparisons: readonly Comparison[]): void {
    for (const comparison of comparisons) this.#compare(comparison);
    const all = comparisons.flatMap(({ origins }) => [...origins.candidates, ...origins.selectors]);
    for (const key of new Set(all.map(identityOf))) this.#changeCounts.set(key, (this.#changeCounts.get(key) ?? 0) + 1);
  }

  isNew(candidate: Candidate): boolean {
    return this.#new.has(candidate);
  }

  /** The likeliest candidate, and whether the evidence for it is weak. */
  likeliest(
    comparisons: readonly Comparison[],
  ): { readonly candidate: Candidate; readonly isUncertain: boolean } | undefined {
    const values = comparisons.flatMap(({ before, origins }) =>
      origins.candidates.filter((each) => !wasThere(each, before)),
    );
    const selectors = new Set(comparisons.flatMap(({ origins }) => origins.selectors));
    const all = [...new Set([...values, ...selectors])];
    if (all.length > 1 && this.#steady === NO_CANDIDATES) this.#addUnchanged();
    const fresh = values.filter((candidate) => this.#new.has(candidate));
    // A number may turn up in what a function made of a variable, as in `cidrsubnet(var.net, 4, 1)`.
    const isSlight = fresh.every(({ value }) => value?.kind === "number");
    const ranked = all.map((candidate) => {
      const isSteady = this.#steady.has(candidate);
      const rank = this.#rank(candidate, fresh.length > 0 && !isSteady && (isSlight || selectors.has(candidate)));
      const weight = (this.#changeCounts.get(identityOf(candidate)) ?? 0) / (isSteady ? 2 : 1);
      return { candidate, rank, weight, doubt: 2 * Number(isSteady) + Number(candidate.cause.kind === "edit") };
    });
    const [best] = ranked.sort(
      (a, b) => a.rank - b.rank || a.candidate.depth - b.candidate.depth || b.weight - a.weight || a.doubt - b.doubt,
    );
    if (!best) return undefined;
    const { candidate, rank } = best;
    const isRival = (other: typeof best): boolean =>
      other.rank === rank &&
      other.candidate.depth === candidate.depth &&
      other.weight >= best.weight &&
      keyOf(other.candidate.cause) !== keyOf(candidate.cause);
    const isWeak =
      candidate.cause.kind === "variable" && (rank === RANK.cleared || this.#new.get(candidate) === "weak");
    return {
      candidate,
      isUncertain: isWeak || rank === RANK.selector || (rank >= RANK.open && ranked.some(isRival)),
    };
  }

  #compare({ before, after, origins, isArgument }: Comparison): void {
    const [wasIn, isIn] = [searchIn(before), searchIn(after)];
    for (const candidate of origins.candidates) {
      const { value } = candidate;
      if (!value) continue;
      const text = textOf(value);
      if (text && wasIn(text) && isIn(text)) this.#cleared.add(candidate);
      const texts = getOrAdd(this.#texts, candidate, () => [...someTextsIn(value)]);
      const fresh = texts.filter((each) => isIn(each) && !wasIn(each));
      if (fresh.length === 0 || this.#new.get(candidate) === "strong") continue;
      const old = textOf(before)?.toLowerCase();
      const isWeak = (isArgument && before.kind === "null") || fresh.every((each) => old?.includes(each.toLowerCase()));
      this.#new.set(candidate, isWeak ? "weak" : "strong");
    }
  }

  #addUnchanged(): void {
    const comparisons = this.findUnchanged();
    for (const comparison of comparisons) this.#compare(comparison);
    this.#steady = new Set(comparisons.flatMap(({ origins }) => [...origins.candidates, ...origins.selectors]));
  }

  #rank(candidate: Candidate, mayBeBehindText: boolean): number {
    const { kind } = candidate.cause;
    if (kind === "drift" || kind === "data" || kind === "stack") return RANK.certain;
    if (this.#new.has(candidate)) return kind === "variable" ? RANK.newVariable : RANK.newText;
    if (this.#cleared.has(candidate)) return RANK.cleared;
    return kind === "variable" && mayBeBehindText ? RANK.selector : RANK.open;
  }
}
