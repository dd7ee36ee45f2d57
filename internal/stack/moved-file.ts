// The file in which a review puts the `moved` blocks of the renames that it was shown.
import { writeFileSync } from "node:fs";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { movedBlock, type Rename } from "../plan/causes.ts";
import { causeIn, pathIn } from "../platform/files/relative.ts";
import { folderFiles } from "./files.ts";

export interface MovedFile {
  readonly name: string;
  readonly text: string;
}

/** Always a new file: `moved.tf`, or else the first of `moved_2.tf`, `moved_3.tf` and so on that is free. */
export function writeMovedFile(
  directory: string,
  renames: readonly Rename[],
  diagnostics: Diagnostics,
): MovedFile | undefined {
  const listed = folderFiles(directory).list(".", diagnostics);
  if (!listed) return undefined;
  // A moved.tofu would take the place of a moved.tf.
  const taken = new Set(listed.map((name) => name.toLowerCase().replace(/\.tofu$/, ".tf")));
  let name = "moved.tf";
  for (let number = 2; taken.has(name); number++) name = `moved_${number}.tf`;
  const text = renames.map(movedBlock).join("\n");
  try {
    writeFileSync(pathIn(directory, name), text, { flag: "wx" });
    return { name, text };
  } catch (error) {
    return diagnostics.error(`Cannot write ${name}`, causeIn(directory, name, error));
  }
}
