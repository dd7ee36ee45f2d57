// The modules' part of `init`.
import { mkdtempSync } from "node:fs";
import { join, posix } from "node:path";
import type { LocateModule, ModuleRequest } from "../../config/load.ts";
import type { Config } from "../../config/module.ts";
import { configsOf } from "../../config/tree.ts";
import { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { getOrAdd } from "../../values/maps.ts";
import { dataPath } from "../context.ts";
import { Refusal, reporting } from "../failure.ts";
import { putInPlace, withScratch } from "../files.ts";
import { inParallel, type Installation } from "../installation.ts";
import { copyFolder, fetchPackage, findInside, findRelease, type Package, type Release } from "./fetch.ts";
import { readManifest, usableRecord, writeManifest, type Manifest } from "./manifest.ts";
import { formatModuleSource, joinInside, parseModuleSource, withoutSecrets, type RegistrySource } from "./source.ts";

interface Trees {
  readonly config: Config;
  /** The modules that test files run, by their keys. */
  readonly tested?: ReadonlyMap<string, Config>;
}

/**
 * Loads the configuration, fetches at once all the modules that it lacked, and loads it again, since those may call
 * others. Gives what the last `load` gave.
 */
export async function installModules<Loaded extends Trees>(
  load: (locate: LocateModule, diagnostics: Diagnostics) => Promise<Loaded | undefined>,
  upgrade: boolean,
  installation: Installation,
  diagnostics: Diagnostics,
): Promise<Loaded | undefined> {
  return reporting("Cannot install the modules.", undefined, diagnostics, async () => {
    const installer = new ModuleInstaller(upgrade, installation);
    for (;;) {
      const found = new Diagnostics();
      const loaded = await load(installer.locate, found);
      if (!installer.lacksAny) {
        diagnostics.addAll(found.all);
        if (loaded) installer.recordTrees(loaded);
        return loaded;
      }
      if (!(await installer.fetchLacking(diagnostics))) return undefined;
    }
  });
}

/** By source, so that each is fetched once, however many calls use it. */
type Packages = Map<string, Promise<Package>>;

class ModuleInstaller {
  readonly #manifest: Manifest;
  readonly #lacking: ModuleRequest[] = [];
  /** The folder of each module that this run has installed. */
  readonly #fresh = new Map<string, string>();
  readonly #releases = new Map<string, Promise<Release>>();

  constructor(
    private readonly upgrade: boolean,
    private readonly installation: Installation,
  ) {
    this.#manifest = readManifest(installation.context);
  }

  get lacksAny(): boolean {
    return this.#lacking.length > 0;
  }

  readonly locate: LocateModule = (request, diagnostics) =>
    reporting(cannotInstall(request), request.range, diagnostics, async () => {
      const record = usableRecord(this.#manifest, request, this.installation.context);
      const usable = record instanceof Refusal || this.upgrade ? undefined : record.directory;
      const directory = this.#fresh.get(request.key) ?? usable;
      if (directory === undefined) this.#lacking.push(request);
      return directory;
    });

  async fetchLacking(diagnostics: Diagnostics): Promise<boolean> {
    const errors = diagnostics.errorsSeen;
    await withScratch(dataPath(this.installation.context), async (scratch) => {
      const packages: Packages = new Map();
      await inParallel(this.#lacking.splice(0), (request) =>
        reporting(cannotInstall(request), request.range, diagnostics, () => this.#install(request, packages, scratch)),
      );
    });
    return diagnostics.errorsSeen === errors;
  }

  async #install({ key, ...request }: ModuleRequest, packages: Packages, scratch: string): Promise<void> {
    const { context, reporter, signal } = this.installation;
    signal.throwIfAborted();
    const source = parseModuleSource(request.source);
    const release = source.kind === "registry" ? await this.#release(source, request.version) : { location: source };
    const version = "version" in release ? release.version : undefined;
    const address = formatModuleSource(source);
    reporter.note(`Downloading ${[withoutSecrets(address), version].filter(Boolean).join(" ")} for ${key}...`);

    const { folder, subdirectory } = await getOrAdd(
      packages,
      formatModuleSource({ ...release.location, subdirectory: "" }),
      () => fetchPackage(release.location, mkdtempSync(join(scratch, "download-")), this.installation),
    );
    const steps = [subdirectory, release.location.subdirectory, source.kind === "registry" ? source.subdirectory : ""];
    const inside = findInside(folder, joinInside(...steps));
    const staged = join(scratch, `module.${key}`);
    copyFolder(folder, staged);
    // If this is killed halfway, the manifest must not take the new files for the old source's.
    if (this.#manifest.delete(key)) writeManifest(context, this.#manifest);
    putInPlace(staged, dataPath(context, "modules", key));
    const directory = posix.join(context.dataDirectory, "modules", key, inside);
    this.#manifest.set(key, { source: address, version, directory });
    writeManifest(context, this.#manifest);
    this.#fresh.set(key, directory);
    reporter.note(`- ${key} in ${directory}`);
  }

  #release(source: RegistrySource, constraint: string | undefined): Promise<Release> {
    const id = JSON.stringify([source.host, source.name, constraint]);
    return getOrAdd(this.#releases, id, () => findRelease(source, constraint, this.installation.web));
  }

  /** OpenTofu wants the local modules in the manifest too. */
  recordTrees({ config, tested = new Map() }: Trees): void {
    if (config.children.size + tested.size === 0) return;
    const all = [["", config] as const, ...tested].flatMap(([start, root]) =>
      configsOf(root).map((each) => ({ ...each, key: [...(start ? [start] : []), ...each.path].join(".") })),
    );
    const records = all.map(({ key, module: { directory }, source }) => {
      const address = source?.address.replaceAll("\\", "/") ?? "";
      const installed = /^\.\.?\//.test(address) ? undefined : this.#manifest.get(key);
      return [key, installed ?? { source: localAddress(address), directory }] as const;
    });
    writeManifest(this.installation.context, new Map(records));
  }
}

const cannotInstall = ({ key }: ModuleRequest): string => `Cannot install the module "${key}".`;

/** As OpenTofu spells a local source in the manifest: cleaned, but still starting with a dot. */
function localAddress(address: string): string {
  if (address === "") return address;
  const path = posix.join(address, ".").replace(/\/$/, "");
  if (path === "." || path === "..") return `${path}/`;
  return path.startsWith("../") ? path : `./${path}`;
}
