import { stackOf, type ObjectId } from "../../addresses/resource.ts";
import { getOrAdd } from "../../values/maps.ts";
import { fits, span, wrapped, type Line } from "../line.ts";
import { breakages, type Breakage } from "./broken.ts";
import { confirmation } from "./confirmation.ts";
import { Details } from "./detail.ts";
import { entriesOf, isChange, type ChangeEntry, type Entry, type Kind } from "./entries.ts";
import { editIn } from "./remarks.ts";
import { allRows, Folds, overviewRows, type Row } from "./rows.ts";
import { Search } from "./search.ts";
import { Selection } from "./selection.ts";
import type { Subject } from "./subject.ts";
import { Causes, treeOf, treeOfMatches, VIEWS, type Node, type View } from "./tree.ts";

/** What `a` does: apply what is not left out, save it to a file, or nothing. */
export type Purpose = "apply" | "save" | "read";

/** A kind of change, or else all those that are left out. */
export type Filter = Kind | "left out";

/** The part of the state that decides what is listed. */
export interface Listing {
  readonly view: View;
  readonly query: string;
  readonly filters: readonly Filter[];
  /** What the reviewer left out, without what that took along. */
  readonly chosen: readonly ObjectId[];
  readonly folds: Folds;
  /** Whether all is unfolded that was not folded by hand. */
  readonly unfolded: boolean;
  /** The height that the groups share. It does not follow the terminal, so that a resize moves no row. */
  readonly room: number;
}

/** Keeps the last answer. The state is immutable, so what has not changed is the same object. */
function memoized<Args extends readonly unknown[], T>(compute: (...args: Args) => T): (...args: Args) => T {
  let last: { args: Args; answer: T } | undefined;
  return (...args) => {
    const known = last?.args;
    if (!last || args.some((arg, at) => arg !== known?.[at])) last = { args, answer: compute(...args) };
    return last.answer;
  };
}

/** All that a review derives from its subject. The state holds only what the reviewer did, and so stays small. */
export class Review {
  readonly entries: readonly Entry[];
  readonly changes: ReadonlyMap<ObjectId, ChangeEntry>;
  readonly causes: Causes;
  readonly details: Details;
  readonly search: Search;
  readonly #trees = new Map<View, readonly Node[]>();
  readonly #allRows = new WeakMap<readonly Node[], readonly Row[]>();
  readonly #edits = new WeakMap<readonly Entry[], string>();

  constructor(
    readonly subject: Subject,
    readonly purpose: Purpose,
  ) {
    this.entries = entriesOf(subject);
    const changes = this.entries.filter(isChange);
    this.changes = new Map(changes.map((entry) => [entry.id, entry]));
    this.causes = new Causes(subject.plan, changes);
    this.details = new Details(subject, this.changes, this.causes);
    this.search = new Search(subject, this.entries);
  }

  /** Its addresses then start with a stack, so the view by module is one by stack. */
  get isOfStacks(): boolean {
    const [first] = this.subject.plan.changes;
    return first !== undefined && stackOf(first.address) !== undefined;
  }

  /** Does, in small steps, what a key would otherwise have to wait for. */
  *preparation(): Generator<void> {
    for (const view of VIEWS) {
      const tree = this.#wholeTree(view);
      yield;
      getOrAdd(this.#allRows, tree, allRows);
      yield;
    }
    while (this.search.advance()) yield;
  }

  readonly selection = memoized((chosen: readonly ObjectId[]) => new Selection(this.subject, this.entries, chosen));

  readonly breakages = memoized((chosen: readonly ObjectId[]): readonly Breakage[] =>
    chosen.length === 0 ? [] : breakages(this.subject, this.changes, this.selection(chosen)),
  );

  rows(listing: Listing): readonly Row[] {
    const { folds, unfolded, query, room } = listing;
    if ((unfolded || isSearch(query)) && folds === Folds.NONE) return this.allRows(listing);
    return this.#rows(this.#tree(listing), folds, unfolded || isSearch(query), room);
  }

  /** As if nothing were folded. */
  allRows(listing: Listing): readonly Row[] {
    return getOrAdd(this.#allRows, this.#tree(listing), allRows);
  }

  leftOut(chosen: readonly ObjectId[]): Set<ObjectId> {
    return this.subject.operations?.leftOut(chosen) ?? new Set();
  }

  /** It takes a whole diff to find, and each frame asks again. */
  edit(entries: readonly Entry[]): string {
    return getOrAdd(this.#edits, entries, () => editIn(entries.filter(isChange), this.subject) ?? "");
  }

  readonly detail = memoized(
    (row: Row, chosen: readonly ObjectId[], columns: number, brief: boolean): readonly Line[] =>
      fitted(this.details.of(row, this.selection(chosen), brief), columns),
  );

  readonly confirmation = memoized((chosen: readonly ObjectId[], columns: number): readonly Line[] =>
    fitted(
      confirmation([...this.changes.values()], this.subject.plan, this.selection(chosen), this.breakages(chosen)),
      columns,
    ),
  );

  readonly #rows = memoized((tree: readonly Node[], folds: Folds, unfolded: boolean, room: number) =>
    unfolded ? allRows(tree, folds) : overviewRows(tree, folds, room),
  );

  #tree({ view, query, filters, chosen }: Listing): readonly Node[] {
    if (filters.length === 0 && !isSearch(query)) return this.#wholeTree(view);
    return this.#narrowedTree(view, query, filters, filters.includes("left out") ? this.selection(chosen) : undefined);
  }

  #wholeTree(view: View): readonly Node[] {
    return getOrAdd(this.#trees, view, () => treeOf(view, this.entries, this.causes));
  }

  readonly #narrowedTree = memoized(
    (view: View, query: string, filters: readonly Filter[], selection: Selection | undefined) => {
      const passes = (entry: Entry): boolean =>
        filters.length === 0 || filters.includes(entry.kind) || (isChange(entry) && !!selection?.reasonFor(entry));
      return isSearch(query)
        ? treeOfMatches(this.search.find(query).map((entries) => entries.filter(passes)))
        : treeOf(view, this.entries, this.causes, passes);
    },
  );
}

export const isSearch = (query: string): boolean => query.trim() !== "";

function fitted(lines: readonly Line[], columns: number): Line[] {
  const all: Line[] = [];
  for (const line of lines) {
    if (fits(line, columns)) all.push(line);
    else for (const piece of wrappedLine(line, columns)) all.push(piece);
  }
  return all;
}

/** A diff's remark, such as `# forces replacement`, goes on a line of its own. */
function wrappedLine(line: Line, columns: number): Line[] {
  const indent = (/^[ +~/-]*/.exec(line[0]?.text ?? "")?.[0].length ?? 0) + 2;
  const last = line.at(-1);
  const parts = last?.text.startsWith(" # ") ? [line.slice(0, -1), [span(" ".repeat(indent - 1)), last]] : [line];
  return parts.flatMap((part) => wrapped(part, columns, indent));
}
