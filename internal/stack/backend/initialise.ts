// The backend's part of `init`, which may copy every workspace's state from the backend before.
import type { Config } from "../../config/module.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import type { Codec } from "../../platform/codec.ts";
import { DEFAULT_WORKSPACE, type BackendSettings, type LockOptions, type StoredState } from "../../state/backend.ts";
import type { StoredBackend } from "../../state/stored-backend.ts";
import { isEmpty, sameContent } from "../../state/updates.ts";
import type { Files } from "../files.ts";
import type { RunContext } from "../run.ts";
import { warnOfUnsettled } from "../state-access.ts";
import { CHANGE_ADVICE, isRecordOf, openBackend, readRecord, writeRecord, type BackendRecord } from "./current.ts";
import { recordWorkspace, selectedWorkspace } from "./current.ts";
import { backendKind, declaredBackend, LOCAL_BACKEND, readOverrides, sameSettings } from "./settings.ts";

export interface BackendOptions {
  /** As `-backend-config` gave them. */
  readonly overrides: readonly string[];
  readonly files: Files;
  /** For the old backend and the new one alike. */
  readonly codec: Codec | undefined;
  /** What to do if the settings differ from the recorded ones. */
  readonly onChange: "refuse" | "migrate" | "reconfigure";
  readonly lock: LockOptions;
  /** Gives nothing without a clear answer. */
  confirm(question: string): Promise<boolean | undefined>;
  note(text: string): void;
}

/** The new settings are recorded last, so after any failure the folder still uses the old backend. */
export async function initialiseBackend(
  context: RunContext,
  config: Config,
  options: BackendOptions,
  diagnostics: Diagnostics,
): Promise<StoredBackend | undefined> {
  const old = options.onChange === "reconfigure" ? null : readRecord(context, diagnostics);
  const wanted = old === undefined ? undefined : wantedRecord(config, old, options, diagnostics);
  if (wanted === undefined) return undefined;
  const [before, after] = [old?.settings ?? LOCAL_BACKEND, wanted?.settings ?? LOCAL_BACKEND];
  const changed = !sameSettings(before, after);
  if (changed && old && options.onChange === "refuse") {
    const detail = `The backend's settings differ from those that this folder was set up with. ${CHANGE_ADVICE}`;
    diagnostics.error("Backend configuration changed", detail, config.module.backend?.range);
    return undefined;
  }

  const backend = await openBackend(after, context, diagnostics, options.codec);
  const existing = await backend?.workspaces(diagnostics);
  if (!backend || !existing) return undefined;
  const previous =
    changed && options.onChange !== "reconfigure"
      ? await openBackend(before, context, diagnostics, options.codec)
      : null;
  const copied = previous ? await migrate(previous, backend, context, options, diagnostics) : [];
  if (previous === undefined || !copied) return undefined;
  if (wanted !== old || options.onChange === "reconfigure") {
    if (!writeRecord(context, wanted, diagnostics)) return undefined;
  }
  if (previous && !old && copied.some(({ workspace }) => workspace === DEFAULT_WORKSPACE))
    await retire(previous, options, diagnostics);
  if (changed) options.note(`This folder now uses the ${after.type} backend.`);
  const workspace = workspaceToSelect(selectedWorkspace(context), backend, existing, copied);
  const selects = workspace !== undefined && !context.environment.TF_WORKSPACE;
  return !selects || recordWorkspace(context, workspace, diagnostics) ? backend : undefined;
}

/** The selection follows a state that got another name, and leaves a default workspace that the backend lacks. */
function workspaceToSelect(
  selected: string,
  { defaultWorkspace }: StoredBackend,
  existing: readonly string[],
  copied: readonly Copy[],
): string | undefined {
  const renamed = copied.find(({ workspace, newName }) => workspace === selected && newName !== selected);
  if (renamed) return renamed.newName;
  if (defaultWorkspace === DEFAULT_WORKSPACE) return undefined;
  return defaultWorkspace ?? (selected === DEFAULT_WORKSPACE && existing.length === 1 ? existing[0] : undefined);
}

/** Null without a backend block. Earlier overrides hold as long as the block is unchanged and no others are given. */
function wantedRecord(
  config: Config,
  old: BackendRecord | null,
  { overrides, files }: BackendOptions,
  diagnostics: Diagnostics,
): BackendRecord | null | undefined {
  const block = declaredBackend(config, diagnostics);
  if (block === null && overrides.length > 0) {
    diagnostics.warn("Missing backend configuration", "-backend-config has no effect without a backend block.");
  }
  if (!block) return block;
  if (old && overrides.length === 0 && isRecordOf(old, block)) return old;
  const errors = diagnostics.errorsSeen;
  const kind = backendKind(block.type, diagnostics);
  const added = kind && readOverrides(overrides, block.type, kind, config.staticScope, files, diagnostics);
  const settings: BackendSettings = { type: block.type, config: { ...block.config, ...added } };
  return diagnostics.errorsSeen === errors ? { settings, declared: block.config } : undefined;
}

