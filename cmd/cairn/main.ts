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

/** By itself Node would first wait for the optimizer and free the heap, which takes a plan 3 to 13 ms. */
async function exit(code: number): Promise<void> {
  // A write that has failed sets the exit code on the next tick.
  await new Promise((resolve) => process.nextTick(resolve));
  for (const stream of [process.stdout, process.stderr])
    if (stream.writableLength > 0) await new Promise((written) => stream.write("", written));
  process.exit(process.exitCode || code);
}

process.on("uncaughtException", reportBug);
saveMemoryBesideManyChildren();
saveMemoryWithManyInstances();
dispatch(process.argv.slice(2), secrets).then(exit, reportBug);
