// Which state a stack has.
import { join, posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Config } from "../config/module.ts";
import { causeOf, Diagnostics } from "../diagnostics/diagnostic.ts";
import type { StackDefinition } from "../plan/stacks.ts";
import { isRecordOf, readRecord } from "../stack/backend/current.ts";
import { placeOf } from "../stack/backend/remote-state.ts";
import { backendKind, declaredBackend, LOCAL_BACKEND, readOverrides } from "../stack/backend/settings.ts";
import { statusOf } from "../stack/files.ts";
import type { Run, RunContext } from "../stack/stack.ts";
import { LOCAL_STATE_FILE } from "../state/backends/local.ts";
import type { Place } from "../state/backends/places.ts";
import type { JsonObject } from "../values/encodings/json-text.ts";

const NO_SCOPE = { functions: { directory: "", home: "", applying: false }, resolve: () => undefined };

function overridesOf({ backendConfig = [] }: StackDefinition, type: string, run: Run): JsonObject {
  const found = new Diagnostics();
  const kind = backendKind(type, found);
  const overrides = kind ? readOverrides(backendConfig, type, kind, NO_SCOPE, run.files, found) : {};
  for (const { detail } of found.all) run.diagnostics.error("Invalid backend_config in cairn.hcl", detail);
  return overrides;
}

/** From its backend block, what `init` added to that, and its `backend_config`. Nothing after an error. */
export async function stateOf(
  definition: StackDefinition,
  config: Config,
  workspace: string,
  run: Run,
): Promise<{ place: Place; isLocal: boolean } | undefined> {
  const { context, diagnostics } = run;
  const [block, record] = [declaredBackend(config, diagnostics), readRecord(context, diagnostics)];
  if (block === undefined || record === undefined) return undefined;
  if (!block && definition.backendConfig?.length) {
    const detail = `Its backend_config needs one. For a local state, add this: terraform { backend "local" {} }`;
    return diagnostics.error("The stack has no backend block", detail);
  }
  const { type, config: known } = record && isRecordOf(record, block) ? record.settings : (block ?? LOCAL_BACKEND);
  const settings = { type, config: { ...known, ...overridesOf(definition, type, run) } };
  try {
    return diagnostics.hasErrors
      ? undefined
      : { place: await placeOf(settings, workspace, context), isLocal: type === "local" };
  } catch (error) {
    const detail = `${causeOf(error)}. With -all, give it to "cairn init -all", or put it in the stack's backend_config in cairn.hcl.`;
    return diagnostics.error("Cannot tell where the state is", detail, config.module.backend?.range);
  }
}

/** A local backend needs no `init`, so without this check several stacks would use their folder's one state. */
export function checkInitialised(definition: StackDefinition, run: Run): boolean {
  if (!definition.backendConfig?.length) return true;
  const settings = readRecord(run.context, run.diagnostics)?.settings;
  const wanted = Object.entries(settings ? overridesOf(definition, settings.type, run) : {});
  if (settings && wanted.every(([name, value]) => isDeepStrictEqual(settings.config[name], value))) return true;
  const detail = 'The backend is not set up as its backend_config in cairn.hcl says. Run "cairn init -all".';
  run.diagnostics.error("Backend initialization required", detail);
  return false;
}

/** The state that a folder had before it was shared would go to whichever of its stacks is set up first. */
export function refuseToCopyFolderState(
  { directory, sharesFolder, backendConfig }: StackDefinition,
  context: RunContext,
  diagnostics: Diagnostics,
): void {
  if (!sharesFolder || !backendConfig?.length || readRecord(context, diagnostics) !== null) return;
  if (!statusOf(join(context.directory, LOCAL_STATE_FILE))?.size) return;
  const detail = `${posix.join(directory, LOCAL_STATE_FILE)} may belong to any stack of that folder. Without -force-copy, "cairn init -all" asks for each whether to copy it.`;
  diagnostics.error("Cannot tell whose state this is", detail);
}
