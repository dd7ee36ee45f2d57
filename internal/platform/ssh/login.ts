// Turns a login into the files, arguments and environment of OpenSSH's client.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import type { Server } from "node:net";
import { basename, join, resolve } from "node:path";
import { account, homeFolder, type RunEnvironment } from "../environment.ts";
import { Failure, fileFailure, systemWordsFor } from "../failure.ts";
import { serveAgent } from "./agent.ts";
import type { PrivateKey } from "./private-key.ts";

export interface Login {
  /** A name, an address or an alias. What is left out below comes from the configuration files. */
  readonly host: string;
  readonly port?: number;
  readonly user?: string;
  /** The path of a file to read in place of the usual ones. With `none`, the usual keys are not tried either. */
  readonly config: "usual" | "none" | { readonly file: string };
  /** The key that the configuration names. One that cairn cannot read itself is left to ssh, as a file. */
  readonly key?: PrivateKey | { readonly file: string };
  /** Other keys that ssh may use, as it would those of an agent. */
  readonly unlocked?: readonly PrivateKey[];
  readonly certificate?: string;
  readonly password?: string;
  /** Whether the keys of the user's agent are tried: beside `key`, only without it, or never. */
  readonly agent: "always" | "unless key" | "never";
  /** In place of the files that ssh would read. */
  readonly knownHosts?: KnownHosts;
  /** Machines to reach it through, as for `ssh -J`. They share its key and its known hosts. */
  readonly jump?: string;
  /** The same, for one that has credentials of its own. */
  readonly bastion?: Login;
  /** For one attempt. */
  readonly seconds: number;
}

export interface KnownHosts {
  /** In the format of a known_hosts file. */
  readonly text: string;
  /** Where it comes from, for messages. */
  readonly origin: string;
  /** It is about this machine alone, whatever the name, and so says nothing of a jump host. */
  readonly isPinned?: boolean;
  /** Any key will do that is not revoked. */
  readonly acceptsUnknown?: boolean;
}

export interface Invocation {
  /** They end with the host. */
  readonly args: readonly string[];
  readonly environment: NodeJS.ProcessEnv;
  /** To be closed once ssh has logged in. */
  readonly agents: readonly Server[];
}

