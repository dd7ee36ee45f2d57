import { Failure } from "../../platform/failure.ts";

const VERSION = 1;

/** What cairn has done to one thing. Whatever it did not create was adopted, and outlives a destroy. */
export interface History {
  created?: boolean;
  /** The SHA-256 of what it last wrote there. Anything else is backed up before it is lost. */
  written?: string;
  /** What it last wrote there is a secret, so it has no digest and gets no backup. */
  secret?: boolean;
  /** How many folders above it were made for its sake. */
  parents?: number;
}

/** An object's private data. The engine's keys in it are carried along. */
export interface PrivateData extends History {
  /** From /etc/machine-id, which tells apart two machines that answer to one name. */
  machine_id?: string;
  /** What a folder generated, or the file around a line, by path. */
  entries?: Record<string, History>;
  /** The file that an authorized key was last put in, if that follows from its user's home. */
  home_file?: string;
  /** A service ran, or a file system was mounted, before cairn first saw it. */
  adopted?: boolean;
  /** A service was enabled by cairn. */
  enabled?: boolean;
  /** A service was masked by cairn. */
  masked?: boolean;
  /** A file system was mounted by cairn. */
  mounted?: boolean;
  /** The value that a setting of the kernel had before cairn changed it. */
  previous?: string;
  /** The packages that cairn installed, and those that it put on hold. */
  installed?: string[];
  held?: string[];
  /** The group of a user's own name came with the user. */
  own_group?: boolean;
  /** A slow, salted hash of the write-only value that was last put on the machine. */
  secret_hash?: string;
  /** The lines that a `host_line` took the place of, in Latin-1, each with its distance from that line. */
  replaced?: (readonly [number, string])[];
  /** The file's last line had no line end until cairn added lines after it. */
  ended_line?: boolean;
  /** The `extra_groups` that a user was not in before. */
  joined?: string[];
  /** The day on which an account was to expire before cairn locked it. */
  expiry?: string;
  /** The package file that was installed last, and the version in it. */
  package?: { digest: string; version: string };
}

/** What cairn knows of a thing that one object made or adopted, and that another has adopted since. */
export function inherit(own: PrivateData, predecessor: PrivateData): PrivateData {
  const merged = (later: History = {}, earlier: History = {}): History => ({
    created: later.created || earlier.created,
    written: later.written ?? earlier.written,
    secret: later.secret ?? (later.written === undefined ? earlier.secret : undefined),
    parents: later.parents ?? earlier.parents,
  });
  const paths = Object.keys({ ...predecessor.entries, ...own.entries });
  const entries = paths.map((path) => [path, merged(own.entries?.[path], predecessor.entries?.[path])] as const);
  return {
    ...own,
    ...merged(own, predecessor),
    entries: entries.length > 0 ? Object.fromEntries(entries) : undefined,
    adopted: predecessor.adopted,
    enabled: own.enabled ?? predecessor.enabled,
    replaced: predecessor.created ? undefined : (predecessor.replaced ?? own.replaced),
    ended_line: own.ended_line ?? predecessor.ended_line,
    joined: own.joined ?? predecessor.joined,
    expiry: own.expiry ?? predecessor.expiry,
    masked: own.masked ?? predecessor.masked,
    mounted: own.mounted ?? predecessor.mounted,
    previous: predecessor.previous ?? own.previous,
    installed: own.installed ?? predecessor.installed,
    held: own.held ?? predecessor.held,
    own_group: own.own_group ?? predecessor.own_group,
  };
}

export function readPrivateData(encoded: string | undefined): PrivateData {
  const parsed = parsePrivateData(encoded);
  if (typeof parsed !== "object" || parsed === null) {
    throw new Failure("Damaged state", "The object's private data is not a JSON object. Restore the state's backup.");
  }
  if ("version" in parsed && parsed.version !== VERSION) {
    throw new Failure("State from a newer cairn", "Upgrade cairn to manage this object.");
  }
  return parsed as PrivateData;
}

/** Nothing if it is not JSON. */
export function parsePrivateData(encoded: string | undefined): unknown {
  try {
    return encoded ? JSON.parse(Buffer.from(encoded, "base64").toString()) : {};
  } catch {
    return undefined;
  }
}

export function writePrivateData(privateData: PrivateData): string {
  return Buffer.from(JSON.stringify({ version: VERSION, ...privateData })).toString("base64");
}
