import { explainNotFound, NOT_FOUND } from "../commands.ts";
import { commandFailure, type Machine } from "../machine.ts";
import { checkArgv, texts, type Field } from "../resource/fields.ts";

export const VALIDATE_COMMAND: Field<readonly string[] | undefined> = texts(
  'A command that checks the new content before it replaces the old, such as `["visudo", "-cf"]`. The path of the new file is added as its last argument.',
  checkArgv,
);

/** A checker tends to quote what it refuses, so its output is dropped where the file is `secret`. */
export async function validateFile(
  machine: Machine,
  command: readonly string[],
  path: string,
  secret = false,
): Promise<void> {
  const finished = await machine.run({ argv: [...command, path], output: "log" });
  if (finished.status === NOT_FOUND) await explainNotFound(machine, command[0]!, { argument: "validate_command" });
  if (finished.status === 0) return;
  throw commandFailure("validate_command", secret ? { ...finished, output: "", errors: "" } : finished);
}
