// Edits some lines of a shared file, and leaves every other byte of the file as it is.
import { Failure } from "../../platform/failure.ts";
import { sha256 } from "../../platform/files/digest.ts";
import type { Machine } from "../machine.ts";
import type { ResourceContext, Step } from "../resource/resource-type.ts";
import type { Access } from "../system/system.ts";
import { bodyOf } from "./contents.ts";
import { withParents } from "./parents.ts";
import type { Located } from "./path-resolver.ts";
import { fileSteps, inTheWay } from "./sync-file.ts";

const LARGEST_FILE = 64 * 2 ** 20;

export interface LineChanges {
  readonly removed: readonly string[];
  /** They go where the first removed line was, or else at the end. */
  readonly added: readonly string[];
}

/** What is to become of a file's lines. */
export type LineEdit = (lines: readonly string[]) => LineChanges;

export interface LineFile {
  locate(): Promise<Located>;
  /** Whether a line is this resource's, whatever else it says. */
  owns(line: string): boolean;
  /** For a file that has to be created. */
  readonly access: Partial<Access>;
  /** Runs before a file is created. */
  prepare?(): Promise<void>;
}

interface Lines extends Located {
  readonly bytes: Buffer;
  /** In Latin-1, which keeps any byte, each with its line ending. */
  readonly all: readonly string[];
  /** The same lines as trimmed text. */
  readonly texts: readonly string[];
}

const decoded = (line: string): string => Buffer.from(line, "latin1").toString().trim();

/** A file that is missing is empty. */
export async function readShared({ system }: Machine, { path, entry }: Located): Promise<Buffer> {
  if (entry && entry.kind !== "file") throw inTheWay(path, entry, "file");
  if (entry && entry.size > LARGEST_FILE) throw new Failure(`Cannot read ${path}`, "It is larger than 64 MiB.");
  return entry ? system.read(path) : Buffer.alloc(0);
}

async function readLines({ machine }: ResourceContext, file: LineFile): Promise<Lines> {
  const { path, entry } = await file.locate();
  const bytes = await readShared(machine, { path, entry });
  const all = bytes.toString("latin1").match(/[^\n]*\n|[^\n]+/g) ?? [];
  return { path, entry, bytes, all, texts: all.map(decoded) };
}

export async function hasLine(context: ResourceContext, file: LineFile): Promise<boolean> {
  return (await readLines(context, file)).texts.some((line) => file.owns(line));
}

/** Makes `line` the only one that the resource owns. Without it, the resource's lines are removed. */
export function onlyLine(file: LineFile, line: string | undefined): LineEdit {
  return (lines) => {
    const owned = lines.filter((each) => file.owns(each));
    if (owned.join("\n") === (line ?? "")) return { removed: [], added: [] };
    return { removed: owned, added: line === undefined ? [] : [line] };
  };
}

const joined = (lines: readonly string[]): string | undefined =>
  lines.length > 0 ? `${lines.join("\n")}\n` : undefined;

export async function lineSteps(
  context: ResourceContext,
  file: LineFile,
  name: string,
  edit: LineEdit,
): Promise<Step[]> {
  const { path, texts } = await readLines(context, file);
  const { removed, added } = edit(texts);
  if (removed.length + added.length === 0) return [];
  const action = added.length === 0 ? "delete" : removed.length === 0 ? "create" : "update";
  return [
    {
      part: { action, name, before: joined(removed), after: joined(added) },
      done: { create: "line added", update: "line rewritten", delete: "line removed" }[action],
      // Another resource may have changed its own line since the comparison, so the file is read again.
      run: async () =>
        context.machine.exclusively(await context.machine.resolver.real(path), () => rewrite(context, file, edit)),
    },
  ];
}

async function rewrite(context: ResourceContext, file: LineFile, edit: LineEdit): Promise<void> {
  const { privateData, machine } = context;
  const { path, entry, bytes, all, texts } = await readLines(context, file);
  const { removed, added } = edit(texts);
  const others = all.filter((each) => !removed.includes(decoded(each)));
  const first = texts.findIndex((each) => removed.includes(each));
  const insertion = joined(added);
  if (insertion !== undefined) {
    const gap = first < 0 && others.at(-1)?.endsWith("\n") === false ? "\n" : "";
    others.splice(first < 0 ? others.length : first, 0, Buffer.from(gap + insertion).toString("latin1"));
  }

  const whole = ((privateData.entries ??= {})["/"] ??= {});
  // Only the removed lines can be lost, so those alone decide about a backup.
  const losesNothing = removed.every((each) => sha256(each) === privateData.written);
  whole.written = losesNothing ? sha256(bytes) : undefined;
  if (!entry) await file.prepare?.();
  const steps =
    others.length === 0 && whole.created && losesNothing
      ? withParents(context, path, whole, [{ done: "removed", run: () => machine.system.remove(path) }])
      : await fileSteps(
          context,
          { path, entry, history: whole },
          { body: bodyOf(Buffer.from(others.join(""), "latin1")), access: entry ? {} : file.access },
        );
  for (const step of steps) await step.run();
  const [before, after] = [texts, others.map(decoded)].map((lines) => lines.find((each) => file.owns(each)));
  if (after === undefined || added.includes(after)) privateData.written = after && sha256(after);
  if (after === undefined || before === undefined) privateData.created = after !== undefined;
}
