// Getting the content of an encrypted file back: a backup, a rescue file or a journal.
import { causeOf } from "../../diagnostics/diagnostic.ts";
import { looksLikePlanFile } from "../../plan/plan-file.ts";
import { decryptFile, NO_KEY, START_OF_ENCRYPTED_FILE, Undecodable, type Codec } from "../../platform/codec.ts";
import { pathIn } from "../../platform/files/relative.ts";
import { isEncrypted } from "../../state/format/state-file.ts";
import { decryptJournal } from "../../state/journal/encrypted.ts";
import { linesOf } from "../../state/journal/file.ts";
import { readBytes, startOf } from "../files.ts";
import type { Run } from "../run.ts";
import { encryptionOf } from "./current.ts";

type Write = (content: Buffer | string) => Promise<void>;

/** Nothing is written unless all of the file can be decrypted. */
export async function decryptStored(run: Run, path: string, write: Write): Promise<void> {
  const { context, diagnostics } = run;
  const encryption = await encryptionOf(run);
  if (!encryption) return;
  const file = pathIn(context.directory, path);
  const first = startOf(file) ?? "";
  try {
    if (first.startsWith(START_OF_ENCRYPTED_FILE) || first.startsWith('{"cairn_journal":')) {
      // It is read twice, since it may be too large to hold.
      for (const take of [async (): Promise<void> => {}, write]) {
        for await (const piece of piecesOf(file, first, encryption.state)) await take(piece);
      }
      return;
    }
    const bytes = readBytes(context.directory, path, diagnostics);
    if (!bytes) return;
    if (looksLikePlanFile(bytes)) throw new Undecodable('It is a plan, which "cairn show" prints');
    if (!isEncrypted(bytes)) throw new Undecodable("It is not encrypted, or is cut off");
    if (!encryption.state) throw new Undecodable(NO_KEY);
    await write((await encryption.state.decode(bytes)).content);
  } catch (error) {
    diagnostics.error(`Cannot decrypt ${path}`, `${causeOf(error)}.`);
  }
}

async function* piecesOf(file: string, first: string, codec: Codec | undefined): AsyncGenerator<Buffer | string> {
  if (first.startsWith(START_OF_ENCRYPTED_FILE)) yield* decryptFile(linesOf(file), codec);
  else for (const line of await decryptJournal(linesOf(file), codec)) yield `${line}\n`;
}
