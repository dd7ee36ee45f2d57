import { dirname, join, resolve } from "node:path/posix";
import type { Claim, Need } from "../providers/capabilities.ts";
import type { AttributeSchema } from "../schema/schema.ts";
import { STRING } from "../values/type.ts";
import { attributeOf, type Value } from "../values/value.ts";

/** Where an object is, as every resource records it. */
export interface Address {
  readonly machine: string;
  readonly root: string | null;
  readonly login_folder: string | null;
}

export const ADDRESS_ATTRIBUTES: Readonly<Record<keyof Address, AttributeSchema>> = {
  machine: { type: STRING, computed: true, description: "The machine that it is on." },
  root: { type: STRING, computed: true, description: "The provider's `root`, if it has one." },
  login_folder: { type: STRING, computed: true, description: "Over SSH, the folder that relative paths start from." },
};

/** Nothing while the machine is unknown. */
export function addressOf(value: Value): Address | undefined {
  const [machine, root, folder] = Object.keys(ADDRESS_ATTRIBUTES).map((name) => {
    const attribute = attributeOf(value, name);
    return attribute?.kind === "string" ? attribute.value : null;
  });
  return machine ? { machine, root: root ?? null, login_folder: folder ?? null } : undefined;
}

const PROGRAM_FOLDERS = ["/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"];

/** One machine under one root. It makes the claims and needs of resources from arguments, without asking the machine. */
export class Namespace {
  /** Where commands run. */
  readonly folder: string;
  /** The absolute path of the provider's `root`. */
  readonly root: string | undefined;

  constructor(
    readonly address: Address,
    workingFolder: string,
  ) {
    this.folder = address.login_folder ?? workingFolder;
    this.root = address.root === null ? undefined : resolve(this.folder, address.root);
  }

  get name(): string {
    const { machine, root } = this.address;
    return root === null ? machine : `${machine} under ${root}`;
  }

  /** An argument's path as the machine's own programs would write it, with links not followed. */
  full(path: string): string {
    return this.root === undefined ? resolve(this.folder, path) : resolve(this.root, `.${resolve("/", path)}`);
  }

  /** Takes a full path. */
  pathClaim(full: string): Claim {
    return `the path ${full} on ${this.address.machine}`;
  }

  mountClaim(full: string): Claim {
    return `the mount at ${full} on ${this.address.machine}`;
  }

  /** Keeps a path from a purge, but not the rest of what is in it. */
  keepClaim(full: string): Claim {
    return `the way through ${full} on ${this.address.machine}`;
  }

  /** Says that a link at the path is followed, so that what it leads to is managed. */
  contentsClaim(full: string): Claim {
    return `the contents of ${full} on ${this.address.machine}`;
  }

  /** Kept by those that edit a part of a file, and excluded by one that writes all of it. */
  textClaim(full: string): Claim {
    return `the text of ${full} on ${this.address.machine}`;
  }

  /** Kept by a file with write-only content. */
  secretClaim(full: string): Claim {
    return `the secret in ${full} on ${this.address.machine}`;
  }

  /** The reverse of `keepClaim`: the full paths in those of the claims that it made. */
  keptPathsIn(claims: Iterable<Claim>): string[] {
    const [start = "", end = ""] = this.keepClaim("\0").split("\0");
    const own = [...claims].filter((claim) => claim.startsWith(start) && claim.endsWith(end));
    return own.map((claim) => claim.slice(start.length, -end.length));
  }

  claim(kind: string, name: string): Claim {
    return `the ${kind} ${name} on ${this.name}`;
  }

  /** Keeps a path and every folder above it from a purge. */
  keepClaimsTo(path: string | undefined): Claim[] {
    return path === undefined ? [] : pathAndParents(this.full(path)).map((full) => this.keepClaim(full));
  }

  /** Waits for the path itself or else the nearest managed folder above it, which may generate it. */
  needsPath(path: string | undefined, reason: string): Need | undefined {
    return path === undefined ? undefined : { anyOf: this.#claimsUpFrom(path), reason };
  }

  needsParent(path: string | undefined): Need | undefined {
    if (path === undefined) return undefined;
    return { anyOf: this.#claimsUpFrom(path).slice(1), reason: "its parent folder" };
  }

  /** Waits for the first of these very paths that is managed. */
  needsOneOf(paths: readonly string[], reason: string): Need {
    return { anyOf: this.#pathClaims(paths.map((path) => this.full(path))), reason };
  }

  needsUser(name: string | undefined, reason: string): Need | undefined {
    return name === undefined ? undefined : { anyOf: [this.claim(/^\d+$/.test(name) ? "uid" : "user", name)], reason };
  }

  /** A user comes with a group of the same name. */
  needsGroup(name: string | undefined): Need | undefined {
    if (name === undefined) return undefined;
    const kinds = /^\d+$/.test(name) ? ["gid"] : ["group", "user"];
    return { anyOf: kinds.map((kind) => this.claim(kind, name)), reason: "its group" };
  }

  /** Commands run outside the root, while a cron job runs inside it, so the program is looked for in both. */
  needsProgram(program: string | undefined, cwd?: string): Need | undefined {
    if (!program) return undefined;
    const paths = program.includes("/") ? [program] : PROGRAM_FOLDERS.map((folder) => join(folder, program));
    const start = cwd === undefined ? this.folder : this.full(cwd);
    const fulls = paths.flatMap((path) => [resolve(start, path), ...(path.startsWith("/") ? [this.full(path)] : [])]);
    return { anyOf: this.#pathClaims([...new Set(fulls)]), reason: "its program" };
  }

  /** A mount hides what was there before, so a folder comes after the mount at its own path. */
  #claimsUpFrom(path: string): Claim[] {
    return pathAndParents(this.full(path)).flatMap((full) => [this.pathClaim(full), this.mountClaim(full)]);
  }

  #pathClaims(fulls: readonly string[]): Claim[] {
    return fulls.map((full) => this.pathClaim(full));
  }
}

/** An absolute path and the folders above it, nearest first. */
export function pathAndParents(full: string): string[] {
  const paths = [full];
  for (let path = full; path !== "/";) paths.push((path = dirname(path)));
  return paths;
}