/** Left in its place, the folder's own state would be offered for copying again, by then out of date. */
async function retire(local: StoredBackend, { lock }: BackendOptions, diagnostics: Diagnostics): Promise<void> {
  await local.remove(DEFAULT_WORKSPACE, lock, (store) => store.backUp(diagnostics), diagnostics);
}

interface Copy {
  readonly workspace: string;
  /** Backends differ in what they call their default workspace. */
  readonly newName: string;
  readonly from: StoredState;
  readonly to: StoredState;
  /** As the question lists it. */
  readonly line: string;
}

/** Gives what was copied, or nothing after an error. The old backend keeps its states. */
async function migrate(
  from: StoredBackend,
  to: StoredBackend,
  { environment }: RunContext,
  options: BackendOptions,
  diagnostics: Diagnostics,
): Promise<Copy[] | undefined> {
  const newDefault = to.defaultWorkspace ?? (environment.TF_WORKSPACE || DEFAULT_WORKSPACE);
  const copies = await copiesNeeded(from, to, newDefault, diagnostics);
  if (!copies?.length) return copies && [];
  const summary = `The new backend lacks this state:\n\n${copies.map(({ line }) => `  ${line}`).join("\n")}\n\n`;
  const agreed = await options.confirm(`${summary}Enter "yes" to copy it, or "no" to use the new backend as it is: `);
  if (agreed === undefined) {
    const advice = "Add -force-copy to copy it, or run with -reconfigure to use the new backend as it is.";
    diagnostics.error("No answer on whether to copy the state", summary + advice);
    return undefined;
  }
  if (!agreed) return [];
  for (const copy of copies) {
    if (!(await carryOut(copy, from, to, options.lock, diagnostics))) return undefined;
    options.note(`- Copied ${copy.line}`);
  }
  return copies;
}

/** Looks at everything before anything is written. */
async function copiesNeeded(
  source: StoredBackend,
  target: StoredBackend,
  newDefault: string,
  diagnostics: Diagnostics,
): Promise<Copy[] | undefined> {
  const workspaces = await source.workspaces(diagnostics);
  if (!workspaces) return undefined;
  const copies: Copy[] = [];
  for (const workspace of workspaces) {
    const from = await source.read(workspace, diagnostics);
    if (!from) return undefined;
    warnOfUnsettled(from, false, diagnostics);
    if (isEmpty(from.state)) continue;
    const newName = workspace === source.defaultWorkspace ? newDefault : workspace;
    if (newName !== workspace && workspaces.includes(newName)) {
      const detail = `Both "${workspace}" and "${newName}" would become "${newName}" in the new backend.`;
      return diagnostics.error("Cannot migrate the workspaces", detail);
    }
    const to = await target.setUp(newName, diagnostics);
    if (!to) return undefined;
    // This is also the case when only the credentials differ, and both are one place.
    if (to.state.lineage === from.state.lineage && sameContent(to.state, from.state)) continue;
    const replaced = isEmpty(to.state) ? "" : `, over a state with ${to.state.objects.size}`;
    const renamed = newName === workspace ? "" : `, as "${newName}"`;
    copies.push({
      workspace,
      newName,
      from,
      to,
      line: `workspace "${workspace}" with ${from.state.objects.size} object(s)${renamed}${replaced}`,
    });
  }
  return copies;
}

async function carryOut(
  { workspace, newName, from, to }: Copy,
  source: StoredBackend,
  target: StoredBackend,
  lock: LockOptions,
  diagnostics: Diagnostics,
): Promise<boolean> {
  const errors = diagnostics.errorsSeen;
  const origin = await source.open(workspace, lock, diagnostics);
  const destination = origin && (await target.open(newName, lock, diagnostics));
  if (origin && destination) {
    if (origin.stored.digest !== from.digest || destination.stored.digest !== to.digest) {
      diagnostics.error(
        "The state changed during the migration",
        `Another run wrote the workspace "${workspace}". Try again.`,
      );
    } else if (await destination.backUp(diagnostics)) destination.adopt(from.state);
  }
  await destination?.close(diagnostics);
  await origin?.close(diagnostics);
  return diagnostics.errorsSeen === errors;
}
