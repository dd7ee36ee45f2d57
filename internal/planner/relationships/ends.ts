// The instances at the two ends of a relationship, within one instance of the module that it is written in.
import { formatKey, within, type InstanceAddress, type InstanceKey } from "../../addresses/resource.ts";
import { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { didYouMean } from "../../diagnostics/suggest.ts";
import { evaluateKey, ONLY, type Each } from "../../evaluator/expansion.ts";
import { isFailure } from "../../evaluator/failure.ts";
import { localName, nodesIn, type End, type Relationship } from "../../evaluator/graph/graph.ts";
import type { ModuleScope } from "../../evaluator/module-scope.ts";
import { repetitionOf } from "../../evaluator/reads/divisible.ts";
import type { Pass } from "../pass.ts";

/** As in `module.a[0].local_file.config`: what an `AddressIndex` files the end's objects under. */
export const holderOf = ({ entry }: End, scope: ModuleScope): string => within(scope.id, localName(entry));

/** Which instance of the end an object belongs to. */
export function keyIn({ entry }: End, scope: ModuleScope, address: InstanceAddress): InstanceKey {
  return entry.kind === "resource" ? address.key : address.module[scope.address.length]!.key;
}

/** Nothing when it has not been expanded. */
export async function instancesAt(
  { entry }: End,
  scope: ModuleScope,
  { evaluator, targeting }: Pass,
): Promise<Each[] | undefined> {
  if (!targeting.wantsNode(entry)) return undefined;
  if (entry.kind === "expansion") {
    const children = scope.children.get(entry.call.name);
    return children && Array.from(children.values(), ({ each }) => each);
  }
  const block = await evaluator.block(entry, scope);
  return isFailure(block) ? undefined : Array.from(block.instances.values(), ({ each }) => each);
}

/**
 * The instance that the end's key names, as seen from one instance of the `holder`. Nothing after an error, or where
 * the key rests on something that has failed or is left out.
 */
export async function keyAt(
  { entry, key }: End,
  holder: End,
  scope: ModuleScope,
  from: Each,
  { request, evaluator }: Pass,
): Promise<InstanceKey> {
  const said = new Diagnostics();
  const found = await evaluateKey(key!, repetitionOf(entry), scope.scope(from), said);
  const isExcused =
    said.hasErrors &&
    from !== ONLY &&
    (evaluator.tables.of(holder.entry, scope)?.get(from.key)?.each !== from ||
      (await evaluator.waitFor({ node: holder.entry, module: scope, each: from })));
  if (!isExcused) request.diagnostics.addAll(said.all);
  return found;
}

export const isComputed = ({ key }: End): boolean => key !== undefined && key.kind !== "literal";

/** Every relationship, with each instance of the module that it is written in. */
export function* scopedRelationships({ request, evaluator }: Pass): Generator<[Relationship, ModuleScope]> {
  if (request.graph.relationships.size === 0) return;
  for (const scope of evaluator.root.descendants()) {
    for (const node of nodesIn(request.graph, scope.config)) {
      for (const relationship of request.graph.relationships.get(node) ?? []) yield [relationship, scope];
    }
  }
}

/** A key that names no instance is an error, like a name that is not declared. */
export async function checkRelationshipKeys(pass: Pass): Promise<void> {
  for (const [{ first, later, writtenAt }, scope] of scopedRelationships(pass)) {
    for (const [end, other] of [
      [first, later],
      [later, first],
    ] as const) {
      const keys = end.key && (await instancesAt(end, scope, pass))?.map(({ key }) => key);
      if (!keys) continue;
      const present = new Set(keys);
      for (const from of writtenAt ? ((await instancesAt(other, scope, pass)) ?? []) : [ONLY]) {
        const key = await keyAt(end, other, scope, from, pass);
        if (key === undefined || present.has(key)) continue;
        const hint = typeof key === "string" ? didYouMean(key, keys.map(String)) : "";
        const detail = `There is no instance ${holderOf(end, scope)}${formatKey(key)}.${hint}`;
        pass.request.diagnostics.error("Relationship with an instance that does not exist", detail, end.range);
      }
    }
  }
}
