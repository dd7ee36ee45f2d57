import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { DEFAULT_REGISTRY, parseProviderSource, type ProviderSource } from "../../addresses/provider.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { didYouMean } from "../../diagnostics/suggest.ts";
import { homeFolder, type RunEnvironment } from "../../platform/environment.ts";
import type { InstallContext } from "../context.ts";
import { reporting } from "../failure.ts";
import { namesIn, readText } from "../files.ts";
import { decodeOci, type OciConfig } from "./oci.ts";
import { invalidSetting, named, parseSettings, valuesOf, type Setting } from "./settings.ts";

/** Each kind of method, and the argument that says where it looks. */
const METHODS = { direct: "", filesystem_mirror: "path", network_mirror: "url", oci_mirror: "repository_template" };

export interface InstallMethod {
  readonly kind: keyof typeof METHODS;
  readonly location: string;
  /** Patterns of three parts, any of which may be `*`. No pattern to include means every provider. */
  readonly include: readonly string[];
  readonly exclude: readonly string[];
}

/** What `.tofurc`, `.terraformrc` and the environment say about installing. */
export interface CliConfig {
  /** Absent without a `provider_installation` block. */
  readonly methods?: readonly InstallMethod[];
  readonly devOverrides: ReadonlyMap<ProviderSource, string>;
  readonly pluginCache?: string;
  readonly cacheMayBreakLockFile: boolean;
  /** By host. */
  readonly tokens: ReadonlyMap<string, string>;
  readonly credentialsHelper?: { readonly name: string; readonly args: readonly string[] };
  /** By host, what stands in for its discovery document. */
  readonly services: ReadonlyMap<string, ReadonlyMap<string, string>>;
  readonly oci: OciConfig;
}

export function readCliConfig(context: InstallContext, diagnostics: Diagnostics): Promise<CliConfig | undefined> {
  return reporting("Cannot read the CLI configuration.", undefined, diagnostics, async () => {
    const chosen = context.environment.TF_CLI_CONFIG_FILE || context.environment.TERRAFORM_CONFIG;
    const settings = (chosen ? [chosen] : usualConfigFiles(context)).flatMap((path) => {
      const text = readText(resolve(context.directory, path));
      if (text === undefined) {
        const advice = chosen ? " Create it, or unset TF_CLI_CONFIG_FILE and TERRAFORM_CONFIG." : "";
        diagnostics.warn("CLI configuration not found", `There is no file ${path}.${advice}`);
      }
      return parseSettings(path, text ?? "");
    });
    return decode(settings, context);
  });
}

function decode(settings: readonly Setting[], { directory, environment }: InstallContext): CliConfig {
  const labelled = (type: string): Setting[] => named(settings, type).flatMap(({ children }) => children);
  const [installation, repeated] = named(settings, "provider_installation");
  if (repeated) throw invalidSetting(repeated.where, `provider_installation is already set at ${installation?.where}.`);

  const expand = (text: string): string => text.replace(/\$\{?(\w+)\}?/g, (_, name: string) => environment[name] ?? "");
  const cache = environment.TF_PLUGIN_CACHE_DIR || expand(valuesOf(settings, "plugin_cache_dir")[0] ?? "");
  const [helper] = labelled("credentials_helper");
  const overrides = named(installation?.children ?? [], "dev_overrides").flatMap(({ children }) => children);
  return {
    methods: installation?.children.filter(({ name }) => name !== "dev_overrides").map(decodeMethod),
    devOverrides: new Map(overrides.map((setting) => decodeOverride(setting, directory))),
    pluginCache: cache ? resolve(directory, cache) : undefined,
    cacheMayBreakLockFile:
      !["", "0"].includes(environment.TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE ?? "") ||
      valuesOf(settings, "plugin_cache_may_break_dependency_lock_file").includes("true"),
    tokens: new Map(
      labelled("credentials").flatMap(({ name, children }) =>
        valuesOf(children, "token").map((token) => [canonicalHost(name), token] as const),
      ),
    ),
    credentialsHelper: helper && { name: helper.name, args: valuesOf(helper.children, "args") },
    services: new Map(labelled("host").map((host) => [canonicalHost(host.name), decodeServices(host)])),
    oci: decodeOci(settings, directory),
  };
}

