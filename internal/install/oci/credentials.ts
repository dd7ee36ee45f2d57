// Whose login goes to an OCI registry: the CLI configuration's, or the one that `docker login` and its kin have saved.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { homeFolder, type RunEnvironment } from "../../platform/environment.ts";
import type { OciCredentials, OciLogin } from "../cli-config/oci.ts";
import { entriesOf, field, parseDocument, textField } from "../documents.ts";
import { Refusal, systemCode } from "../failure.ts";
import { readText } from "../files.ts";
import type { Installation } from "../installation.ts";

/** The longest prefix wins, and among equals the first. */
export async function loginFor(host: string, name: string, installation: Installation): Promise<OciLogin | undefined> {
  const { credentials, files = usualFiles(installation.context) } = installation.config.oci;
  const address = `${canonical(host)}/${name}/`;
  const [best] = [...credentials, ...files.flatMap(credentialsIn)]
    .map(({ prefix, source }) => ({ prefix: canonical(prefix), source }))
    .filter(({ prefix }) => prefix === "" || address.startsWith(`${prefix}/`))
    .sort((a, b) => b.prefix.length - a.prefix.length);
  return best && ("helper" in best.source ? askHelper(best.source.helper, host, installation) : best.source);
}

/** Older entries are URLs, whose path means nothing. Docker Hub has three names. */
function canonical(prefix: string): string {
  const plain = prefix.toLowerCase().replace(/^https?:\/\/([^/]*).*/, "$1");
  return plain.replace(/^(?:index|registry-1)\.docker\.io(?=\/|$)/, "docker.io").replace(/\/$/, "");
}

function usualFiles(run: RunEnvironment): string[] {
  const { XDG_RUNTIME_DIR: runtime, XDG_CONFIG_HOME: config, REGISTRY_AUTH_FILE, DOCKER_CONFIG } = run.environment;
  const home = homeFolder(run);
  const folders = [process.platform === "linux" ? runtime : join(home, ".config"), config || join(home, ".config")];
  return [
    ...(REGISTRY_AUTH_FILE ? [resolve(run.directory, REGISTRY_AUTH_FILE)] : []),
    ...folders.flatMap((folder) => (folder ? resolve(run.directory, folder, "containers", "auth.json") : [])),
    resolve(run.directory, DOCKER_CONFIG || join(home, ".docker"), "config.json"),
    join(home, ".dockercfg"),
  ].filter(existsSync);
}

function credentialsIn(path: string): OciCredentials[] {
  const text = readText(path);
  const document = text === undefined ? undefined : parseDocument(text.trim() || "{}");
  if (document === undefined)
    throw new Refusal("Invalid credentials file", `${path} ${text === undefined ? "does not exist" : "is not JSON"}.`);
  const helpers = [...entriesOf(field(document, "credHelpers")), ["", field(document, "credsStore")] as const];
  const logins = entriesOf(field(document, "auths") ?? (path.endsWith(".dockercfg") ? document : {}));
  return [
    ...helpers.flatMap(([prefix, helper]) =>
      typeof helper === "string" && helper ? { prefix, source: { helper } } : [],
    ),
    // Beside a helper, Docker leaves an empty entry for each registry.
    ...logins.flatMap(([prefix, entry]) => {
      const source = savedLogin(entry);
      return source && prefix ? { prefix, source } : [];
    }),
  ];
}

function savedLogin(entry: unknown): OciLogin | undefined {
  const refreshToken = textField(entry, "identitytoken");
  if (refreshToken) return { refreshToken };
  const pair = Buffer.from(textField(entry, "auth") ?? "", "base64").toString();
  const [, username = textField(entry, "username"), password = textField(entry, "password")] =
    /^([^:]*):(.*)$/s.exec(pair) ?? [];
  return username && password ? { username, password } : undefined;
}

/** Speaks the protocol of Docker's credential helpers. What one prints may be a secret, so no message repeats it. */
function askHelper(helper: string, host: string, { context, signal }: Installation): Promise<OciLogin | undefined> {
  const program = `docker-credential-${helper}`;
  if (helper.includes("/")) throw new Refusal("Invalid credentials helper", `"${helper}" must be a name, not a path.`);
  const server = canonical(host) === "docker.io" ? "https://index.docker.io/v1/" : `https://${host}`;
  return new Promise((done, reject) => {
    const options = { cwd: context.directory, env: context.environment, signal };
    const child = execFile(program, ["get"], options, (error, stdout) => {
      const [username, secret] = ["Username", "Secret"].map((name) => textField(parseDocument(stdout), name));
      if (signal.aborted) reject(signal.reason as Error);
      else if (systemCode(error) === "ENOENT")
        reject(new Refusal("Credentials helper not found", `${program} is not on the PATH.`));
      else if (error && !stdout.includes("credentials not found"))
        reject(new Refusal("Credentials helper failed", `Run "echo ${server} | ${program} get" to see why.`));
      else if (!username || !secret) done(undefined);
      else done(username === "<token>" ? { refreshToken: secret } : { username, password: secret });
    });
    child.stdin?.on("error", () => {}).end(server);
  });
}
