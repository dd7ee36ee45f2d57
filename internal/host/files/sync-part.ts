// What `host_line` and `host_block` share: each edits its part of a file that others own.
import { regexLibrary } from "../../lang/functions/libraries.ts";
import { Failure } from "../../platform/failure.ts";
import { sha256 } from "../../platform/files/digest.ts";
import type { Claim } from "../../providers/capabilities.ts";
import type { Namespace } from "../namespace.ts";
import { ENSURE, literalPath, notEmpty, required, text, type Arguments, type Check } from "../resource/fields.ts";
import type { DeclaredFootprint, ResourceContext, Step } from "../resource/resource-type.ts";
import { NotReady } from "../system/system.ts";
import { bodyOf } from "./contents.ts";
import { outsideBlocks } from "./markers.ts";
import type { Located } from "./path-resolver.ts";
import { BACKUP_NOTE, fileSteps } from "./sync-file.ts";
import { readShared } from "./sync-line.ts";
import { endsLastLine, parseText, spliced, textOfRaw, type Line, type Splice, type Text } from "./text.ts";
import { VALIDATE_COMMAND, validateFile } from "./validate.ts";

/** The syntax is that of the function `regex`. */
export function matcher(pattern: string): (text: string) => boolean {
  const compiled = regexLibrary().RE2JS.compile(pattern);
  return (text) => compiled.matcher(text).find();
}

export const checkPattern: Check<string> = (pattern) => {
  try {
    matcher(pattern);
    return notEmpty(pattern);
  } catch (error) {
    if (error instanceof regexLibrary().RE2JSException) return "must be a regular expression in RE2 syntax";
    throw error;
  }
};

export const SHARED_FILE = required(text("The file, which must exist. A link to it will do.", literalPath));

export const PART_FIELDS = {
  after: text(
    "A regular expression. When it is added, it goes after the last line that matches. Without it, at the end.",
    checkPattern,
  ),
  validate_command: VALIDATE_COMMAND,
  ensure: ENSURE,
};

type Part = Arguments<typeof PART_FIELDS> & { readonly path: string };

/** `claim` names the part in a file, if that is known. */
export function partFootprint(
  { path, validate_command: command }: Partial<Part>,
  namespace: Namespace,
  claim: (full: string) => Claim | undefined,
): DeclaredFootprint & { keeps: readonly Claim[] } {
  if (path === undefined) return { keeps: [] };
  const full = namespace.full(path);
  return {
    claims: [claim(full)],
    needs: [namespace.needsPath(path, "its file"), namespace.needsProgram(command?.[0])],
    keeps: [...namespace.keepClaimsTo(path), namespace.textClaim(full)],
    // Even to take a part out is to edit a file that stays.
    absent: false,
  };
}

interface SharedFile extends Located, Text {
  readonly bytes: Buffer;
}

/** A file that is missing has no lines. */
export async function readText(context: ResourceContext<Part>): Promise<SharedFile> {
  const { args, machine } = context;
  const located = await machine.locate(args.path, "follow");
  const bytes = await readShared(machine, located);
  if (bytes.includes(0)) {
    throw new Failure(`Cannot edit ${located.path}`, "It holds NUL bytes, so it is binary or in UTF-16.", "path");
  }
  return { ...located, bytes, ...parseText(bytes) };
}

/** Where a part goes that the file does not have yet. */
export function placeFor({ args }: ResourceContext<Part>, { path, entry, lines }: SharedFile): number {
  if (!entry) {
    const detail = `There is no file ${path} to edit. To have it created, add a host_file without content.`;
    throw new NotReady("The file does not exist", detail, "path");
  }
  if (args.after === undefined) return lines.length;
  const matches = matcher(args.after);
  const last = outsideBlocks(lines, (line) => matches(line.text)).at(-1);
  if (last !== undefined) return last + 1;
  throw new NotReady("No line matches after", `${path} has no such line. Correct it, or leave it out.`, "after");
}

export interface Edit {
  readonly splices: readonly Splice[];
  /** It takes out lines that cairn did not write. */
  readonly isForeign?: boolean;
  /** The change of an argument shows all of it. */
  readonly isShown?: boolean;
  /** It takes back what cairn added. */
  readonly undoes?: boolean;
  /** Notes in the private data what it did. */
  record?(): void;
}

export type Editor = (file: SharedFile) => Edit;

export const NO_EDIT: Edit = { splices: [] };

const shown = (texts: readonly string[]): string | undefined =>
  texts.length > 0 ? `${texts.join("\n")}\n` : undefined;

export async function partSteps(context: ResourceContext<Part>, noun: string, editor: Editor): Promise<Step[]> {
  const { args, machine } = context;
  const file = await readText(context);
  const { splices, isForeign, isShown } = editor(file);
  if (splices.length === 0) return [];
  const removed: Line[] = splices.flatMap(({ at, count }) => file.lines.slice(at, at + count));
  const before = shown(removed.map((line) => line.text));
  const after = shown(splices.flatMap(({ added }) => added.map(textOfRaw)));
  const action = after === undefined ? "delete" : before === undefined ? "create" : "update";
  return [
    {
      note: isForeign ? BACKUP_NOTE : undefined,
      part: isShown ? undefined : { action, name: args.path, before, after },
      done: `${noun} ${{ create: "added", update: "rewritten", delete: "removed" }[action]}`,
      // Another resource may have changed its own part since the comparison, so the file is read again.
      run: async () => machine.exclusively(await machine.resolver.real(file.path), () => rewrite(context, editor)),
    },
  ];
}

async function rewrite(context: ResourceContext<Part>, editor: Editor): Promise<void> {
  const { args, machine, privateData } = context;
  const file = await readText(context);
  const { path, entry, bytes } = file;
  const edit = editor(file);
  if (edit.splices.length === 0) return;
  const digest = sha256(bytes);
  const validate = async (staged: string): Promise<void> => {
    if (args.validate_command) await validateFile(machine, args.validate_command, staged);
    if ((await machine.system.digest(path)) === digest) return;
    throw new Failure(
      `Cannot edit ${path}`,
      "Another program has just changed it, and that change stays. Apply again.",
    );
  };
  const body = bodyOf(spliced(file, edit.splices, edit.undoes && privateData.ended_line));
  const history = { written: edit.isForeign ? undefined : digest };
  for (const step of await fileSteps(context, { path, entry, history }, { body, access: {}, validate }))
    await step.run();
  if (endsLastLine(file, edit.splices)) privateData.ended_line = true;
  edit.record?.();
}

/** For the edit that takes a part out. */
export function forgetPart({ privateData }: ResourceContext): void {
  privateData.created = privateData.written = privateData.replaced = privateData.ended_line = undefined;
}
