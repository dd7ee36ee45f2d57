// Finds, for each new object, the deleted ones that have its configured values.
import { formatProvider } from "../../addresses/provider.ts";
import { formatKey, type InstanceAddress } from "../../addresses/resource.ts";
import type { Resource } from "../../config/module.ts";
import { piecesOf } from "../../config/pieces.ts";
import { Diagnostics } from "../../diagnostics/diagnostic.ts";
import type { ResourceNode } from "../../evaluator/graph/graph.ts";
import type { Cause } from "../../plan/causes.ts";
import type { Change, Plan } from "../../plan/plan.ts";
import type { ProviderPool } from "../../providers/pool.ts";
import { getOrAdd, groupBy } from "../../values/maps.ts";
import { selector } from "../../values/path.ts";
import { attributeOf, childrenOf, isMapping, isWhollyKnown, NULL } from "../../values/value.ts";
import type { Planned } from "../pass-results.ts";
import { fingerprint, fits, stringsIn } from "./likeness.ts";

export interface Pair {
  readonly deleted: Planned;
  readonly created: Planned;
}

/** More objects than this with the same known values are not compared one by one. */
const MOST_ALIKE = 16;
/** The deleted objects of a type are sorted once for each set of known arguments, of which there are at most so many. */
const MOST_SORTINGS = 32;
/** Shorter text turns up inside other text by chance. */
const SHORTEST_ID = 4;

const kindOf = ({ address, provider }: Pick<Change, "address" | "provider">): string =>
  `${address.type} ${formatProvider(provider)}`;
const keysOf = ({ module, key }: InstanceAddress): string =>
  [...module, { key }].map((at) => formatKey(at.key)).join("");

function ignoresAllOf({ ignoreChanges }: Resource, name: string): boolean {
  return (
    ignoreChanges !== "all" && ignoreChanges.some(({ path }) => path.length === 1 && path.map(selector)[0] === name)
  );
}

/** The deleted objects that have the same values in some arguments. */
class Alike {
  #byText: Map<string, Planned[]> | undefined;
  #byKeys: Map<string, Planned[]> | undefined;

  constructor(
    readonly all: readonly Planned[],
    private readonly unknown: readonly string[],
  ) {}

