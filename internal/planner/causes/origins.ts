// Where a value comes from. Each named value is looked into once, and what is kept of it has a bounded size.
import type { Cause, RootCause } from "../../plan/causes.ts";
import { getOrAdd } from "../../values/maps.ts";
import type { Value } from "../../values/value.ts";

/** Something other than a change that a value is made from, and that may therefore be why it differs. */
export interface Candidate {
  readonly cause: RootCause;
  /** How many module calls lie above it. People edit the root module most. */
  readonly depth: number;
  readonly value?: Value;
}

export interface Origins {
  readonly changes: readonly Cause[];
  readonly candidates: readonly Candidate[];
  /** The candidates behind a condition or a key, which choose the value and are no part of it. */
  readonly selectors: readonly Candidate[];
  /** The variables, locals, outputs and data sources on the way, nearest first. */
  readonly names: readonly string[];
}

/** A value that many may read. */
export interface Shared {
  readonly name?: string;
  readonly explore: (found: Found) => void;
  origins?: Origins;
}

/** What one expression refers to directly. */
export class Found {
  readonly changes: Cause[] = [];
  readonly candidates: Candidate[] = [];
  readonly shared: Shared[] = [];
  selecting: Found | undefined;

  /** Takes what conditions and keys refer to. */
  get selector(): Found {
    if (!this.selecting) {
      this.selecting = new Found();
      this.selecting.selecting = this.selecting;
    }
    return this.selecting;
  }
}

const NONE: readonly never[] = [];
export const NO_ORIGINS: Origins = { changes: NONE, candidates: NONE, selectors: NONE, names: NONE };

/** A longer list of changes is stored once, as a group. */
const MOST_CHANGES = 8;
const MOST_CANDIDATES = 32;
const MOST_NAMES = 12;

/** Each item once, in order. Most have a single short list, which is then not copied. */
class Union<T> {
  #first: readonly T[] = NONE;
  #set: Set<T> | undefined;

  constructor(items: readonly T[]) {
    if (items.length > 1) this.#set = new Set(items);
    else this.add(items);
  }

  /** The items must be distinct. */
  add(items: readonly T[]): void {
    if (items.length === 0 || items === this.#first) return;
    if (this.#first.length === 0 && !this.#set) this.#first = items;
    else for (const item of items) (this.#set ??= new Set(this.#first)).add(item);
  }

  get all(): readonly T[] {
    return this.#set ? [...this.#set] : this.#first;
  }
}

/** Of lists that each have distinct items. */
export function union<T>(lists: readonly (readonly T[])[]): readonly T[] {
  const all = new Union<T>(NONE);
  for (const list of lists) all.add(list);
  return all.all;
}

function likeliest(candidates: readonly Candidate[]): readonly Candidate[] {
  if (candidates.length <= MOST_CANDIDATES) return candidates;
  const rank = ({ cause, depth }: Candidate): number => (cause.kind === "edit" ? depth + 1 : 0);
  return candidates.toSorted((a, b) => rank(a) - rank(b)).slice(0, MOST_CANDIDATES);
}

/** Where there are too many, those of the root module stay. */
function nearest(names: readonly string[]): readonly string[] {
  if (names.length <= MOST_NAMES) return names;
  return names
    .toSorted((a, b) => Number(a.startsWith("module.")) - Number(b.startsWith("module.")))
    .slice(0, MOST_NAMES);
}

export class OriginTable {
  readonly groups: (readonly Cause[])[] = [];
  readonly #positions = new Map<string, number>();

  /** The same causes in a short list. */
  grouped(causes: readonly Cause[]): readonly Cause[] {
    if (causes.length <= MOST_CHANGES) return causes;
    return [getOrAdd(this.#positions, causes.join("\n"), () => this.groups.push(causes) - 1)];
  }

  /** Follows the shared values to their ends, without recursion, since a chain of locals may be of any length. */
  resolve(explore: Shared["explore"]): Origins {
    const start: Shared = { explore };
    const open: { readonly value: Shared; found?: Found }[] = [{ value: start }];
    for (let top = open.at(-1); top; top = open.at(-1)) {
      const { value, found } = top;
      if (found || value.origins) {
        if (found) value.origins = this.#merge(value, found);
        open.pop();
        continue;
      }
      value.origins = NO_ORIGINS;
      value.explore((top.found = new Found()));
      for (const next of top.found.shared) if (!next.origins) open.push({ value: next });
      for (const next of top.found.selecting?.shared ?? NONE) if (!next.origins) open.push({ value: next });
    }
    return start.origins ?? NO_ORIGINS;
  }

  #merge({ name }: Shared, found: Found): Origins {
    const [changes, names] = [new Union(found.changes), new Union(name === undefined ? NONE : [name])];
    const [candidates, selectors] = [new Union(found.candidates), new Union(found.selecting?.candidates ?? NONE)];
    const take = (shared: readonly Shared[], into: Union<Candidate>): void => {
      for (const { origins = NO_ORIGINS } of shared) {
        changes.add(origins.changes);
        into.add(origins.candidates);
        selectors.add(origins.selectors);
        names.add(origins.names);
      }
    };
    take(found.shared, candidates);
    changes.add(new Union(found.selecting?.changes ?? NONE).all);
    take(found.selecting?.shared ?? NONE, selectors);
    return {
      changes: this.grouped(changes.all),
      candidates: likeliest(candidates.all),
      selectors: likeliest(selectors.all),
      names: nearest(names.all),
    };
  }
}
