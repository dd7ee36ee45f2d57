// Which registries and mirrors serve a provider, and which version to take from them.
import { existsSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import type { ProviderSource } from "../../addresses/provider.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { impliedMirrors, methodServes, type InstallMethod } from "../cli-config/config.ts";
import { dataPath, type InstallContext } from "../context.ts";
import { parseDocument } from "../documents.ts";
import { Refusal } from "../failure.ts";
import { readText, writeWhole } from "../files.ts";
import type { Installation } from "../installation.ts";
import { ociMirror } from "../oci/mirror.ts";
import { describeVersions, matchingVersions, normalConstraints } from "../versions.ts";
import { shortSource, VERSION, type Build, type Offer, type Origin } from "./builds.ts";
import { folderMirror, networkMirror } from "./mirrors.ts";
import { originRegistry } from "./registry.ts";

/** `-plugin-dir` holds for later runs of `init` too, until it is given again. An empty one ends that. */
export function pluginDirectories(context: InstallContext, given: readonly string[]): string[] {
  const path = dataPath(context, "plugin_path");
  if (given.length === 0) {
    const stored = parseDocument(readText(path) ?? "");
    return Array.isArray(stored) ? stored.filter((folder) => typeof folder === "string") : [];
  }
  const folders = given.filter((folder) => folder !== "");
  if (folders.length > 0) writeWhole(path, JSON.stringify(folders, undefined, 2));
  else rmSync(path, { force: true });
  return folders;
}

/** In order of preference. */
export function originsOf(source: ProviderSource, folders: readonly string[], installation: Installation): Origin[] {
  const { context, config } = installation;
  if (folders.length > 0) return folders.map((folder) => folderMirror(resolve(context.directory, folder)));
  if (config.methods) {
    return config.methods
      .filter((method) => methodServes(method, source))
      .map((method) => originFor(method, installation));
  }
  const holders = impliedMirrors(context).filter((folder) => existsSync(join(folder, source)));
  return holders.length > 0 ? holders.map(folderMirror) : [originRegistry(installation)];
}

function originFor(method: InstallMethod, installation: Installation): Origin {
  const { kind, location } = method;
  if (kind === "direct") return originRegistry(installation);
  if (kind === "filesystem_mirror") return folderMirror(resolve(installation.context.directory, location));
  return kind === "network_mirror" ? networkMirror(location, installation.web) : ociMirror(method, installation);
}

function searched(origins: readonly Origin[], source: ProviderSource): string {
  if (origins.length === 0) return "any method of the provider_installation block, since none includes it";
  return origins.map((origin) => origin.name(source)).join(" or ");
}

export async function newestVersion(
  source: ProviderSource,
  constraints: readonly string[],
  origins: readonly Origin[],
  diagnostics: Diagnostics,
): Promise<string> {
  const listings = (await Promise.all(origins.map((origin) => origin.list(source)))).filter(
    (each) => each !== undefined,
  );
  if (listings.length === 0) {
    throw new Refusal("Provider not found", `${source} is not in ${searched(origins, source)}.${hintFor(source)}`);
  }
  for (const warning of listings.flatMap(({ warnings = [] }) => warnings)) {
    diagnostics.warn(`The registry has a warning about ${shortSource(source)}`, warning);
  }
  const versions = listings.flatMap((listing) => listing.versions).filter((version) => VERSION.test(version));
  const [newest] = matchingVersions(versions, constraints);
  if (newest !== undefined) return newest;
  const wanted = constraints.length > 0 ? `matches "${normalConstraints(...constraints)}"` : "is a full release";
  throw new Refusal("No matching provider version", `No version ${wanted}. ${describeVersions(versions)}`);
}

function hintFor(source: ProviderSource): string {
  if (source.endsWith("/host")) return " For the built-in host provider, remove the entry from required_providers.";
  return source.includes("/hashicorp/") ? " If it has another publisher, give its source in required_providers." : "";
}

export async function firstOffer(build: Build, origins: readonly Origin[]): Promise<Offer> {
  for (const origin of origins) {
    const offer = await origin.offer(build);
    if (offer) return offer;
  }
  const { source, version, platform } = build;
  throw new Refusal(
    "Provider not available",
    `Version ${version} for ${platform} is not in ${searched(origins, source)}.`,
  );
}
