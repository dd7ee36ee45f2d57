// One file for each plugin: a CRC, then an `Entry`. It is only ever a shortcut, so no failure is an error.
import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { crc32 } from "node:zlib";
import { sha256 } from "../../platform/files/digest.ts";
import type { BlockSchema } from "../../schema/schema.ts";
import { bytes, integer, Message, text } from "./protocol/protobuf.ts";
import type { EncodedSchema } from "./schema.ts";

const FORMAT_VERSION = 3;
const CRC_BYTES = 4;

/** Entries of binaries that are long gone would otherwise pile up. */
const KEPT_MS = 30 * 24 * 60 * 60 * 1000;

/** Such as `ARM_FIVEPOINTZERO_BETA`, which gives the provider for Azure other types and arguments. */
const FEATURE_SWITCH = /(^|_)(ALPHA|BETA|PREVIEW|EXPERIMENT(AL|S)?|FEATURES?)(_|$)/;

const Entry = new Message({
  key: text(2),
  protocol: integer(3),
  schemas: bytes(4),
  identities: bytes(5),
  /** A digest of the names that were set, if the entry holds only for those. */
  variables: text(6),
});

export interface CachedPlugin {
  readonly executable: string;
  /** Of its package, where this run has checked that against the lock file. */
  readonly checksum?: string;
  /** The plugin cache, which pipelines keep between jobs. */
  readonly pluginCache?: string;
}

/** Providers make a required argument optional while the environment variable that gives its default is set. */
export function hasRequiredArgument({ attributes, blocks }: BlockSchema): boolean {
  return (
    [...attributes.values()].some(({ required }) => required) ||
    [...blocks.values()].some(({ block }) => hasRequiredArgument(block))
  );
}

/** Any write changes the status time, even one that restores the size and the modification time. */
function identityOf(executable: string): string {
  const { dev, ino, size, mtimeNs, ctimeNs } = statSync(executable, { bigint: true });
  return [dev, ino, size, mtimeNs, ctimeNs].join(":");
}

/** The lock file vouches for a provider but not for its schema, so one that another user could write is passed over. */
function isOurs(path: string): boolean {
  const [{ uid, mode }, user] = [statSync(path), process.getuid?.()];
  return user === undefined || ((uid === user || uid === 0) && (mode & 0o022) === 0);
}

export class SchemaCache {
  readonly #executable: string;
  readonly #identity: string;
  /** An entry holds it too, so one that is under the wrong name is not used. */
  readonly #key: string;
  readonly #name: string;
  readonly #variables: string;
  /** In the order in which they are searched. */
  readonly #folders: readonly string[];

  /** Throws when there is no such executable. */
  constructor(
    cacheDirectory: string,
    { executable, checksum, pluginCache }: CachedPlugin,
    environment: NodeJS.ProcessEnv,
  ) {
    this.#executable = executable;
    this.#identity = identityOf(executable);
    // Only names are kept, since a value may be a secret.
    const set = Object.keys(environment)
      .filter((name) => environment[name])
      .sort();
    const switches = set.filter((name) => FEATURE_SWITCH.test(name) && !/^(false|0)$/i.test(environment[name]!));
    this.#variables = sha256(set.join("="));
    this.#key = [FORMAT_VERSION, basename(executable), checksum ?? this.#identity, ...switches].join(" ");
    this.#name = sha256(this.#key).slice(0, 32);
    const shared = checksum && pluginCache ? [join(pluginCache, ".cairn-schemas")] : [];
    this.#folders = [...shared, join(cacheDirectory, "schemas")];
  }

  read(): EncodedSchema | undefined {
    for (const [at, folder] of this.#folders.entries()) {
      const found = this.#readFrom(folder);
      if (!found) continue;
      for (const lacking of this.#folders.slice(0, at)) this.#writeTo(lacking, found.schema, found.variables);
      return found.schema;
    }
    return undefined;
  }

  /** One that `followsEnvironment` is read back only where the same variables are set. */
  write(schema: EncodedSchema, followsEnvironment = false): void {
    for (const folder of this.#folders) this.#writeTo(folder, schema, followsEnvironment ? this.#variables : undefined);
  }

  #readFrom(folder: string): { schema: EncodedSchema; variables?: string } | undefined {
    try {
      const path = join(folder, this.#name);
      if (!isOurs(path)) return undefined;
      const file = readFileSync(path);
      const content = file.subarray(CRC_BYTES);
      if (file.readUInt32BE() !== crc32(content)) return undefined;
      const { key, protocol, schemas, identities, variables } = Entry.decode(content);
      if (key !== this.#key || (protocol !== 5 && protocol !== 6)) return undefined;
      if (variables && variables !== this.#variables) return undefined;
      return schemas && identities && { schema: { protocol, schemas, identities }, variables };
    } catch {
      return undefined;
    }
  }

  /** A reader sees the old file or the new one, so runs may share the cache. */
  #writeTo(folder: string, schema: EncodedSchema, variables: string | undefined): void {
    const path = join(folder, this.#name);
    const draft = `${path}.${randomUUID()}`;
    try {
      if (identityOf(this.#executable) !== this.#identity) return;
      mkdirSync(folder, { recursive: true });
      const content = Entry.encode({ key: this.#key, ...schema, variables });
      const crc = Buffer.alloc(CRC_BYTES);
      crc.writeUInt32BE(crc32(content));
      try {
        writeFileSync(draft, Buffer.concat([crc, content]), { mode: 0o644 });
        renameSync(draft, path);
      } finally {
        rmSync(draft, { force: true });
      }
      prune(folder);
    } catch {
      // The folder may be read-only or the disk full. The next run asks the provider again.
    }
  }
}

function prune(folder: string): void {
  for (const name of readdirSync(folder)) {
    const path = join(folder, name);
    if (/^[\da-f]{32}/.test(name) && statSync(path).mtimeMs < Date.now() - KEPT_MS) rmSync(path, { force: true });
  }
}
