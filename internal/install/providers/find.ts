import { isBuiltIn, type ProviderSource } from "../../addresses/provider.ts";
import type { Requirement } from "../../config/providers.ts";
import { satisfies } from "../../config/version-constraint.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { readCliConfig } from "../cli-config/config.ts";
import { dataPath, type InstallContext } from "../context.ts";
import { Refusal, reporting } from "../failure.ts";
import { executableIn, shortSource, THIS_PLATFORM, unpackedPath } from "./builds.ts";
import { packageHash } from "./hash.ts";
import { installedName, LOCK_FILE, readLocks } from "./lock-file.ts";
import type { Lock, Locks, Requirements } from "./lock-file.ts";

export interface InstalledProvider {
  /** As it was asked for. */
  readonly source: ProviderSource;
  /** As the lock file names it, which is another host where Terraform wrote that. */
  readonly lockedAs: ProviderSource;
  /** `0.0.0` for a development override. */
  readonly version: string;
  readonly executable: string;
  /** Absent where the lock file has none to check. */
  readonly checksum?: string;
  /** The folder that the CLI configuration or TF_PLUGIN_CACHE_DIR names. */
  readonly pluginCache?: string;
}

/** The plugins that `init` installed, checked against the lock file. One that cannot be used is reported and left out. */
export async function findProviders(
  requirements: Requirements,
  context: InstallContext,
  diagnostics: Diagnostics,
): Promise<ReadonlyMap<ProviderSource, InstalledProvider>> {
  const plugins = [...requirements].filter(([source]) => !isBuiltIn(source));
  if (plugins.length === 0) return new Map();
  const config = await readCliConfig(context, diagnostics);
  const locks = await readLocks(context.directory, diagnostics);
  if (!config || !locks) return new Map();

  const found = await Promise.all(
    plugins.map(([source, requirement]) =>
      reporting(`Cannot use the provider ${shortSource(source)}.`, requirement.range, diagnostics, async () => {
        const override =
          config.devOverrides.get(source) ?? config.devOverrides.get(installedName(source, requirement, locks));
        if (override) return overridden(source, override, diagnostics);
        return { ...(await installed(source, requirement, locks, context)), pluginCache: config.pluginCache };
      }),
    ),
  );
  return new Map(found.flatMap((provider) => (provider ? [[provider.source, provider] as const] : [])));
}

export function warnOfOverride(source: ProviderSource, folder: string, diagnostics: Diagnostics): void {
  diagnostics.warn(
    "Provider development overrides are in effect",
    `The CLI configuration takes ${shortSource(source)} from ${folder}, with no check of its version or checksum. ` +
      "Published releases may not accept the state that it writes.",
  );
}

function overridden(source: ProviderSource, folder: string, diagnostics: Diagnostics): InstalledProvider {
  const executable = executableIn(folder, source);
  if (!executable) {
    throw new Refusal("Provider not found", `dev_overrides names ${folder}, which has no executable for it.`);
  }
  warnOfOverride(source, folder, diagnostics);
  return { source, lockedAs: source, version: "0.0.0", executable };
}

export function checkLockedVersion({ version }: Lock, { constraints }: Requirement): void {
  const unmet = constraints.filter((constraint) => !satisfies(version, constraint));
  if (unmet.length === 0) return;
  throw new Refusal(
    "Inconsistent dependency lock file",
    `${LOCK_FILE} selects version ${version}, which does not match "${unmet.join(", ")}". ` +
      'Run "cairn init -upgrade" to select another.',
  );
}

async function installed(
  source: ProviderSource,
  requirement: Requirement,
  locks: Locks,
  context: InstallContext,
): Promise<InstalledProvider> {
  const lockedAs = installedName(source, requirement, locks);
  const lock = locks.get(lockedAs);
  if (!lock) throw new Refusal("Provider not installed", `${LOCK_FILE} selects no version of it. Run "cairn init".`);
  checkLockedVersion(lock, requirement);

  const { version, hashes } = lock;
  const folder = unpackedPath(dataPath(context, "providers"), { source: lockedAs, version, platform: THIS_PLATFORM });
  const executable = executableIn(folder, source);
  if (!executable) {
    throw new Refusal(
      "Provider not installed",
      `Version ${version} is not in ${context.dataDirectory}. Run "cairn init".`,
    );
  }
  const checksum = hashes.length > 0 ? await packageHash(folder, context.cacheDirectory) : undefined;
  if (checksum !== undefined && !hashes.includes(checksum)) {
    throw new Refusal(
      "Provider checksum mismatch",
      `The files in ${folder} match no checksum in ${LOCK_FILE}. Run "cairn init" to install it again.`,
    );
  }
  return { source, lockedAs, version, executable, checksum };
}
