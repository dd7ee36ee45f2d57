// The files that go to a worker. Each keeps its absolute path under the worker's folder, so all relative paths hold.
import { chmodSync, lstatSync, readdirSync, readFileSync, realpathSync, rmSync, type Stats } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { Readable } from "node:stream";
import { decode, encode } from "@msgpack/msgpack";
import { isInside } from "../install/files.ts";
import { Destination } from "../install/unpack.ts";
import type { LeftBehind } from "../lang/functions/context.ts";
import { attempt, realPath, statusOf } from "../stack/files.ts";

type Entry =
  | { readonly path: string; readonly mode: number; readonly content: Uint8Array }
  | { readonly path: string; readonly target: string }
  | { readonly path: string };

/** An archive is held in memory. */
const MOST_BYTES = 256 * 2 ** 20;

const STATE_FILE = /\.tfstate(\.|$)/;

/** git's own files, states and `.terraform` go nowhere. `dataDirectory` is what stands for the last. */
export function staysBehind(path: string, dataDirectory: string): boolean {
  const name = basename(path);
  return name === ".git" || name === ".terraform" || STATE_FILE.test(name) || path.endsWith(join("/", dataDirectory));
}

/** Real paths. All that is at or below one that was `sent` is in the archive, down to one that was `skipped`. */
export interface Coverage {
  readonly sent: readonly string[];
  readonly skipped: readonly { readonly path: string; readonly isFolder: boolean }[];
}

/** For the copy under `root`. What lies outside that is the worker's own. */
export function leftBehindIn(root: string, coverage: Coverage, dataDirectory: string): LeftBehind {
  const [sent, skipped] = [new Set(coverage.sent), new Set(coverage.skipped.map(({ path }) => path))];
  // Every `**` would reach into git's folder and the data folder, and nobody means it to.
  const meant = coverage.skipped.filter(({ path, isFolder }) => !isFolder || !staysBehind(path, dataDirectory));
  const lacks = (path: string): boolean =>
    !sent.has(path) && (skipped.has(path) || path === "/" || lacks(dirname(path)));
  return (given, wanted) => {
    const here = realPath(root, given);
    if (!isInside(root, here)) return false;
    const path = join("/", relative(root, here));
    if (lacks(path)) return true;
    if (!wanted) return false;
    const folder = join(path, "/");
    return meant.some((each) => each.path.startsWith(folder) && wanted(each.path.slice(folder.length), each.isFolder));
  };
}

/** Its methods throw if a file cannot be read, or past the limit. */
export class Archive {
  readonly #entries = new Map<string, Entry>();
  readonly #sent = new Set<string>();
  readonly #skipped = new Set<string>();
  #bytes = 0;

  constructor(private readonly leavesOut: (path: string, status: Stats) => boolean) {}

  get isEmpty(): boolean {
    return ![...this.#entries.values()].some((entry) => "content" in entry);
  }

  get coverage(): Coverage {
    const skipped = [...this.#skipped].filter((path) => !this.#entries.has(path));
    return {
      sent: [...this.#sent],
      skipped: skipped.map((path) => ({ path, isFolder: !!statusOf(path)?.isDirectory() })),
    };
  }

  /** The path itself goes in whatever `leavesOut` says, with the links on the way to it and all that they lead to. */
  add(given: string): void {
    this.#sent.add(realPath("/", given));
    const folder = dirname(given);
    const real = attempt(() => realpathSync(folder));
    if (real === undefined) return;
    for (let step = folder; step !== dirname(step) && real !== folder; step = dirname(step))
      if (lstatSync(step).isSymbolicLink()) this.#link(join(realpathSync(dirname(step)), basename(step)));
    const path = join(real, basename(given));
    const status = lstatSync(path, { throwIfNoEntry: false });
    if (status) this.#visit(path, status);
  }

  #visit(path: string, status: Stats): void {
    if (this.#entries.has(path) && !status.isSymbolicLink()) return;
    if (status.isSymbolicLink()) {
      const target = this.#link(path);
      if (!target) return;
      this.#sent.add(target);
      this.#visit(target, lstatSync(target));
    } else if (status.isDirectory()) {
      this.#entries.set(path, { path });
      for (const name of readdirSync(path)) {
        const inner = join(path, name);
        const its = lstatSync(inner, { throwIfNoEntry: false });
        if (its && this.leavesOut(inner, its)) this.#skipped.add(inner);
        else if (its) this.#visit(inner, its);
      }
    } else if (status.isFile()) {
      this.#bytes += status.size;
      if (this.#bytes > MOST_BYTES) throw new Error(`They pass the limit of ${MOST_BYTES / 2 ** 20} MB at ${path}`);
      this.#entries.set(path, { path, mode: status.mode & 0o777, content: readFileSync(path) });
    }
  }

  /** Gives where it leads, if anywhere. */
  #link(path: string): string | undefined {
    const target = attempt(() => realpathSync(path));
    if (target) this.#entries.set(path, { path, target: relative(dirname(path), target) || "." });
    return target;
  }

  /** Paths in it count from `root`. */
  pack(root = "/"): Uint8Array {
    return encode(Array.from(this.#entries.values(), (entry) => ({ ...entry, path: relative(root, entry.path) })));
  }
}

/** Nothing is written outside `root`. A file that is there already, with the same content, is left alone. Gives the others. */
export async function unpackInto(root: string, archive: Uint8Array): Promise<string[]> {
  const written: string[] = [];
  const destination = new Destination(root, new AbortController().signal);
  for (const entry of decode(archive) as Entry[]) {
    const path = join(root, entry.path);
    if ("target" in entry) {
      if (!lstatSync(path, { throwIfNoEntry: false })) destination.link(entry.path, entry.target);
    } else if (!("content" in entry)) destination.folder(entry.path);
    else {
      const present = attempt(() => readFileSync(path));
      if (present?.equals(entry.content)) continue;
      // It may be read-only.
      if (present) rmSync(path);
      await destination.file(entry.path, entry.mode, Readable.from([Buffer.from(entry.content)]));
      chmodSync(path, entry.mode);
      written.push(path);
    }
  }
  destination.finish();
  return written;
}

/** The rules of a `.terraformignore`, which are those of a `.gitignore`. Paths count from its folder. */
export function ignoreRules(text: string): (path: string, isFolder: boolean) => boolean {
  const lines = text
    .replace(/^\uFEFF/, "")
    .split("\n")
    .map((line) => line.trim());
  const rules = lines
    .filter((line) => line !== "" && !line.startsWith("#"))
    .map((line) => {
      const pattern = line.replace(/^!|\/$/g, "");
      const source = pattern
        .replace(/^\//, "")
        .replace(/\*\*\/|\*\*|\\.|\[[^\]]+\]|[^\w/]/gu, (part) => WILDCARDS[part] ?? asRegExp(part));
      const start = pattern.includes("/") ? "^" : "(^|/)";
      return { keeps: line.startsWith("!"), onlyFolders: line.endsWith("/"), test: new RegExp(`${start}${source}$`) };
    });
  return (path, isFolder) =>
    rules.findLast((rule) => (isFolder || !rule.onlyFolders) && rule.test.test(path))?.keeps === false;
}

const WILDCARDS: Readonly<Record<string, string>> = { "**/": "(.*/)?", "**": ".+", "*": "[^/]*", "?": "[^/]" };

function asRegExp(part: string): string {
  if (/^\[.+\]$/.test(part)) return part.replace(/^\[!/, "[^");
  return part.replace(/^\\(?=.)/, "").replace(/[$()*+.?[\\\]^{|}]/, "\\$&");
}
