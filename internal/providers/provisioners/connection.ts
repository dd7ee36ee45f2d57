import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { homeOf } from "../../platform/environment.ts";
import { Failure, fileFailure } from "../../platform/failure.ts";
import { causeIn, runScript, type ScriptRequest } from "../../platform/processes/script.ts";
import type { Shell } from "../../platform/processes/shell.ts";
import { connect } from "../../platform/ssh/connect.ts";
import { knownHostsName, knownHostsText, parsePublicKey, trustedKeys } from "../../platform/ssh/known-hosts.ts";
import type { TrustedKeys } from "../../platform/ssh/known-hosts.ts";
import type { Login } from "../../platform/ssh/login.ts";
import { KEY_PROBLEMS, readPrivateKey } from "../../platform/ssh/private-key.ts";
import { sessionShell } from "../../platform/ssh/shell.ts";
import { secondsIn } from "../../values/duration.ts";
import { argumentsOf, type ProvisionerRequest } from "./arguments.ts";

type Endpoint = Record<"host" | "user" | "password" | "private_key" | "certificate" | "host_key", string> & {
  port: number;
};
type Bastion = { [Name in keyof Endpoint as `bastion_${Name}`]: Endpoint[Name] };
type Others = Record<"type" | "timeout" | "script_path" | "target_platform", string> & { agent: boolean };
export type Connection = Readonly<Partial<Endpoint & Bastion & Others>>;

const UNSUPPORTED = ["agent_identity", "proxy_host"];
/** The resource types that exist only to hold provisioners and values, and so make no machine. */
const PLACEHOLDER_TYPES = ["terraform_data", "null_resource"];
const ATTEMPT_SECONDS = 15;

const invalid = (detail: string): Failure => new Failure("Invalid connection", detail);
const unsupported = (what: string): Failure => new Failure("Unsupported connection", `cairn does not support ${what}.`);

export function connectionOf({ type, connection }: ProvisionerRequest): Connection {
  if (!connection) throw invalid(`The ${type} provisioner needs a connection block, in itself or in its resource.`);
  const args = argumentsOf<Connection & Record<string, unknown>>(connection);
  if ((args.type || "ssh") !== "ssh") throw unsupported(`type = "${args.type}", only "ssh"`);
  if ((args.target_platform || "unix") !== "unix") throw unsupported(`target_platform = "${args.target_platform}"`);
  const refused = UNSUPPORTED.find((name) => args[name]);
  if (refused) throw unsupported(`the argument ${refused}`);
  return args;
}

/** Waits for the machine until the connection's timeout, and hangs up when `use` is done. */
export async function withShell(
  connection: Connection,
  request: ProvisionerRequest,
  use: (shell: Shell) => Promise<void>,
): Promise<void> {
  const { directory, environment, signal, onLine } = request;
  const waitSeconds = timeoutIn(connection.timeout || "5m");
  const login = await loginFor(connection, Math.min(ATTEMPT_SECONDS, Math.max(waitSeconds, 1)), request);
  const check = login.knownHosts?.acceptsUnknown ? " Without host_key, its identity is not checked." : "";
  onLine(`Connecting to ${login.user}@${login.host} over SSH...${check}`);
  const client = await connect(login, { directory, environment, isShared: true, waitSeconds, signal });
  onLine("Connected!");
  // The machine ends whatever is running when its input closes.
  const hangUp = (): void => void client.close();
  signal.addEventListener("abort", hangUp);
  try {
    await use(sessionShell(client, request));
  } finally {
    signal.removeEventListener("abort", hangUp);
    await client.close();
  }
}

/** Runs one of cairn's scripts, whose first argument is the path that it writes. */
export async function write(
  shell: Shell,
  request: ScriptRequest & { readonly args: readonly [string, ...string[]] },
): Promise<void> {
  const reply = await runScript(shell, request);
  if (reply.status !== 0) throw fileFailure("write", request.args[0], causeIn(reply));
}

/** As in OpenTofu, the user's SSH configuration and key files play no part. */
async function loginFor(args: Connection, seconds: number, request: ProvisionerRequest): Promise<Login> {
  const common = { config: "none", agent: args.agent === false ? "never" : "always", seconds } as const;
  const target = { ...common, ...(await endpoint(args, "", request)) };
  if (!args.bastion_host) return target;
  const bastion = {
    host: args.bastion_host,
    port: args.bastion_port || args.port,
    user: args.bastion_user || args.user,
    password: args.bastion_password || args.password,
    private_key: args.bastion_private_key || args.private_key,
    certificate: args.bastion_certificate || (args.bastion_private_key ? undefined : args.certificate),
    host_key: args.bastion_host_key,
  };
  return { ...target, bastion: { ...common, ...(await endpoint(bastion, "bastion_", request)) } };
}

/** An empty string counts as not set, since configurations pass that for "none". */
async function endpoint(
  args: Partial<Endpoint>,
  prefix: string,
  request: ProvisionerRequest,
): Promise<Omit<Login, "config" | "agent" | "seconds">> {
  const { host, port, private_key: keyText, certificate, host_key: hostKey } = args;
  if (!host) throw invalid("The host must not be empty.");
  if (port && !(Number.isInteger(port) && port > 0 && port < 65_536))
    throw invalid(`${prefix}port must be from 1 to 65535.`);
  const key = keyText ? await readPrivateKey(keyText) : undefined;
  if (typeof key === "string") {
    const advice = key === "locked" ? "; load it into an SSH agent instead" : "";
    throw invalid(`Cannot use ${prefix}private_key: ${KEY_PROBLEMS[key]}${advice}.`);
  }
  if (certificate && !parsePublicKey(certificate)?.type.includes("-cert-"))
    throw invalid(`${prefix}certificate must be the text of a -cert.pub file.`);
  const pinned = hostKey ? parsePublicKey(hostKey) : undefined;
  if (hostKey && !pinned) throw invalid(`${prefix}host_key must be a public key, such as "ssh-ed25519 AAAA...".`);
  const address = { host: host.replace(/^\[(.*)\]$/, "$1"), port: port || 22 };
  const trusted = pinned ? { keys: [pinned], revoked: [] } : await knownKeys(address, request);
  return {
    ...address,
    user: args.user || "root",
    password: args.password || undefined,
    key,
    certificate: certificate || undefined,
    knownHosts: {
      text: knownHostsText(trusted),
      origin: pinned ? `${prefix}host_key` : "known_hosts",
      acceptsUnknown: trusted.keys.length === 0,
    },
  };
}

/** A machine that the configuration may have just made can have another's old address, so only revocations count. */
async function knownKeys(
  { host, port }: Pick<Endpoint, "host" | "port">,
  { environment, owner }: ProvisionerRequest,
): Promise<TrustedKeys> {
  const own = join(homeOf(environment), ".ssh", "known_hosts");
  // As for ssh, a file that cannot be read lists nothing.
  const texts = await Promise.all(
    [own, "/etc/ssh/ssh_known_hosts"].map((path) => readFile(path, "utf8").catch(() => "")),
  );
  const known = trustedKeys(texts.join("\n"), knownHostsName(host, port));
  const mayBeNew = !owner || !PLACEHOLDER_TYPES.includes(owner.type) || owner.dependsOnManaged;
  return mayBeNew ? { ...known, keys: [] } : known;
}

function timeoutIn(duration: string): number {
  const seconds = /^\d+$/.test(duration) ? Number(duration) : secondsIn(duration);
  if (seconds === undefined) throw invalid('The timeout must be a duration, such as "30s" or "5m".');
  return seconds;
}
