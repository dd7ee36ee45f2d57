// The known_hosts format, as sshd(8) describes it.
import { createHash, createHmac } from "node:crypto";

export interface PublicKey {
  readonly type: string;
  /** In base64. */
  readonly blob: string;
}

export interface TrustedKeys {
  readonly keys: readonly PublicKey[];
  readonly revoked: readonly PublicKey[];
}

/** Reads `TYPE BASE64 [comment]`. The encoded key starts with its own type, which tells a key from other text. */
export function parsePublicKey(text: string): PublicKey | undefined {
  const [, type, blob] = /^\s*(\S+)[ \t]+([A-Za-z0-9+/]+={0,2})(?:\s|$)/.exec(text) ?? [];
  return type !== undefined && blob !== undefined && typeOfKey(blob) === type ? { type, blob } : undefined;
}

function typeOfKey(blob: string): string | undefined {
  const bytes = Buffer.from(blob, "base64");
  const end = bytes.length > 4 ? 4 + bytes.readUInt32BE() : Infinity;
  return end < bytes.length ? bytes.toString("latin1", 4, end) : undefined;
}

/** As `ssh-keygen -l` prints it. */
export function fingerprintOf(blob: string): string {
  return `SHA256:${createHash("sha256").update(blob, "base64").digest("base64").replace(/=+$/, "")}`;
}

export function knownHostsName(host: string, port: number): string {
  return port === 22 ? host.toLowerCase() : `[${host.toLowerCase()}]:${port}`;
}

export function trustedKeys(text: string, name: string): TrustedKeys {
  const trusted = { keys: [] as PublicKey[], revoked: [] as PublicKey[] };
  for (const line of text.split("\n")) {
    const [, marker, hosts = "", rest = ""] = /^\s*(?:(@\S+)\s+)?([^\s#]\S*)\s+(.*)/.exec(line) ?? [];
    const key = matchesHost(hosts, name) ? parsePublicKey(rest) : undefined;
    if (key && marker === undefined) trusted.keys.push(key);
    if (key && marker === "@revoked") trusted.revoked.push(key);
  }
  return trusted;
}

/** A file that says the same of every name. A key that is given for a machine may also be that of its authority. */
export function knownHostsText({ keys, revoked }: TrustedKeys): string {
  const lines = (marker: string, list: readonly PublicKey[]): string[] =>
    list.map(({ type, blob }) => `${marker}* ${type} ${blob}\n`);
  return [...lines("", keys), ...lines("@cert-authority ", keys), ...lines("@revoked ", revoked)].join("");
}

/** Of a file from `knownHostsText`, only the keys themselves. */
export const withoutAuthorities = (text: string): string => text.replace(/^@cert-authority \* .*\n/gm, "");

/** `hashed` is `|1|SALT|HASH`. */
export function isHashOf(hashed: string, name: string): boolean {
  const [, , salt = "", hash] = hashed.split("|");
  return createHmac("sha1", Buffer.from(salt, "base64")).update(name).digest("base64") === hash;
}

function matchesHost(hosts: string, name: string): boolean {
  if (hosts.startsWith("|1|")) return isHashOf(hosts, name);
  const matching = hosts.split(",").filter((pattern) => wildcard(pattern.replace(/^!/, "")).test(name));
  return matching.length > 0 && !matching.some((pattern) => pattern.startsWith("!"));
}

function wildcard(pattern: string): RegExp {
  const source = pattern.replace(/\*+|\W/g, (part) => (part[0] === "*" ? ".*" : part === "?" ? "." : `\\${part}`));
  return new RegExp(`^${source}$`, "i");
}
