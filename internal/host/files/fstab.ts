// The lines of fstab(5), and what their options mean for a mounted file system.
import { normalize } from "node:path/posix";
import { unescaped } from "./mounts.ts";

export interface FstabEntry {
  readonly device: string;
  readonly path: string;
  readonly type: string;
  readonly options: readonly string[];
  readonly dump: number;
  readonly pass: number;
}

const escaped = (field: string): string =>
  field.replace(/[ \t\\]|^#/g, (character) => `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`);

export const mountPoint = (path: string): string => normalize(path).replace(/(?<=.)\/$/, "");

export function formatEntry({ device, path, type, options, dump, pass }: FstabEntry): string {
  return [device, mountPoint(path), type, options.join(","), String(dump), String(pass)].map(escaped).join(" ");
}

/** Nothing for a comment or an empty line. */
export function parseEntry(line: string): FstabEntry | undefined {
  if (line.startsWith("#")) return undefined;
  const [device = "", path, type = "auto", options = "defaults", dump = "0", pass = "0"] = line
    .split(/[ \t]+/)
    .map(unescaped);
  if (path === undefined) return undefined;
  return { device, path: mountPoint(path), type, options: options.split(","), dump: Number(dump), pass: Number(pass) };
}

export const isBind = ({ options }: FstabEntry): boolean => options.includes("bind") || options.includes("rbind");

/** These say when and by whom it is mounted, and never reach the kernel. */
const FOR_USER_SPACE = /^(defaults|auto|noauto|nofail|_netdev|nouser|loop|r?bind|(x-|X-|comment=).*)$/;

export const kernelOptions = ({ options }: FstabEntry): string[] =>
  options.filter((option) => !FOR_USER_SPACE.test(option));

const READ_ONLY_TYPES = ["iso9660", "squashfs", "erofs", "udf", "cramfs"];
const OPPOSITES = { ro: "rw", nosuid: "suid", nodev: "dev", noexec: "exec", noatime: "atime" };

/**
 * The first option that does not hold for a mount with these flags. Only the options of every file system are compared:
 * the kernel shows the others in words of its own, such as `size=1024k` for `size=1m`.
 */
export function unmetOption(entry: FstabEntry, flags: readonly string[]): string | undefined {
  const isWritable = !isBind(entry) && !READ_ONLY_TYPES.includes(entry.type);
  const options = isWritable ? ["rw", ...entry.options] : entry.options;
  for (const [flag, opposite] of Object.entries(OPPOSITES)) {
    const last = options.findLast((option) => option === flag || option === opposite);
    if (last !== undefined && (last === flag) !== flags.includes(flag)) return last;
  }
  return undefined;
}
