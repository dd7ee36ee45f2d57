import type { Readable } from "node:stream";
import { Failure } from "../../platform/failure.ts";
import type { Content } from "../../platform/processes/script.ts";
import type { Command, Finished } from "../../platform/processes/supervise.ts";

export const SETUID = 0o4000;
export const SETGID = 0o2000;

export interface Access {
  readonly mode: number;
  /** An absent id stays as it is, or as the system assigns it. */
  readonly uid?: number;
  readonly gid?: number;
}

/** What is at a path. A link is never followed. */
export interface Entry extends Required<Access> {
  readonly kind: "file" | "folder" | "link" | "special file";
  readonly size: number;
  /** How many hard links it has. */
  readonly links: number;
  /** Its device and inode, which its hard links share. */
  readonly inode: string;
  /** Where a link points. */
  readonly target?: string;
}

/** One machine. Paths are absolute. Whatever goes wrong rejects with a `Failure`, except a command's own status. */
export interface System {
  /** Where relative paths start and commands run. */
  readonly folder: string;
  readonly uid: number;

  // Reads that are asked for together cost one round trip.
  stat(path: string): Promise<Entry | undefined>;
  /** A file's SHA-256, in hexadecimal. */
  digest(path: string): Promise<string>;
  /** For small files. */
  read(path: string): Promise<Buffer>;
  /** What is directly inside a folder, by name. A name that is not UTF-8 is there too, as `decodeNames` gives it. */
  list(path: string): Promise<ReadonlyMap<string, Entry>>;
  hasAcl(path: string): Promise<boolean>;

  /** Gives a file of any size to `consume`. */
  download(path: string, consume: (bytes: Readable) => Promise<void>): Promise<void>;
  /**
   * Makes a new file, which nobody else can open until it is whole and has its owner. Without a mode it gets 0644, or
   * what its folder's default ACL says. With `like`, it has that file's ACL, extended attributes and flags instead.
   */
  create(path: string, content: Content, access: Partial<Access>, like?: string): Promise<void>;
  /**
   * Gives a file the content of `staged`, which was created like it, and keeps its inode. What lies beyond the old end
   * is written first, so that a full disk shows while the old content is still whole.
   */
  overwrite(path: string, staged: string): Promise<void>;
  /** Without a mode it gets 0755, or what a default ACL says, and it keeps the setgid bit that its parent hands on. */
  makeFolder(path: string, access: Partial<Access>, keepsSetgid?: boolean): Promise<void>;
  makeLink(path: string, target: string): Promise<void>;
  /** A file keeps its capabilities. */
  setAccess(path: string, access: Access): Promise<void>;
  rename(from: string, to: string): Promise<void>;
  /** Removes one file, link or empty folder, if it is there. */
  remove(path: string): Promise<void>;

  /** At a timeout or a signal it ends the command's whole process group, and then rejects. */
  run(command: Command): Promise<Finished>;

  /** Hangs up at once. As after a connection that broke, the next use logs in again. */
  disconnect(): void;
  /** Rejects unless a new login succeeds. */
  checkLogin(): Promise<void>;
  close(): Promise<void>;
}

/**
 * Node has no call for the flags that chattr(1) sets, so local and remote writes share this script.
 * Gives the file $2 the flags of $1, and takes away those that only its folder gave it. $2 must still be empty, or
 * btrfs ignores `C`. Immutable and append-only are left out, since they forbid the rewrite itself. A machine without
 * lsattr, or a file system without a flag, has none to lose.
 */
export const COPY_FLAGS = `copy_flags() (
  both=$(lsattr -d "$1" "$2" 2>/dev/null) || exit 0
  old=\${both%% *} new=\${both#*" $1"?}
  for flag in m x c C s u S d A j t; do
    case $old/\${new%% *} in
      *$flag*/*$flag*) continue ;;
      *$flag*/*) change=+$flag ;;
      *$flag*) change=-$flag ;;
      *) continue ;;
    esac
    said=$(LC_ALL=C chattr "$change" "$2" 2>&1) || case $said in
      *"Operation not supported"*) ;;
      *) said=\${said%% while *}; echo "\${said#chattr: } (chattr $change)" >&2; exit 1 ;;
    esac
  done
)`;

export function attributeFailure(path: string, name: string, cause: string): Failure {
  const what = name === "security.capability" ? "capabilities" : `extended attribute ${name}`;
  return new Failure(`Cannot keep the ${what} of ${path}`, `The system says: ${cause}.`);
}

/** A failure that an earlier resource may yet put right. A plan only notes it, and an apply fails on it. */
export class NotReady extends Failure {}
