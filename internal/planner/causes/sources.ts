// Where a value comes from. Each named value is looked into once, and what is kept of it has a bounded size.
import type { Cause, RootCause } from "../../plan/causes.ts";
import { getOrAdd } from "../../values/maps.ts";
import type { Value } from "../../values/value.ts";

/** Something other than a change that a value is made from, and that may therefore be why it differs. */
export interface Suspect {
  readonly cause: RootCause;
  /** How many module calls lie above it. People edit the root module most. */
  readonly depth: number;
  readonly value?: Value;
}

export interface Sources {
  readonly changes: readonly Cause[];
  readonly suspects: readonly Suspect[];
  /** The suspects behind a condition or a key, which choose the value and are no part of it. */
  readonly selectors: readonly Suspect[];
  /** The variables, locals, outputs and data sources on the way, nearest first. */
  readonly names: readonly string[];
}

/** A value that many may read. */
export interface Shared {
  readonly name?: string;
  readonly explore: (found: Found) => void;
  sources?: Sources;
}

/** What one expression refers to directly. */
export class Found {
  readonly changes: Cause[] = [];
  readonly suspects: Suspect[] = [];
  readonly shared: Shared[] = [];
  #selector: Found | undefined;

  /** Takes what conditions and keys refer to. */
  get selector(): Found {
    return (this.#selector ??= new Found());
  }

  /** Itself, and then its selectors. */
  get layers(): Found[] {
    return [this, ...(this.#selector?.layers ?? [])];
  }
}

const NONE: readonly never[] = [];
export const NO_SOURCES: Sources = { changes: NONE, suspects: NONE, selectors: NONE, names: NONE };

/** A longer list of changes is stored once, as a group. */
const MOST_CHANGES = 8;
const MOST_SUSPECTS = 32;
const MOST_NAMES = 12;

export function union<T>(lists: readonly (readonly T[])[]): readonly T[] {
  const filled = lists.filter(({ length }) => length > 0);
  const [first = NONE] = filled;
  return filled.length <= 1 && first.length <= 1 ? first : [...new Set(filled.flat())];
}

function likeliest(suspects: readonly Suspect[]): readonly Suspect[] {
  if (suspects.length <= MOST_SUSPECTS) return suspects;
  const rank = ({ cause, depth }: Suspect): number => (cause.kind === "edit" ? depth + 1 : 0);
  return suspects.toSorted((a, b) => rank(a) - rank(b)).slice(0, MOST_SUSPECTS);
}

function rootNamesFirst(names: readonly string[]): string[] {
  return names.toSorted((a, b) => Number(a.startsWith("module.")) - Number(b.startsWith("module.")));
}

export class SourceTable {
  readonly groups: (readonly Cause[])[] = [];
  readonly #positions = new Map<string, number>();

  /** The same causes in a short list. */
  grouped(causes: readonly Cause[]): readonly Cause[] {
    if (causes.length <= MOST_CHANGES) return causes;
    return [getOrAdd(this.#positions, causes.join("\n"), () => this.groups.push(causes) - 1)];
  }

  /** Follows the shared values to their ends, without recursion, since a chain of locals may be of any length. */
  resolve(explore: Shared["explore"]): Sources {
    const start: Shared = { explore };
    const open: { readonly value: Shared; layers?: Found[] }[] = [{ value: start }];
    for (let top = open.at(-1); top; top = open.at(-1)) {
      const { value, layers } = top;
      if (layers || value.sources) {
        if (layers) value.sources = this.#merge(value, layers);
        open.pop();
        continue;
      }
      const found = new Found();
      value.sources = NO_SOURCES;
      value.explore(found);
      top.layers = found.layers;
      for (const { shared } of top.layers) for (const next of shared) if (!next.sources) open.push({ value: next });
    }
    return start.sources ?? NO_SOURCES;
  }

  #merge({ name }: Shared, layers: readonly Found[]): Sources {
    const changes: (readonly Cause[])[] = [];
    const suspects: (readonly Suspect[])[] = [];
    const selectors: (readonly Suspect[])[] = [];
    const names: (readonly string[])[] = name === undefined ? [] : [[name]];
    for (const layer of layers) {
      const own = layer === layers[0] ? suspects : selectors;
      changes.push(layer.changes);
      own.push(layer.suspects);
      for (const { sources = NO_SOURCES } of layer.shared) {
        changes.push(sources.changes);
        own.push(sources.suspects);
        selectors.push(sources.selectors);
        names.push(sources.names);
      }
    }
    const allNames = union(names);
    return {
      changes: this.grouped(union(changes)),
      suspects: likeliest(union(suspects)),
      selectors: likeliest(union(selectors)),
      names: allNames.length > MOST_NAMES ? rootNamesFirst(allNames).slice(0, MOST_NAMES) : allNames,
    };
  }
}
