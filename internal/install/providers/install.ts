// The providers' part of `init`.
import { realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { ProviderSource } from "../../addresses/provider.ts";
import type { Requirement } from "../../config/providers.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { dataPath } from "../context.ts";
import { reporting, systemCode } from "../failure.ts";
import { putInPlace, withScratch } from "../files.ts";
import { inParallel, type Installation } from "../installation.ts";
import { normalConstraints } from "../versions.ts";
import { executableIn, shortSource, THIS_PLATFORM, unpackedPath, type Build, type Origin } from "./builds.ts";
import { fetchProvider, matches } from "./fetch.ts";
import { checkLockedVersion, warnOfOverride } from "./find.ts";
import { packageHash } from "./hash.ts";
import { formatLocks, LOCK_FILE, readLocks, toInstall, writeLocks } from "./lock-file.ts";
import type { Lock, Locks, Requirements } from "./lock-file.ts";
import { firstOffer, newestVersion, originsOf, pluginDirectories } from "./selection.ts";

export interface ProviderOptions {
  /** As `-plugin-dir` gave them. */
  readonly pluginDirectories: readonly string[];
  /** Choose the newest versions again, whatever the lock file says. */
  readonly upgrade: boolean;
  /** The lock file must do as it is. */
  readonly readonly: boolean;
  /** Those that are running already. They need no package, and keep what the lock file has for them. */
  readonly running?: Requirements;
}

/** The lock file changes only if every provider is installed. */
export async function installProviders(
  requirements: Requirements,
  options: ProviderOptions,
  installation: Installation,
  diagnostics: Diagnostics,
): Promise<void> {
  const { context, config } = installation;
  const errors = diagnostics.errorsSeen;
  const locks = await readLocks(context.directory, diagnostics);
  const folders = await reporting("Cannot keep -plugin-dir.", undefined, diagnostics, async () =>
    pluginDirectories(context, options.pluginDirectories),
  );
  if (!locks || !folders) return;

  const running = toInstall(options.running ?? new Map(), locks);
  const selected = new Map<ProviderSource, Lock>();
  const installOne = async (source: ProviderSource, requirement: Requirement): Promise<Lock | undefined> => {
    const [lock, override] = [locks.get(source), config.devOverrides.get(source)];
    if (running.has(source)) return lock;
    if (override) {
      warnOfOverride(source, override, diagnostics);
      return lock;
    }
    if (!lock && options.readonly) return refuseUnlocked(source, requirement, diagnostics);
    const origins = originsOf(source, folders, installation);
    const kept = options.upgrade ? undefined : lock;
    if (kept) checkLockedVersion(kept, requirement);
    const version = kept?.version ?? (await newestVersion(source, requirement.constraints, origins, diagnostics));
    const locked = lock?.version === version ? lock.hashes : [];
    const learnt = await install({ source, version, platform: THIS_PLATFORM }, locked, origins, installation);
    return { version, constraints: normalConstraints(...requirement.constraints), hashes: [...locked, ...learnt] };
  };
  await inParallel(toInstall(requirements, locks), async ([source, requirement]) => {
    const context = `Cannot install the provider ${shortSource(source)}.`;
    const lock = await reporting(context, requirement.range, diagnostics, () => installOne(source, requirement));
    if (lock) selected.set(source, lock);
  });
  if (diagnostics.errorsSeen > errors || formatLocks(selected) === formatLocks(locks)) return;
  if (!options.readonly) return saveLocks(selected, installation, diagnostics);
  diagnostics.warn(
    "Provider lock file not updated",
    `Without -lockfile=readonly, init would have changed ${LOCK_FILE}.`,
  );
}

function refuseUnlocked(source: ProviderSource, { range }: Requirement, diagnostics: Diagnostics): undefined {
  const detail = `${LOCK_FILE} selects no version of ${shortSource(source)}. Run "cairn init" without -lockfile=readonly.`;
  return diagnostics.error("Provider dependency changes detected", detail, range);
}

export function saveLocks(locks: Locks, { context, reporter }: Installation, diagnostics: Diagnostics): Promise<void> {
  return reporting(`Cannot write ${LOCK_FILE}.`, undefined, diagnostics, async () => {
    writeLocks(context.directory, locks);
    reporter.note(`\n${LOCK_FILE} now records these versions. Commit it, so that every run uses the same ones.`);
  });
}

/** Makes the build available in the data folder, and gives the hashes that this has shown to be its own. */
async function install(
  build: Build,
  locked: readonly string[],
  origins: readonly Origin[],
  installation: Installation,
): Promise<string[]> {
  const { context, config, reporter, signal } = installation;
  const name = `${shortSource(build.source)} v${build.version}`;
  const target = unpackedPath(dataPath(context, "providers"), build);
  const hashAt = async (folder: string): Promise<string[]> =>
    executableIn(folder, build.source) ? [await packageHash(folder, context.cacheDirectory)] : [];

  if (locked.length > 0 && matches(locked, await hashAt(target))) {
    reporter.note(`- Using previously-installed ${name}`);
    return [];
  }
  const cached = config.pluginCache && unpackedPath(config.pluginCache, build);
  const inCache = cached ? await hashAt(cached) : [];
  const trusted = locked.length > 0 ? matches(locked, inCache) : config.cacheMayBreakLockFile;
  if (cached && inCache.length > 0 && trusted) {
    await link(cached, target, installation);
    reporter.note(`- Using ${name} from the shared cache directory`);
    return inCache;
  }

  signal.throwIfAborted();
  reporter.note(`- Installing ${name}...`);
  const offer = await firstOffer(build, origins);
  const hash = await withScratch(config.pluginCache ?? dataPath(context), async (scratch) => {
    const fetched = await fetchProvider(build, offer, locked, scratch, installation);
    if (!fetched.zip) await link(fetched.folder, target, installation);
    else if (!cached) putInPlace(fetched.folder, target);
    else {
      await share(fetched.folder, cached, async () => (await hashAt(cached)).includes(fetched.hash));
      await link(cached, target, installation);
    }
    return fetched.hash;
  });
  reporter.note(`- Installed ${name} (${offer.trust})`);
  return [hash, ...offer.vouched];
}

/** Other runs use the cache at the same time, so a copy that is right stays, even one that arrives just now. */
async function share(folder: string, cached: string, isThere: () => Promise<boolean>): Promise<void> {
  try {
    if (!(await isThere())) putInPlace(folder, cached);
  } catch (error) {
    if (!systemCode(error) || !(await isThere())) throw error;
  }
}

async function link(folder: string, target: string, { context }: Installation): Promise<void> {
  // `-plugin-dir` may name the data folder's own providers.
  if (folder === target) return;
  await withScratch(dataPath(context), async (scratch) => {
    symlinkSync(realpathSync(folder), join(scratch, "link"), "junction");
    putInPlace(join(scratch, "link"), target);
  });
}
