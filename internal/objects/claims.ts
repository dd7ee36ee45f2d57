// What objects claim and need, where their provider has the `claims` capability.
import { isReplace, type Change } from "../plan/plan.ts";
import type { Claim, Footprint, Preview } from "../providers/capabilities.ts";
import type { ProviderPool } from "../providers/pool.ts";
import type { State, StateObject } from "../state/state.ts";
import { unmarkDeep } from "../values/marks.ts";
import type { Value } from "../values/value.ts";
import { isPlaceholder } from "./pending-refreshes.ts";
import { storedValue } from "./record.ts";

type Owner = Pick<Change, "address" | "provider">;

/** Nothing unless its provider has the `claims` capability. */
export function footprintOf(
  { address, provider }: Owner,
  value: Value | undefined,
  providers: ProviderPool,
): Footprint | undefined {
  const rules = providers.packages.get(provider.source)?.claims;
  return rules && address.mode === "managed" && value?.kind === "object"
    ? rules.footprint(address.type, unmarkDeep(value))
    : undefined;
}

/** Equal for two objects that manage one thing. Nothing for an object without claims, or while they are unknown. */
export function identityOf({ address, provider }: Owner, value: Value, providers: ProviderPool): string | undefined {
  const rules = providers.packages.get(provider.source)?.claims;
  if (!rules || address.mode !== "managed" || value.kind !== "object") return undefined;
  const identity = rules.identity(address.type, unmarkDeep(value));
  return identity && `${provider.source} ${identity}`;
}

/** The identity of a value as it is written, and then that with its links resolved. */
export function identitiesOf(
  owner: Owner,
  value: Value,
  preview: Preview | undefined,
  providers: ProviderPool,
): string[] {
  return [value, preview?.resolved].flatMap((each) => (each && identityOf(owner, each, providers)) ?? []);
}

/** Tells whether one of these objects claims or keeps something. Few runs ask, so it finds out only then. */
export function claimedBy(objects: State["objects"], providers: ProviderPool): (claim: Claim) => boolean {
  let claims: Set<Claim> | undefined;
  return (claim) => (claims ??= managedClaims([], objects.values(), providers)).has(claim);
}

/** All that must survive a purge: what the changes lead to, and the objects that have no change. */
export function managedClaims(
  changes: Iterable<Change>,
  others: Iterable<StateObject>,
  providers: ProviderPool,
): Set<Claim> {
  const all = new Set<Claim>();
  const add = (owner: Owner, value: Value | undefined): void => {
    const { claims = [], keeps = [] } = footprintOf(owner, value, providers) ?? {};
    for (const claim of [...claims, ...keeps]) all.add(claim);
  };
  for (const change of changes) {
    add(change, change.after);
    // A path that is not known yet may turn out to be the old one.
    if (isReplace(change.action) && identityOf(change, change.after, providers) === undefined)
      for (const claim of footprintOf(change, change.before, providers)?.claims ?? []) all.add(claim);
  }
  for (const object of others) {
    const { source } = object.provider;
    const schema = providers.packages.get(source)?.claims && providers.schemaOf(source, object.address);
    if (schema && !isPlaceholder(object, providers)) add(object, storedValue(object, schema));
  }
  return all;
}