/** ssh puts both into the user's `ProxyCommand` and `Match exec`, where a shell reads them. */
export const HOST_NAME = /^[\w:][\w:.%-]*$/;
export const USER_NAME = /^(?!-)[^\s\p{C}'`";&<>|(){}$%*?[\]~#!]+(?: [\w.@-]+)*\$?$/u;
const HOP = String.raw`(?:\w[\w.@-]*@)?(?:\w[\w.-]*|\[[\da-fA-F:.]+\])(?::\d{1,5})?`;
export const JUMP = new RegExp(`^${HOP}(?:,${HOP})*$`);

/** The first value of a setting wins, so these precede the user's. ssh reads the same file for each jump host. */
const FIXED = [
  "StrictHostKeyChecking yes",
  "NoHostAuthenticationForLocalhost no",
  "UpdateHostKeys no",
  "CheckHostIP no",
  "ControlMaster no",
  "ControlPersist no",
  "ClearAllForwardings yes",
  "ForwardAgent no",
  "ForwardX11 no",
  "Tunnel no",
  "PermitLocalCommand no",
  "RemoteCommand none",
  "RequestTTY no",
  "LogLevel INFO",
  "ServerAliveCountMax 3",
];

const LONGEST_SILENCE_SECONDS = 15;
const USUAL_KEYS = ["id_rsa", "id_ecdsa", "id_ecdsa_sk", "id_ed25519", "id_ed25519_sk"];
const SYSTEM_CONFIG = "/etc/ssh/ssh_config";

/** `folder` is private, and its path needs no quotes. Nothing secret is written there. */
export async function invocationOf(login: Login, folder: string, run: RunEnvironment): Promise<Invocation> {
  const { host, port, user, key, certificate, password, knownHosts, jump, bastion } = login;
  checkNames(login);
  const put = (name: string, text: string, mode = 0o600): string => {
    writeFileSync(join(folder, name), text, { mode });
    return join(folder, name);
  };
  // These are for the machine itself: ssh does not pass them on to a jump host.
  const args: string[] = [];
  const set = (name: string, value: string): void => void args.push("-o", `${name}=${value}`);
  const environment = { ...run.environment };
  const agents: Server[] = [];

  if (bastion) {
    mkdirSync(join(folder, "bastion"));
    const through = await invocationOf(bastion, join(folder, "bastion"), run);
    const own = ["SSH_AUTH_SOCK", "SSH_ASKPASS"].map((name) => `${name}=${through.environment[name] ?? ""}`);
    set(
      "ProxyCommand",
      ["env", ...own, "ssh"].map(proxyWord).join(" ") + ` -W '[%h]:%p' ${through.args.map(proxyWord).join(" ")}`,
    );
    Object.assign(environment, through.environment, { SHELL: "/bin/sh" });
    agents.push(...through.agents);
  }

  const { SSH_AUTH_SOCK: socket } = run.environment;
  environment.SSH_AUTH_SOCK = socket && login.agent !== "never" ? resolve(run.directory, socket) : undefined;
  const held = [...(key && "blob" in key ? [key] : []), ...(login.unlocked ?? [])];
  if (held.length > 0) {
    agents.push(await serveAgent(join(folder, "agent"), held, environment.SSH_AUTH_SOCK));
    environment.SSH_AUTH_SOCK = join(folder, "agent");
    set("IdentityAgent", "SSH_AUTH_SOCK");
  }
  if (key)
    set(
      "IdentityFile",
      "file" in key ? quoted(key.file) : put("key.pub", `${key.type} ${key.blob.toString("base64")}\n`),
    );
  if (key && login.agent !== "always") set("IdentitiesOnly", "yes");
  if (certificate !== undefined) set("CertificateFile", put("certificate.pub", `${certificate.trim()}\n`));

  if (password !== undefined) {
    // Only its own user can read a process's environment. Before version 8.4, ssh runs the program only with a DISPLAY.
    const variable = `cairn_password_${basename(folder).replace(/\W/g, "_")}`;
    const program = put("askpass", `#!/bin/sh\nprintf '%s\\n' "$${variable}"\n`, 0o700);
    Object.assign(environment, {
      [variable]: password,
      SSH_ASKPASS: program,
      SSH_ASKPASS_REQUIRE: "force",
      DISPLAY: ":",
    });
    set("NumberOfPasswordPrompts", "1");
  }

  const known = knownHosts && put("known_hosts", knownHosts.text);
  if (known) {
    set("UserKnownHostsFile", known);
    set("GlobalKnownHostsFile", "/dev/null");
    set("VerifyHostKeyDNS", "no");
    if (knownHosts.acceptsUnknown) set("StrictHostKeyChecking", "accept-new");
  }

  // Without a program to ask, ssh would try an empty password.
  const mayAsk = password !== undefined || (login.config !== "none" && Boolean(run.environment.SSH_ASKPASS));
  const config = [
    ...FIXED,
    `BatchMode ${mayAsk ? "no" : "yes"}`,
    `ServerAliveInterval ${Math.ceil(Math.min(login.seconds, LONGEST_SILENCE_SECONDS))}`,
    ...(login.config === "none" ? ["IdentityFile none"] : usersConfig(login, known, run)),
  ];
  args.push("-F", put("config", `${config.join("\n")}\n`));
  if (jump !== undefined) args.push("-J", jump);
  if (port !== undefined) args.push("-p", String(port));
  if (user !== undefined) args.push("-l", user);
  return { args: [...args, "--", host], environment, agents };
}

/** How many lines precede the copy of a `config` file, in the file that ssh reads. */
export const LINES_BEFORE_CONFIG = FIXED.length + 2;

function checkNames({ host, user, jump }: Login): void {
  const checks = [
    ["host", host, HOST_NAME],
    ["user", user, USER_NAME],
    ["jump", jump, JUMP],
  ] as const;
  for (const [what, name, form] of checks) {
    if (name !== undefined && !form.test(name))
      throw new Failure("Invalid connection", `${JSON.stringify(name)} cannot be the ${what} of an SSH login.`);
  }
}

/** The user's settings, and then defaults. ssh takes `~` for the account's home, where a run goes by its own HOME. */
function usersConfig({ config, key, knownHosts }: Login, known: string | undefined, run: RunEnvironment): string[] {
  const inHome = (name: string): string => join(homeFolder(run), ".ssh", name);
  const own =
    typeof config === "object"
      ? [readText(config.file).replaceAll("\r\n", "\n")]
      : [inHome("config"), SYSTEM_CONFIG].filter((path) => existsSync(path)).map((path) => `Include ${literal(path)}`);
  const files = [inHome("known_hosts"), ...(known && !knownHosts?.isPinned ? [known] : [])];
  const hasOtherHome = homeFolder(run) !== account()?.homedir;
  const keys = hasOtherHome && !key ? USUAL_KEYS.map(inHome).filter((path) => existsSync(path)) : [];
  return [
    ...own,
    "Host *",
    `UserKnownHostsFile ${files.map(quoted).join(" ")}`,
    ...(hasOtherHome ? [...keys.map((path) => `IdentityFile ${quoted(path)}`), "IdentityFile none"] : []),
  ];
}

/** Without the byte order mark that ssh would take for part of a word. */
export function readText(path: string): string {
  try {
    return readFileSync(path, "utf8").replace(/^\uFEFF/, "");
  } catch (error) {
    throw fileFailure("read", path, systemWordsFor(error));
  }
}

function literal(path: string): string {
  if (!/["\\\n\r]|\$\{/.test(path)) return `"${path}"`;
  throw new Failure(`Cannot give ${path} to ssh`, 'Its path holds a quote, a backslash, a line break or "${".');
}

/** For a setting in which ssh expands tokens such as `%h`. */
const quoted = (path: string): string => literal(path).replaceAll("%", "%%");

const proxyWord = (text: string): string => `'${text.replaceAll("'", `'\\''`).replaceAll("%", "%%")}'`;
