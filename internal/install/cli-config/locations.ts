import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { namesIn } from "../files.ts";

export function homeFolder(environment: NodeJS.ProcessEnv): string {
  return environment.HOME || homedir();
}

/** The file that the user asked for in place of the usual ones. */
export function chosenConfigFile(environment: NodeJS.ProcessEnv): string | undefined {
  return environment.TF_CLI_CONFIG_FILE || environment.TERRAFORM_CONFIG || undefined;
}

/** In order of precedence. */
export function usualConfigFiles(environment: NodeJS.ProcessEnv): string[] {
  const home = homeFolder(environment);
  const xdg = environment.XDG_CONFIG_HOME ? [join(environment.XDG_CONFIG_HOME, "opentofu")] : [];
  const main = [join(home, ".tofurc"), join(home, ".terraformrc"), ...xdg.map((folder) => join(folder, "tofurc"))];
  const folder = [join(home, ".terraform.d"), ...xdg].find(existsSync);
  const others = folder === undefined ? [] : namesIn(folder).map((name) => join(folder, name));
  return [...main.filter(existsSync).slice(0, 1), ...others.filter((path) => /\.tfrc(\.json)?$/.test(path))];
}

/** The folders that serve as mirrors when no `provider_installation` block says otherwise. */
export function impliedMirrors(directory: string, environment: NodeJS.ProcessEnv): string[] {
  return [join(directory, "terraform.d", "plugins"), ...pluginFolders(environment)].filter(existsSync);
}

/** The user's and the system's folders for plugins, whether they exist or not. */
export function pluginFolders(environment: NodeJS.ProcessEnv): string[] {
  const home = homeFolder(environment);
  const data = environment.XDG_DATA_HOME || join(home, ".local", "share");
  const shared = (environment.XDG_DATA_DIRS || "/usr/local/share:/usr/share").split(":");
  const system =
    process.platform === "darwin"
      ? [home, "/"].map((root) => join(root, "Library", "Application Support", "io.terraform"))
      : [join(data, "opentofu"), ...[data, ...shared].map((root) => join(root, "terraform"))];
  return [join(home, ".terraform.d"), ...system].map((folder) => join(folder, "plugins"));
}
