import type { Claim, Footprint, Preview } from "../../providers/capabilities.ts";
import type { Value } from "../../values/value.ts";
import { addressOf, Namespace } from "../namespace.ts";
import { decode, type Arguments, type Fields } from "./fields.ts";
import type { DeclaredFootprint, ResourceContext, ResourceType } from "./resource-type.ts";
import { isAbsent, withAttributes } from "./values.ts";

const NOTHING: Footprint = { claims: [], needs: [], keeps: [], absent: false };

export function footprintOf(type: ResourceType | undefined, value: Value, workingFolder: string): Footprint {
  const address = addressOf(value);
  if (!type || !address) return NOTHING;
  return completed(type.footprint(decode(type.fields, value), new Namespace(address, workingFolder)), value);
}

function completed(footprint: DeclaredFootprint, value: Value): Footprint {
  const { keeps = [], excludes, absent = isAbsent(value) } = footprint;
  return { ...definedIn(footprint), keeps: absent ? [] : keeps, excludes, absent };
}

export function definedIn({ claims = [], needs = [] }: DeclaredFootprint): Pick<Footprint, "claims" | "needs"> {
  return { claims: claims.filter((claim) => claim !== undefined), needs: needs.filter((need) => need !== undefined) };
}

function keyClaims(type: ResourceType, value: Value, namespace: Namespace): readonly Claim[] {
  const args = decode(type.fields, value);
  return definedIn(type.footprint(Object.fromEntries(type.keys.map((key) => [key, args[key]])), namespace)).claims;
}

/** Equal for two values that name one thing, however they spell it. */
export const identityOf = (type: ResourceType, value: Value, namespace: Namespace): string =>
  JSON.stringify(keyClaims(type, value, namespace));

/** The same across provider configurations. An object cannot leave its root, so that is part of it. */
export function identityAnywhere(
  name: string,
  type: ResourceType | undefined,
  value: Value,
  workingFolder: string,
): string | undefined {
  const address = addressOf(value);
  if (!type || !address) return undefined;
  const namespace = new Namespace(address, workingFolder);
  const claims = keyClaims(type, value, namespace);
  return claims.length > 0 ? JSON.stringify([type.managesSameAs ?? name, namespace.root, claims]) : undefined;
}

/** Nothing where there is no path, or no link in it. */
async function plainPath(
  type: ResourceType,
  { args, machine }: ResourceContext<Arguments<Fields>>,
): Promise<{ path: string; links: readonly string[] } | undefined> {
  if (typeof args.path !== "string") return undefined;
  const plain = await machine.resolver.plain(args.path, type.followsLink ?? false);
  return plain.links.length > 0 ? plain : undefined;
}

/** The resource's claims and value with the links in its `path` resolved. `value` holds the context's arguments. */
export async function withoutLinks(
  type: ResourceType,
  context: ResourceContext<Arguments<Fields>>,
  value: Value,
): Promise<Pick<Preview, "aliases" | "resolved">> {
  const { namespace } = context.machine;
  const plain = await plainPath(type, context);
  if (!plain) return {};
  const { claims, keeps, excludes } = completed(
    type.footprint({ ...context.args, path: plain.path }, namespace),
    value,
  );
  return {
    aliases: { claims, keeps, excludes, through: plain.links.map((link) => namespace.pathClaim(link)) },
    resolved: withAttributes(value, { path: plain.path }),
  };
}
