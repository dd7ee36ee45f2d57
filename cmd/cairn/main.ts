import { Secrets } from "../../internal/values/secrets.ts";
import { dispatch } from "./dispatch.ts";
import { saveMemoryBesideManyChildren, saveMemoryWithManyInstances } from "./v8-flags.ts";

const secrets = new Secrets();

/** Every mistake of a user's is a diagnostic, so this is a bug, and its report needs the stack. */
function reportBug(error: unknown): never {
  console.error("cairn has a bug. What it had finished is recorded in the state. Please report this:");
  // An error's other properties are left out: they may hold a secret in a form that no search finds.
  const causes = new Set([error]);
  for (const each of causes) {
    console.error(secrets.redact((each instanceof Error && each.stack) || String(each)));
    if (each instanceof Error && each.cause !== undefined) causes.add(each.cause);
  }
  process.exit(1);
}

process.on("uncaughtException", reportBug);
// By then all output is written. Node would go on to free the heap, which takes a small plan 3 ms.
process.once("beforeExit", () => process.exit());
saveMemoryBesideManyChildren();
saveMemoryWithManyInstances();
dispatch(process.argv.slice(2), secrets).then((code) => (process.exitCode ||= code), reportBug);
