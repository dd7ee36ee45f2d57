import { execFile } from "node:child_process";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { homeFolder, type RunEnvironment } from "../../platform/environment.ts";
import { replaceFile } from "../../platform/files/durable.ts";
import { basicAuthorization, type Headers } from "../../platform/http/request.ts";
import { canonicalHost, configFolder, pluginFolders, type CliConfig } from "../cli-config/config.ts";
import { entriesOf, field, parseDocument, textField } from "../documents.ts";
import { Refusal } from "../failure.ts";
import { namesIn, readText } from "../files.ts";
import { THIS_PLATFORM } from "../providers/builds.ts";

const TOKEN_PREFIX = "TF_TOKEN_";

/** A host's token: from `TF_TOKEN_*`, else a `credentials` block, else the credentials helper. */
export async function tokenFor(host: string, config: CliConfig, run: RunEnvironment): Promise<string | undefined> {
  const { environment } = run;
  const variable = Object.keys(environment).find((name) => name.startsWith(TOKEN_PREFIX) && hostIn(name) === host);
  const token = (variable && environment[variable]) || config.tokens.get(host);
  if (token !== undefined || !config.credentialsHelper) return token;
  return textField(parseDocument(await runHelper(config.credentialsHelper, "get", host, run)), "token");
}

/** Without a token, it forgets the host's. Gives the name of the place: the credentials helper, or OpenTofu's file. */
export async function saveToken(
  host: string,
  token: string | undefined,
  { credentialsHelper: helper }: CliConfig,
  run: RunEnvironment,
): Promise<string> {
  if (helper) {
    await runHelper(helper, token ? "store" : "forget", host, run, token && JSON.stringify({ token }));
    return `the credentials helper "${helper.name}"`;
  }
  const path = join(configFolder(run), "credentials.tfrc.json");
  // The file was read with the CLI configuration, unless TF_CLI_CONFIG_FILE hid it.
  const document = parseDocument(readText(path) ?? "{}");
  if (document === undefined) throw new Refusal("Invalid credentials file", `${path} is not JSON.`);
  const others = entriesOf(field(document, "credentials")).filter(([name]) => canonicalHost(name) !== host);
  const credentials = Object.fromEntries(token ? [...others, [host, { token }]] : others);
  replaceFile(path, `${JSON.stringify({ ...Object.fromEntries(entriesOf(document)), credentials }, null, 2)}\n`);
  return path;
}

/** A variable's name has `_` for a dot and may have `__` for a hyphen. */
function hostIn(variable: string): string {
  return canonicalHost(variable.slice(TOKEN_PREFIX.length).replaceAll("__", "-").replaceAll("_", "."));
}

async function runHelper(
  { name, args }: NonNullable<CliConfig["credentialsHelper"]>,
  verb: "get" | "store" | "forget",
  host: string,
  run: RunEnvironment,
  input = "",
): Promise<string> {
  const wanted = `terraform-credentials-${name}`;
  const [program] = pluginFolders(run)
    .flatMap((folder) => [folder, join(folder, THIS_PLATFORM)])
    .flatMap((folder) =>
      namesIn(folder).flatMap((file) => (file.split("_v")[0] === wanted ? [join(folder, file)] : [])),
    );
  if (!program) throw new Refusal("Credentials helper not found", `No plugin folder holds ${wanted}.`);
  // What it printed may hold a token, so none of that goes into the message.
  const options = { cwd: run.directory, env: run.environment };
  const running = promisify(execFile)(program, [...args, verb, host], options);
  running.child.stdin?.on("error", () => {}).end(input);
  const { stdout } = await running.catch(() => {
    throw new Refusal("Credentials helper failed", `Run "${program} ${verb} ${host}" to see why.`);
  });
  return stdout;
}

/** The login that `.netrc` has for exactly this machine. */
export function netrcLogin(url: URL, run: RunEnvironment): Headers {
  const path = resolve(run.directory, run.environment.NETRC || join(homeFolder(run), ".netrc"));
  const words = readText(path)?.split(/\s+/) ?? [];
  const start = words.findIndex((word, at) => words[at - 1] === "machine" && [url.host, url.hostname].includes(word));
  if (start < 0) return {};
  const end = words.findIndex((word, at) => at > start && (word === "machine" || word === "default"));
  const entry = words.slice(start + 1, end < 0 ? undefined : end);
  const after = (key: string): string => (entry.includes(key) ? (entry[entry.indexOf(key) + 1] ?? "") : "");
  return basicAuthorization(after("login"), after("password"));
}
