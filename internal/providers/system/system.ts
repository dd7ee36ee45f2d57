import type { Readable } from "node:stream";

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
  /** Where a link points. */
  readonly target?: string;
}

/** Bytes to write, or the file that holds them on the machine where cairn runs. */
export type Content = Buffer | { readonly file: string };

export interface Command {
  /** The program and its arguments. No shell reads them. */
  readonly argv: readonly string[];
  readonly cwd?: string;
  /** Added to the environment that the system gives. */
  readonly environment?: Readonly<Record<string, string>>;
  /**
   * `answer` keeps all of standard output, apart from errors. The others merge the two and keep the end: `log`
   * returns when the program exits and lets daemons live on, and `stream` waits until nothing can write any more.
   */
  readonly output: "answer" | "log" | "stream";
  readonly onLine?: (line: string) => void;
  readonly seconds?: number;
  readonly signal?: AbortSignal;
}

export interface Finished {
  readonly status: number;
  readonly output: string;
  /** Empty where it is merged into the output. */
  readonly errors: string;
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

  /** Gives a file of any size to `consume`. */
  download(path: string, consume: (bytes: Readable) => Promise<void>): Promise<void>;
  /** Makes a new file, which nobody can open until it is whole, on disk, and has its owner. */
  create(path: string, content: Content, access: Access): Promise<void>;
  makeFolder(path: string, access: Access): Promise<void>;
  makeLink(path: string, target: string): Promise<void>;
  setAccess(path: string, access: Access): Promise<void>;
  rename(from: string, to: string): Promise<void>;
  /** Removes one file, link or empty folder, if it is there. */
  remove(path: string): Promise<void>;

  /** At a timeout or a signal it ends the command's whole process group, and then rejects. */
  run(command: Command): Promise<Finished>;
  close(): Promise<void>;
}
