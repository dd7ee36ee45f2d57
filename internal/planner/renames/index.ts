// The `moved` blocks that would keep objects which the plan deletes at one address and creates at another.
import { compareAddresses, formatModule, formatResource, within } from "../../addresses/resource.ts";
import type { InstanceAddress, ObjectId } from "../../addresses/resource.ts";
import type { Move, Rename } from "../../plan/causes.ts";
import type { Plan } from "../../plan/plan.ts";
import { getOrAdd, groupBy } from "../../values/maps.ts";
import type { Planned } from "../pass-results.ts";
import type { Pass } from "../pass.ts";
import { besideOtherMoves } from "./other-moves.ts";
import { Pairing, type Pair } from "./pairs.ts";

interface PairedMove extends Move {
  readonly pairs: readonly Pair[];
}

/** The changes must have their causes. */
export function findRenames(pass: Pass, groups: Plan["causeGroups"]): Rename[] | undefined {
  const { results, request, moved } = pass;
  const all = [...results.planned.values()];
  const deleted = all.filter(({ change }) => change.action === "delete" && change.address.deposed === undefined);
  if (deleted.length === 0) return undefined;
  // Nothing can be moved to an address that the state still has.
  const created = all.filter(({ id, change }) => change.action === "create" && !moved.objects.has(id));
  if (created.length === 0) return undefined;
  const pairing = new Pairing(deleted, groups, request.providers);
  const { sure, hints } = pairing.among(created);
  if (sure.length + hints.length === 0) return undefined;

  const wide = wideMoves(pass, pairing, sure, hints);
  const covered = new Set(wide.flatMap(({ pairs }) => pairs.flatMap((pair) => [pair.deleted, pair.created])));
  const single = sure
    .filter((pair) => !covered.has(pair.deleted) && !covered.has(pair.created) && canMoveAlone(pair, pass))
    .sort((a, b) => compareAddresses(a.deleted.change.address, b.deleted.change.address))
    .map((pair) => ({ from: pair.deleted.id, to: pair.created.id, pairs: [pair] }));
  const renames = [...wide, ...single].map(({ from, to, pairs }) => ({
    from,
    to,
    objects: pairs.map((pair) => [pair.deleted.id, pair.created.id] as const),
  }));
  return besideOtherMoves(renames, request.graph.root, moved);
}

/** With no key at either end, the block would move a whole resource, which must then be gone from the configuration. */
function canMoveAlone({ deleted, created }: Pair, { stored }: Pass): boolean {
  if (deleted.change.address.key !== undefined || created.change.address.key !== undefined) return true;
  return !deleted.module && stored.under(created.id).length === 0;
}

/** What holds an object, widest first: each module call and its instance, and then the resource. */
function holdersOf(address: InstanceAddress): string[] {
  const modules = address.module.flatMap((call, depth) => {
    const above = address.module.slice(0, depth);
    return [formatModule([...above, { ...call, key: undefined }]), formatModule([...above, call])];
  });
  return [...new Set([...modules, formatResource(address)])];
}

/** The moves of whole modules and resources that the pairs suggest, and that are right for every object in them. */
function wideMoves(pass: Pass, pairing: Pairing, sure: readonly Pair[], hints: readonly Pair[]): PairedMove[] {
  const { results, moved } = pass;
  const stored = new Map<string, ObjectId[]>();
  for (const [id, { address }] of moved.objects) {
    if (address.mode === "managed")
      for (const holder of holdersOf(address)) getOrAdd(stored, holder, () => []).push(id);
  }
  const partners = new Map(
    sure.flatMap(({ deleted, created }) => [[deleted, created] as const, [created, deleted] as const]),
  );
  const declared = declaredHolders(pass);
  const moveOf = (from: string, to: string): PairedMove | undefined => {
    if (stored.has(to) || declared(from, to)) return undefined;
    const pairs: Pair[] = [];
    for (const id of stored.get(from) ?? []) {
      const [deleted, created] = [
        results.planned.get(id),
        results.planned.get((to + id.slice(from.length)) as ObjectId),
      ];
      if (deleted?.change.action !== "delete" || created?.change.action !== "create") return undefined;
      const isFree = (partners.get(deleted) ?? created) === created && (partners.get(created) ?? deleted) === deleted;
      if (!isFree) return undefined;
      pairs.push({ deleted, created });
    }
    // A module is still the same one if a few of its objects were edited as well.
    const { length: alike } = pairs.filter((pair) => pairing.isLike(pair));
    const isModule = pairs.some(({ deleted }) => formatResource(deleted.change.address) !== from);
    return alike === pairs.length || (isModule && alike > pairs.length / 2) ? { from, to, pairs } : undefined;
  };

  const tried = new Map<string, PairedMove | false>();
  const moves = new Set<PairedMove>();
  for (const { deleted, created } of [...sure, ...hints]) {
    const targets = new Map(holdersOf(created.change.address).map((to) => [created.id.slice(to.length), to]));
    for (const from of holdersOf(deleted.change.address)) {
      const to = targets.get(deleted.id.slice(from.length));
      const move = to !== undefined && getOrAdd(tried, `${from}\n${to}`, () => moveOf(from, to) ?? false);
      if (!move) continue;
      if (move.pairs.length > 1 || partners.has(deleted)) moves.add(move);
      break;
    }
  }
  const uses = groupBy(
    [...moves].flatMap(({ pairs }) => pairs.flatMap((pair) => [pair.deleted, pair.created])),
    (each) => each,
  );
  const isOnly = (planned: Planned): boolean => uses.get(planned)?.length === 1;
  return [...moves].filter(({ pairs }) => pairs.every((pair) => isOnly(pair.deleted) && isOnly(pair.created)));
}

/** Whether a move's source is still in the configuration. Where an end has a key, it names only one instance. */
function declaredHolders({ evaluator }: Pass): (from: string, to: string) => boolean {
  const [blocks, instances] = [new Set<string>(), new Set<string>()];
  for (const { id, config } of evaluator.root.descendants()) {
    instances.add(id);
    for (const name of config.module.calls.keys()) blocks.add(within(id, `module.${name}`));
    for (const name of config.module.resources.keys()) blocks.add(within(id, name));
  }
  return (from, to) => (from.endsWith("]") || to.endsWith("]") ? instances : blocks).has(from);
}
