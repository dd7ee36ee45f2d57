// Notices drift in a value that state must not hold.
import { randomBytes, scrypt } from "node:crypto";
import { getOrAdd } from "../../values/maps.ts";
import type { System } from "../system/system.ts";
import type { ResourceContext } from "./resource-type.ts";

/** One of the settings that OWASP gives for storing passwords. A guess takes 16 MB and a good part of a second. */
const COST = { N: 2 ** 14, r: 8, p: 5 };

/** By the local system, of which a run has one: a fleet that shares a secret pays for its hash once. */
const hashes = new WeakMap<System, Map<string, Promise<string>>>();

/** Gives `SALT:HASH`, with a new salt unless it is given one. */
function slowHash({ machine }: ResourceContext, digest: string, salt?: string): Promise<string> {
  const known = getOrAdd(hashes, machine.local, () => new Map());
  return getOrAdd(known, `${salt}:${digest}`, () => {
    const used = salt ?? randomBytes(16).toString("base64");
    return new Promise((resolve, reject) => {
      scrypt(digest, used, 16, COST, (error, hash) =>
        error ? reject(error) : resolve(`${used}:${hash.toString("base64")}`),
      );
    });
  });
}

/** Records that the machine holds the secret with this SHA-256. */
export async function rememberSecret(context: ResourceContext, digest: string): Promise<void> {
  context.privateData.secret_hash = await slowHash(context, digest);
}

/** Whether this is the SHA-256 of the secret that was last recorded. */
export async function isRemembered(context: ResourceContext, digest: string): Promise<boolean> {
  const stored = context.privateData.secret_hash;
  return stored !== undefined && stored === (await slowHash(context, digest, stored.split(":")[0]));
}