/** In lower case and Punycode, without the port 443. */
export function canonicalHost(host: string): string {
  return URL.canParse(`https://${host}`) ? new URL(`https://${host}`).host : host;
}

function decodeServices({ children }: Setting): Map<string, string> {
  const services = named(children, "services").flatMap((setting) => setting.children);
  return new Map(services.map(({ name, values }) => [name, values[0] ?? ""]));
}

function decodeOverride({ name, values: [path], where }: Setting, directory: string): [ProviderSource, string] {
  const source = parseProviderSource(name);
  if (!source || !path) throw invalidSetting(where, 'Write an override as "namespace/type" = "/path/to/folder".');
  return [source, resolve(directory, path)];
}

const isMethodKind = (name: string): name is InstallMethod["kind"] => Object.hasOwn(METHODS, name);

function decodeMethod({ name, children, where }: Setting): InstallMethod {
  if (!isMethodKind(name)) {
    throw invalidSetting(where, `"${name}" is not an installation method.${didYouMean(name, Object.keys(METHODS))}`);
  }
  const [location = ""] = valuesOf(children, METHODS[name]);
  if (name !== "direct" && !location) throw invalidSetting(where, `A ${name} block needs a ${METHODS[name]}.`);
  const patterns = (list: string): string[] => valuesOf(children, list).map((text) => decodePattern(text, where));
  return { kind: name, location, include: patterns("include"), exclude: patterns("exclude") };
}

function decodePattern(text: string, where: string): string {
  const [, host = DEFAULT_REGISTRY, rest] = /^(?:(\*|[^/*]+)\/)?((?:\*|[\w-]+)\/(?:\*|[\w-]+))$/.exec(text) ?? [];
  if (rest === undefined) throw invalidSetting(where, `"${text}" is not a pattern such as "example.com/*/*".`);
  return `${host}/${rest}`.toLowerCase();
}

export function methodServes({ include, exclude }: InstallMethod, source: ProviderSource): boolean {
  const parts = source.split("/");
  const matches = (pattern: string): boolean =>
    pattern.split("/").every((part, index) => part === "*" || part === parts[index]);
  return (include.length === 0 || include.some(matches)) && !exclude.some(matches);
}

/** In order of precedence. */
function usualConfigFiles(run: RunEnvironment): string[] {
  const { directory, environment } = run;
  const home = homeFolder(run);
  const xdg = environment.XDG_CONFIG_HOME ? [resolve(directory, environment.XDG_CONFIG_HOME, "opentofu")] : [];
  const main = [join(home, ".tofurc"), join(home, ".terraformrc"), ...xdg.map((folder) => join(folder, "tofurc"))];
  const folder = configFolder(run);
  const others = namesIn(folder).map((name) => join(folder, name));
  return [...main.filter(existsSync).slice(0, 1), ...others.filter((path) => /\.tfrc(\.json)?$/.test(path))];
}

/** Holds further configuration files, and the one that `login` writes. */
export function configFolder(run: RunEnvironment): string {
  const [usual, xdg] = [join(homeFolder(run), ".terraform.d"), run.environment.XDG_CONFIG_HOME];
  return xdg && !existsSync(usual) ? resolve(run.directory, xdg, "opentofu") : usual;
}

/** The folders that serve as mirrors when no `provider_installation` block says otherwise. */
export function impliedMirrors(run: RunEnvironment): string[] {
  return [join(run.directory, "terraform.d", "plugins"), ...pluginFolders(run)].filter(existsSync);
}

/** The user's and the system's folders for plugins, whether they exist or not. */
export function pluginFolders(run: RunEnvironment): string[] {
  const { directory, environment } = run;
  const home = homeFolder(run);
  const data = environment.XDG_DATA_HOME || join(home, ".local", "share");
  const shared = (environment.XDG_DATA_DIRS || "/usr/local/share:/usr/share").split(":");
  const system =
    process.platform === "darwin"
      ? [home, "/"].map((root) => join(root, "Library", "Application Support", "io.terraform"))
      : [join(data, "opentofu"), ...[data, ...shared].map((root) => join(root, "terraform"))];
  return [join(home, ".terraform.d"), ...system].map((folder) => resolve(directory, folder, "plugins"));
}
