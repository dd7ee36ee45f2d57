// When a state moves to a key, so do the copies that earlier runs kept of it: none stays in the clear or under the old key.
import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { causeOf, type Diagnostic } from "../diagnostics/diagnostic.ts";
import { Undecodable } from "../platform/codec.ts";
import { replaceFile } from "../platform/files/durable.ts";
import { encodeState } from "./encoding.ts";
import { decryptJournal, encryptJournal } from "./journal/encrypted.ts";
import { linesOf } from "./journal/file.ts";
import { listParts, type Location } from "./journal/recover.ts";

interface Places extends Location {
  /** What the path of a backup starts with. */
  readonly backupStem: string;
  readonly rescueFolders: readonly string[];
}

/** Gives a warning for each copy that stays as it was. One under a key that is no longer given is passed over. */
export async function encryptOldCopies({ slot, encoding, backupStem, rescueFolders }: Places): Promise<Diagnostic[]> {
  const { codec, key } = encoding;
  if (!codec || !key) return [];
  const warnings: Diagnostic[] = [];
  const attempt = (name: string, work: () => Promise<void>): Promise<void> =>
    work().catch((error: unknown) => {
      if (error instanceof Undecodable) return;
      const detail = `${name}: ${causeOf(error)}. It may still be in the clear or under the old key. Delete it.`;
      warnings.push({ severity: "warning", summary: "Cannot encrypt an old copy of the state", detail });
    });
  const journal = async (lines: Iterable<string>): Promise<string[]> =>
    encryptJournal(await decryptJournal(lines, codec), key);

  const beside = (ending: RegExp): string[] => filesIn(dirname(backupStem), basename(backupStem), ending);
  // The temporary folder is left out, since it holds the rescue files of other stacks too.
  const rescued = rescueFolders.slice(0, 1).flatMap((folder) => filesIn(folder, "errored", /^(-\d+)?\.tfstate$/));
  for (const path of [...beside(/^(\.\d+(-\d+)?)?\.backup$/), ...rescued]) {
    await attempt(path, async () => {
      const { content, outdated } = await codec.decode(readFileSync(path));
      if (outdated) replaceFile(path, await encodeState(content, codec));
    });
  }
  for (const path of beside(/^\.journal\.kept-\d+$/)) {
    await attempt(path, async () => replaceFile(path, await journal(linesOf(path))));
  }
  const storage = slot.journal;
  if (!storage) return warnings;
  await attempt(storage.name, async () => {
    const kept = (await listParts(storage)).filter((part) => part.startsWith("kept-"));
    for (const [part, text] of kept.length > 0 ? await storage.read(kept) : []) {
      await attempt(`${part} in ${storage.name}`, async () => {
        // Not every backend writes over a part.
        const name = ["kept", randomBytes(4).toString("hex"), ...part.split("-").slice(-3)].join("-");
        await storage.write(name, (await journal(text.trimEnd().split("\n"))).join(""));
        await storage.remove([part]);
      });
    }
  });
  return warnings;
}

function filesIn(folder: string, start: string, ending: RegExp): string[] {
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.flatMap((name) =>
    name.startsWith(start) && ending.test(name.slice(start.length)) ? join(folder, name) : [],
  );
}
