import { isUtf8 } from "node:buffer";
import { sha256 } from "../../platform/files/digest.ts";
import type { Content } from "../../platform/processes/script.ts";
import type { Machine } from "../machine.ts";
import { NotReady, type Entry, type System } from "../system/system.ts";

/** Larger files are compared by digest alone, and never held in memory. */
const LARGEST_SHOWN = 256 * 1024;

/** What a file should hold. */
export interface Body {
  readonly content: Content;
  readonly digest: string;
  readonly size: number;
}

export const bodyOf = (content: Buffer): Body => ({ content, digest: sha256(content), size: content.length });

export async function bodyOfFile(local: System, file: string, { size }: Pick<Entry, "size">): Promise<Body> {
  return { content: { file }, digest: await local.digest(file), size };
}

/** An earlier resource may still build a source. */
export async function findSource(
  machine: Machine,
  source: string,
  kind: "file" | "folder",
): Promise<{ path: string; entry: Entry }> {
  const { path, entry } = await machine.locateSource(source);
  if (entry?.kind === kind) return { path, entry };
  const detail = `A source is read where cairn runs, and ${path} ${entry ? `is a ${entry.kind}` : "is not"} there.`;
  throw new NotReady(entry ? `The source is not a ${kind}` : "The source does not exist", detail, "source");
}

export async function sourceBody(machine: Machine, source: string): Promise<Body> {
  const { path, entry } = await findSource(machine, source, "file");
  return bodyOfFile(machine.local, path, entry);
}

/** Nothing for bytes that are not text. */
export function textOf(bytes: Buffer): string | undefined {
  return isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
}

export async function smallBytes(system: System, path: string, size: number): Promise<Buffer | undefined> {
  return size <= LARGEST_SHOWN ? system.read(path) : undefined;
}

/** The text to show in a diff, if there is any. */
export async function shownText(system: System, content: Content, size: number): Promise<string | undefined> {
  if (size > LARGEST_SHOWN) return undefined;
  return textOf(Buffer.isBuffer(content) ? content : await system.read(content.file));
}