  /** Those that hold this text in one of the other arguments. */
  holding(text: string): readonly Planned[] {
    if (!this.#byText) {
      this.#byText = new Map();
      for (const each of this.all) {
        const texts = new Set(this.unknown.flatMap((name) => stringsIn(attributeOf(each.change.before, name))));
        for (const held of texts) getOrAdd(this.#byText, held, () => []).push(each);
      }
    }
    return this.#byText.get(text) ?? [];
  }

  /** The only one with the keys of this address, or else with its keys and its name. */
  namesake(address: InstanceAddress): Planned | undefined {
    const namesOf = (of: InstanceAddress): string[] => [keysOf(of), `${of.name} ${keysOf(of)}`];
    if (!this.#byKeys) {
      this.#byKeys = new Map();
      for (const each of this.all)
        for (const name of namesOf(each.change.address)) getOrAdd(this.#byKeys, name, () => []).push(each);
    }
    return namesOf(address)
      .map((name) => this.#byKeys?.get(name))
      .find((found) => found?.length === 1)?.[0];
  }
}

export class Pairing {
  readonly #deleted: ReadonlyMap<string, readonly Planned[]>;
  readonly #sortings = new Map<string, Map<string, Map<string, Alike>>>();
  readonly #written = new Map<ResourceNode, ReadonlySet<string>>();
  readonly #found = new Map<Cause, Pair>();

  constructor(
    deleted: readonly Planned[],
    private readonly groups: Plan["causeGroups"],
    private readonly providers: ProviderPool,
  ) {
    this.#deleted = groupBy(deleted, ({ change }) => kindOf(change));
  }

  /**
   * `sure` has the pairs in which neither object could be another's. `hints` has those that only their keys tell from
   * their like. Each object must come after those that it reads.
   */
  among(all: readonly Planned[]): { readonly sure: Pair[]; readonly hints: Pair[] } {
    const hints: Pair[] = [];
    const claims = new Map<Planned, number>();
    const crowds = new Set<readonly Planned[]>();
    for (const created of all) {
      const { known, unknown } = this.#argumentsOf(created);
      const alike = this.#alike(created.change, known, unknown);
      if (!alike) continue;
      // What it reads of a renamed object is unknown now, and the old object held that value.
      const inherited = this.#renamedCauses(created).flatMap(({ deleted }) => {
        return [...childrenOf(deleted.change.before)].flatMap((value) =>
          value.kind === "string" ? stringsIn(value) : [],
        );
      });
      const lists = unknown.length > 0 ? inherited.map((text) => alike.holding(text)) : [];
      const near = lists.reduce(
        (best, list) => (list.length > 0 && list.length < best.length ? list : best),
        alike.all,
      );
      const matches = (deleted: Planned): boolean =>
        this.isLike({ deleted, created }) && this.#inherits({ deleted, created }, unknown, inherited);
      const candidates = near.length > MOST_ALIKE ? near : near.filter(matches);
      const [only] = candidates;
      if (only && candidates.length === 1) {
        this.#found.set(created.id, { deleted: only, created });
        claims.set(only, (claims.get(only) ?? 0) + 1);
        continue;
      }
      crowds.add(candidates);
      const namesake = only && alike.namesake(created.change.address);
      if (namesake && matches(namesake)) hints.push({ deleted: namesake, created });
    }
    for (const crowd of crowds) for (const deleted of crowd) claims.set(deleted, Infinity);
    const dropped = new Set<Cause>();
    for (const [id, { deleted, created }] of this.#found) {
      if (claims.get(deleted) !== 1 || this.#causesOf(created).some((cause) => dropped.has(cause))) dropped.add(id);
    }
    return { sure: [...this.#found].flatMap(([id, pair]) => (dropped.has(id) ? [] : [pair])), hints };
  }

  /** Whether the two agree in all that is known of the new one's arguments. */
  isLike({ deleted: { change: old }, created }: Pair): boolean {
    const { known, unknown } = this.#argumentsOf(created);
    const agrees = (name: string): boolean =>
      fits(attributeOf(old.before, name) ?? NULL, attributeOf(created.change.after, name) ?? NULL);
    return kindOf(old) === kindOf(created.change) && known.every(agrees) && unknown.every(agrees);
  }

  /** All attributes but those that the provider fills in, and those that may have drifted freely. */
  #argumentsOf({ change: { after, provider, address }, node }: Planned): Record<"known" | "unknown", string[]> {
    const names = { known: [] as string[], unknown: [] as string[] };
    if (!node || !isMapping(after) || !this.#deleted.has(kindOf({ address, provider }))) return names;
    const written = getOrAdd(
      this.#written,
      node,
      () => new Set(piecesOf(node.resource.body, new Diagnostics()).keys()),
    );
    const schema = this.providers.schemaOf(provider.source, address)?.block;
    for (const [name, value] of after.entries) {
      if (ignoresAllOf(node.resource, name)) continue;
      const isFilledIn = schema?.attributes.get(name)?.computed ?? !isWhollyKnown(value);
      if (written.has(name) || !isFilledIn) names[isWhollyKnown(value) ? "known" : "unknown"].push(name);
    }
    return names;
  }

  #alike(change: Change, known: readonly string[], unknown: readonly string[]): Alike | undefined {
    const deleted = this.#deleted.get(kindOf(change));
    if (!deleted) return undefined;
    const sortings = getOrAdd(this.#sortings, kindOf(change), () => new Map());
    const names = `${known.join()} ${unknown.join()}`;
    if (!sortings.has(names) && sortings.size >= MOST_SORTINGS) return undefined;
    const printOf = (value: Change["after"]): string =>
      known.map((name) => fingerprint(attributeOf(value, name))).join("\0");
    const sorted = getOrAdd(sortings, names, () => {
      const groups = groupBy(deleted, (each) => printOf(each.change.before));
      return new Map(Array.from(groups, ([print, all]) => [print, new Alike(all, unknown)]));
    });
    return sorted.get(printOf(change.after));
  }

  /** A few of a group stand for it. */
  #causesOf({ change: { causedBy = [] } }: Planned): Cause[] {
    return causedBy.flatMap((cause) =>
      typeof cause === "number" ? (this.groups?.[cause]?.slice(0, MOST_ALIKE) ?? []) : [cause],
    );
  }

  #renamedCauses(created: Planned): Pair[] {
    return this.#causesOf(created).flatMap((cause) => this.#found.get(cause) ?? []);
  }

  /** An argument that is unknown counts as the same only if its old value came from the objects that were renamed. */
  #inherits({ deleted, created: { change } }: Pair, unknown: readonly string[], inherited: readonly string[]): boolean {
    const schema = this.providers.schemaOf(change.provider.source, change.address)?.block;
    const isInherited = (text: string): boolean =>
      inherited.some((id) => text === id || (id.length >= SHORTEST_ID && text.includes(id)));
    return unknown.every((name) => {
      // The unknown in a nested block or a computed argument may be the provider's own.
      const mayBeOwn = schema?.attributes.get(name)?.computed ?? true;
      return (
        (mayBeOwn && (inherited.length > 0 || !change.causedBy)) ||
        stringsIn(attributeOf(deleted.change.before, name)).some(isInherited)
      );
    });
  }
}
