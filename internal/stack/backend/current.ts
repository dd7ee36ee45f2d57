// The backend and the workspace that a folder works with. They are recorded in the files and the form that OpenTofu uses.
import { existsSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Config } from "../../config/module.ts";
import { causeOf, type Diagnostics } from "../../diagnostics/diagnostic.ts";
import { readText, writeWhole } from "../../install/files.ts";
import type { Codec } from "../../platform/codec.ts";
import { readIfPresent, replaceFile } from "../../platform/files/durable.ts";
import { DEFAULT_WORKSPACE, type BackendSettings } from "../../state/backend.ts";
import { LOCAL_STATE_FILE } from "../../state/backends/local.ts";
import { Options, type Hosts } from "../../state/backends/options.ts";
import { asRecord, asText, parseRecord } from "../../state/format/shape.ts";
import type { Storage } from "../../state/storage.ts";
import { StoredBackend } from "../../state/stored-backend.ts";
import { stringifyJson, type JsonObject } from "../../values/encodings/json-text.ts";
import { attempt } from "../files.ts";
import type { RunContext } from "../run.ts";
import { backendKind, declaredBackend, LOCAL_BACKEND, sameSettings } from "./settings.ts";

/** The backend that `init` set up, provided that the configuration still asks for it. A local one needs no `init`. */
export function currentBackend(
  context: RunContext,
  config: Config | undefined,
  diagnostics: Diagnostics,
): BackendSettings | undefined {
  const record = readRecord(context, diagnostics);
  if (record === undefined) return undefined;
  if (!config) return record?.settings ?? LOCAL_BACKEND;
  const declared = declaredBackend(config, diagnostics);
  if (declared === undefined) return undefined;

  const wanted = declared ?? LOCAL_BACKEND;
  if (record ? isRecordOf(record, declared) : needsNoInit(wanted, context)) return record?.settings ?? wanted;
  const detail = record
    ? `The backend block has changed since "cairn init" set up the ${record.settings.type} backend. ${CHANGE_ADVICE}`
    : `The ${wanted.type} backend is not set up in this folder. Run "cairn init".`;
  diagnostics.error("Backend initialization required", detail, config.module.backend?.range);
  return undefined;
}

/** A block that sends the state elsewhere must not make one that is in the usual place pass for gone. */
function needsNoInit({ type, config: { path } }: BackendSettings, { directory }: RunContext): boolean {
  const usual = resolve(directory, LOCAL_STATE_FILE);
  return type === "local" && (typeof path !== "string" || resolve(directory, path) === usual || !existsSync(usual));
}

export const CHANGE_ADVICE =
  'Run "cairn init -migrate-state" to copy the state to the new place, ' +
  'or "cairn init -reconfigure" to use the new place as it is.';

/** Whether a record was made from this block. OpenTofu's does not say, so it is enough that the two agree. */
export function isRecordOf({ settings, declared }: BackendRecord, block: BackendSettings | null): boolean {
  if (!block) return sameSettings(settings, LOCAL_BACKEND);
  if (declared) return sameSettings({ type: settings.type, config: declared }, block);
  return sameSettings(settings, { type: block.type, config: { ...settings.config, ...block.config } });
}

/** A `given` storage is used whatever the settings say. */
export async function openBackend(
  { type, config }: BackendSettings,
  context: RunContext,
  diagnostics: Diagnostics,
  codec: Codec | undefined,
  given?: Storage,
): Promise<StoredBackend | undefined> {
  const { directory, environment } = context;
  const seconds = environment.TF_STATE_PERSIST_INTERVAL?.trim();
  if (seconds && !/^[1-9]\d{0,5}$/.test(seconds)) {
    return diagnostics.error(
      "Invalid TF_STATE_PERSIST_INTERVAL",
      "It is the seconds between snapshots: a whole number above 0.",
    );
  }
  const pauseMilliseconds = seconds ? 1000 * Number(seconds) : undefined;
  const dataDirectory = resolve(directory, context.dataDirectory);
  const hosts = async (): Promise<Hosts> => (await import("../login.ts")).openHosts(context);
  try {
    const storage = given ?? (await backendKind(type, diagnostics)?.load(new Options(config, context), hosts));
    return storage && new StoredBackend(storage, { directory, environment, dataDirectory, codec, pauseMilliseconds });
  } catch (error) {
    diagnostics.error(`Invalid settings for the ${type} backend`, `${causeOf(error).replace(/\.$/, "")}.`);
    return undefined;
  }
}

const RECORD_VERSION = 3;

export interface BackendRecord {
  /** With what `-backend-config` added. */
  readonly settings: BackendSettings;
  /** The arguments of the block alone. Absent where OpenTofu wrote the record. */
  readonly declared?: JsonObject;
}

const recordName = (context: RunContext): string => join(context.dataDirectory, "terraform.tfstate");

/** Null where `init` has recorded no backend, and nothing after an error. */
export function readRecord(context: RunContext, diagnostics: Diagnostics): BackendRecord | null | undefined {
  try {
    const text = readIfPresent(resolve(context.directory, recordName(context)));
    const json = text ? parseRecord(text) : {};
    if (!json.backend) return null;
    const { type, config } = asRecord(json.backend, "backend");
    if (type === "") return null;
    return {
      settings: { type: asText(type, "type"), config: asRecord(config ?? {}, "config") },
      declared: json.cairn_declared ? asRecord(json.cairn_declared, "cairn_declared") : undefined,
    };
  } catch (error) {
    const detail = `${recordName(context)}: ${causeOf(error)}. Run "cairn init -reconfigure" to write it anew.`;
    diagnostics.error("Cannot read the backend's settings", detail);
    return undefined;
  }
}

/** Null forgets the backend. The file may hold credentials, so only its owner can read it. */
export function writeRecord(context: RunContext, record: BackendRecord | null, diagnostics: Diagnostics): boolean {
  const path = resolve(context.directory, recordName(context));
  try {
    if (holdsState(path)) throw new Error(`${recordName(context)} is a state. Set TF_DATA_DIR to a folder of its own.`);
    if (record) {
      const json = { version: RECORD_VERSION, backend: record.settings, cairn_declared: record.declared };
      replaceFile(path, `${stringifyJson(json, 2)}\n`);
    } else rmSync(path, { force: true });
    return true;
  } catch (error) {
    diagnostics.error("Cannot save the backend's settings", causeOf(error));
    return false;
  }
}

/** The record has the name of a local state, but no list of resources. */
function holdsState(path: string): boolean {
  return Array.isArray(attempt(() => parseRecord(readIfPresent(path) ?? ""))?.resources);
}

const selectionPath = ({ directory, dataDirectory }: RunContext): string =>
  resolve(directory, dataDirectory, "environment");

export function selectedWorkspace(context: RunContext): string {
  try {
    return context.environment.TF_WORKSPACE || readText(selectionPath(context))?.trim() || DEFAULT_WORKSPACE;
  } catch {
    // Every backend refuses this name. Falling back on the default workspace would act on the wrong state.
    return `(cannot read ${selectionPath(context)})`;
  }
}

export function recordWorkspace(context: RunContext, workspace: string, diagnostics: Diagnostics): boolean {
  try {
    writeWhole(selectionPath(context), workspace);
    return true;
  } catch (error) {
    diagnostics.error("Cannot select the workspace", causeOf(error));
    return false;
  }
}
