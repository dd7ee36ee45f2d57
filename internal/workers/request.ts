// What a command sends to the workers: its flags, its files, and the key to them.
import { randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { configurationFiles } from "../config/load.ts";
import { configsOf } from "../config/tree.ts";
import { causeOf } from "../diagnostics/diagnostic.ts";
import { CAIRN_VERSION } from "../diagnostics/version.ts";
import { isInside, readText } from "../install/files.ts";
import type { LinkedStack } from "../plan/stacks.ts";
import type { Codec } from "../platform/codec.ts";
import { pathsNamedBy } from "../repository/named-paths.ts";
import { withStack, type Checkout, type CommonCall } from "../repository/open.ts";
import { remoteReads } from "../repository/remote-reads.ts";
import { stateOf } from "../repository/states.ts";
import { encryptionOf } from "../stack/encryption/current.ts";
import { loadFolder, type Folder } from "../stack/load.ts";
import type { Run } from "../stack/stack.ts";
import { DEFAULT_WORKSPACE } from "../state/backend.ts";
import { placeId } from "../state/backends/places.ts";
import { groupBy } from "../values/maps.ts";
import type { Contents, Digest } from "./history.ts";
import { keySettings, type KeySettings, type WrappedKey } from "./keys.ts";
import { Archive, ignoreRules, staysBehind, type Coverage } from "./sources.ts";
import type { RunStore } from "./store.ts";

export interface Request {
  /** The repository's path where the command ran. */
  readonly top: string;
  readonly dataDirectory: string;
  readonly sources: Digest;
  readonly coverage: Coverage;
  readonly stacks: readonly RequestedStack[];
  /** The command's `TF_VAR_` variables, as far as a stack declares them. */
  readonly environment: NodeJS.ProcessEnv;
  readonly call: Pick<CommonCall, "variables" | "policyFolders" | "lock" | "lockTimeoutMilliseconds" | "parallelism">;
}

export interface RequestedStack {
  readonly stack: LinkedStack;
  /** Its own state, and those of the stacks that it reads. A worker's environment must lead to the same. */
  readonly states: readonly string[];
}

interface Inspected extends RequestedStack {
  /** What it needs, which may lie outside the repository or in its data folder. */
  readonly paths: readonly string[];
  readonly variables: readonly string[];
  readonly encryption?: { readonly codec: Codec; readonly settings: KeySettings; readonly identity: string };
}

/** The IDs of a stack's own state, and of those that it reads. */
export async function statesOf(stack: LinkedStack, folder: Folder, run: Run, checkout: Checkout): Promise<string[]> {
  const own = await stateOf(stack, folder.config, folder.workspace, run);
  const reads = await remoteReads(folder, run.context, checkout);
  return [...(own ? [own] : []), ...reads].flatMap(({ place }) => ("kind" in place ? [] : placeId(place)));
}

/** `others` are the folders of the stacks outside the run. Nothing after an error, and it rejects if the store fails. */
export async function sendRequest(
  checkout: Checkout,
  stacks: readonly LinkedStack[],
  others: readonly string[],
  plain: RunStore,
  call: CommonCall,
): Promise<{ contents: Contents; store: RunStore } | undefined> {
  const { directory: top, environment } = checkout;
  const { diagnostics, lock, lockTimeoutMilliseconds, parallelism } = call;
  const dataDirectory = join(environment.TF_DATA_DIR || ".terraform", ".");
  if (isAbsolute(dataDirectory) || /^\.(\.|$)/.test(dataDirectory))
    return diagnostics.error(
      "TF_DATA_DIR is outside the stacks",
      "With -temporal, it must name a folder inside each stack's own.",
    );
  const inspected: Inspected[] = [];
  for (const stack of stacks) {
    const each = await inspect(checkout, stack, call);
    if (each) inspected.push(each);
  }
  if (diagnostics.hasErrors) return undefined;

  const named: string[] = [];
  const fromTop = (path: string): string => {
    named.push(resolve(top, path));
    return relative(top, resolve(top, path)) || ".";
  };
  const variables = call.variables?.map((source) => {
    if (!("name" in source) || source.name !== "var-file") return source;
    if (statSync(resolve(top, source.value), { throwIfNoEntry: false })?.isFile() === false)
      diagnostics.error(
        `Cannot send ${source.value} to the workers`,
        "With -temporal, -var-file takes a file, and no pipe.",
      );
    return { ...source, value: fromTop(source.value) };
  });
  const policyFolders = call.policyFolders?.map(fromTop);
  const foreign = new Set(others.map((path) => join(top, path)));
  const paths = [top, ...named, ...inspected.flatMap((each) => each.paths)];
  const archive = diagnostics.hasErrors
    ? undefined
    : collectSources(paths, { top, dataDirectory, foreign, store: plain.place.folder }, call);
  const { key, wrapped } = (archive && (await wrapKey(inspected, call))) ?? {};
  if (!archive || !wrapped) return undefined;

  await plain.create();
  const store = plain.withKey(key);
  const declared = new Set(inspected.flatMap((each) => each.variables.map((name) => `TF_VAR_${name}`)));
  const ofStacks = new Set(inspected.map(({ states }) => states[0]));
  const request: Request = {
    top,
    dataDirectory,
    sources: await store.put(archive.pack()),
    coverage: archive.coverage,
    stacks: inspected.map(({ stack, states }) => ({
      stack,
      states: states.filter((id, at) => at === 0 || ofStacks.has(id)),
    })),
    environment: Object.fromEntries(Object.entries(environment).filter(([name]) => declared.has(name))),
    call: { variables, policyFolders, lock, lockTimeoutMilliseconds, parallelism },
  };
  const keys = key && (await plain.putJson(wrapped));
  return { store, contents: { version: CAIRN_VERSION, request: await store.putJson(request), keys } };
}

function inspect(checkout: Checkout, stack: LinkedStack, common: CommonCall): Promise<Inspected | undefined> {
  return withStack(checkout, stack, common, (opened) =>
    opened.stack.perform(opened.call, async (run) => {
      const { directory, dataDirectory } = run.context;
      if (stack.isLocal) {
        const detail =
          "A worker would keep it on its own disk, and lose it. Give the stack a backend such as s3 or pg.";
        return run.diagnostics.error("A stack with a local state cannot run on workers", detail);
      }
      const folder = await loadFolder(run);
      const encryption = folder && (await encryptionOf(run, folder));
      if (!encryption) return undefined;
      const { config, workspace } = folder;
      const own = [
        ...configsOf(config).map(({ module }) => module.directory),
        ...["modules", "terraform.tfstate"].map((name) => join(dataDirectory, name)),
        // An absolute path means the worker's own file, and one above the repository would take all that is there.
        ...pathsNamedBy({ stack, folder }, checkout).filter((path) => {
          const [whole, top] = [resolve(directory, path), checkout.directory];
          return !isAbsolute(path) && !isInside(top, whole) && !isInside(whole, top);
        }),
      ];
      const settings = encryption.plan?.encrypts ? keySettings(folder, encryption, run.diagnostics) : undefined;
      const states = await statesOf(stack, folder, run, checkout);
      return {
        stack: {
          ...stack,
          stateId: states[0] ?? stack.stateId,
          workspace: workspace === DEFAULT_WORKSPACE ? undefined : workspace,
        },
        states,
        paths: [...own, ...(stack.varFiles ?? [])].map((path) => resolve(directory, path)),
        variables: [...config.module.variables.keys()],
        encryption: settings &&
          encryption.plan && {
            codec: encryption.plan,
            settings,
            identity: JSON.stringify([settings, encryption.secrets]),
          },
      };
    }),
  );
}

function collectSources(
  paths: readonly string[],
  {
    top,
    dataDirectory,
    foreign,
    store,
  }: { top: string; dataDirectory: string; foreign: ReadonlySet<string>; store?: string },
  { diagnostics }: CommonCall,
): Archive | undefined {
  try {
    const ignores = ignoreRules(readText(join(top, ".terraformignore")) ?? "");
    const needed = new Set(paths);
    // A stack outside the run may have secrets in these, and keys that this run does without.
    const isForeign = (path: string): boolean =>
      foreign.has(dirname(path)) && !needed.has(dirname(path)) && /\.(tfvars|tf|tofu)(\.json)?$/.test(path);
    const isConfiguration = (path: string): boolean => {
      const { primary, overrides } = configurationFiles([relative(dirname(path), path)]);
      return needed.has(dirname(path)) && primary.length + overrides.length > 0;
    };
    const archive = new Archive(
      (path, status) =>
        path === store ||
        staysBehind(path, dataDirectory) ||
        isForeign(path) ||
        // Without one of its files, a stack would plan to destroy what that declares.
        (!isConfiguration(path) && isInside(top, path) && ignores(relative(top, path), status.isDirectory())),
    );
    for (const path of needed) archive.add(path);
    return archive;
  } catch (error) {
    const detail = `${causeOf(error)}. A .terraformignore in the working folder leaves files out.`;
    return diagnostics.error("Cannot send the files to the workers", detail);
  }
}

/** There is a key only if a stack encrypts its plans. */
async function wrapKey(
  all: readonly Inspected[],
  { diagnostics }: CommonCall,
): Promise<{ key?: Buffer; wrapped: WrappedKey[] } | undefined> {
  const [key, wrapped] = [randomBytes(32), [] as WrappedKey[]];
  for (const alike of groupBy(all, ({ encryption }) => encryption?.identity).values()) {
    const [{ encryption, stack }] = alike;
    if (!encryption) continue;
    try {
      const stacks = alike.map((each) => each.stack.name);
      wrapped.push({ ...encryption.settings, stacks, key: (await encryption.codec.encode(key)).toString("base64") });
    } catch (error) {
      diagnostics.add({
        severity: "error",
        summary: "Cannot encrypt the run",
        detail: causeOf(error),
        stack: stack.name,
      });
      return undefined;
    }
  }
  return { key: wrapped.length > 0 ? key : undefined, wrapped };
}
