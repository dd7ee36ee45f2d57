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
  /** The caller can unlock a key itself, so nobody is to be asked for a passphrase. */
  readonly hasPassphrase?: boolean;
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

/** What ssh says when it would have asked for a key's passphrase. */
export const WANTS_PASSPHRASE = /^cairn was asked: Enter passphrase for key '(.*)': $/m;

/** `folder` is private, and its path needs no quotes. Nothing secret is written there. */
export async function invocationOf(login: Login, folder: string, run: RunEnvironment): Promise<Invocation> {
  checkNames(login);
  const invocation = new Invocation(folder, run);
  const { host, port, user, jump, bastion } = login;
  if (bastion) await invocation.goThrough(bastion);
  const offered = await invocation.offerKeys(login);
  const known = login.knownHosts && invocation.trust(login.knownHosts);
  const seconds = Math.ceil(Math.min(login.seconds, LONGEST_SILENCE_SECONDS));
  const fixed = [...FIXED, `ServerAliveInterval ${seconds}`, ...invocation.answerQuestions(login)];
  const users = login.config === "none" ? ["IdentityFile none"] : usersConfig(login, known, offered, run);
  invocation.linesBeforeConfig = fixed.length;
  const { args } = invocation;
  args.push("-F", invocation.put("config", `${[...fixed, ...users].join("\n")}\n`));
  if (jump !== undefined) args.push("-J", jump);
  if (port !== undefined) args.push("-p", String(port));
  if (user !== undefined) args.push("-l", user);
  args.push("--", host);
  return invocation;
}

export class Invocation {
  /** They are for the machine itself: of these, ssh passes only the configuration file on to a jump host. */
  readonly args: string[] = [];
  readonly environment: NodeJS.ProcessEnv;
  /** To be closed once ssh has logged in. */
  readonly agents: Server[] = [];
  /** How many lines precede the copy of a `config` file, in the file that ssh reads. */
  linesBeforeConfig = 0;

  constructor(
    readonly folder: string,
    private readonly run: RunEnvironment,
  ) {
    // Most systems have ssh send the locale along, and a command's answer would then depend on who runs cairn.
    this.environment = Object.fromEntries(
      Object.entries(run.environment).filter(([name]) => !/^(LANG$|LC_)/.test(name)),
    );
  }

  async goThrough(bastion: Login): Promise<void> {
    const folder = join(this.folder, "bastion");
    mkdirSync(folder);
    const { args, environment, agents } = await invocationOf(bastion, folder, this.run);
    const own = ["SSH_AUTH_SOCK", "SSH_ASKPASS"].map((name) => `${name}=${environment[name] ?? ""}`);
    const words = (list: readonly string[]): string => list.map(proxyWord).join(" ");
    this.#set("ProxyCommand", `env ${words(own)} ssh -W '[%h]:%p' ${words(args)}`);
    Object.assign(this.environment, environment, { SHELL: "/bin/sh" });
    this.agents.push(...agents);
  }

  /** Gives the lines of a configuration that name the same key and certificate. */
  async offerKeys({ key, unlocked = [], certificate, agent }: Login): Promise<string[]> {
    const { directory, environment } = this.run;
    const { SSH_AUTH_SOCK: socket } = environment;
    const usersAgent = socket && agent !== "never" ? resolve(directory, socket) : undefined;
    const held = key && "blob" in key ? [key, ...unlocked] : unlocked;
    this.environment.SSH_AUTH_SOCK = usersAgent;
    if (held.length > 0) {
      this.environment.SSH_AUTH_SOCK = join(this.folder, "agent");
      this.agents.push(await serveAgent(this.environment.SSH_AUTH_SOCK, held, usersAgent));
      this.#set("IdentityAgent", "SSH_AUTH_SOCK");
    }
    const files = new Map<string, string>();
    if (key) {
      const file = "file" in key ? key.file : this.put("key.pub", `${key.type} ${key.blob.toString("base64")}\n`);
      files.set("IdentityFile", quoted(file));
      if (agent !== "always") this.#set("IdentitiesOnly", "yes");
    }
    if (certificate !== undefined) files.set("CertificateFile", this.put("certificate.pub", `${certificate.trim()}\n`));
    for (const [name, file] of files) this.#set(name, file);
    return Array.from(files, (setting) => setting.join(" "));
  }

  /** Gives the path of the file. */
  trust({ text, acceptsUnknown }: KnownHosts): string {
    const file = this.put("known_hosts", text);
    this.#set("UserKnownHostsFile", file);
    this.#set("GlobalKnownHostsFile", "/dev/null");
    this.#set("VerifyHostKeyDNS", "no");
    if (acceptsUnknown) this.#set("StrictHostKeyChecking", "accept-new");
    return file;
  }

  /** ssh has no terminal, and runs a program to get an answer. Gives the settings that go with that. */
  answerQuestions({ password, config, hasPassphrase }: Login): string[] {
    if (config !== "none" && !hasPassphrase && canAsk(this.run.environment)) return [];
    // Only its own user can read a process's environment.
    const variable = `cairn_password_${basename(this.folder).replace(/\W/g, "_")}`;
    const script = password === undefined ? `echo "cairn was asked: $1" >&2; exit 1` : `printf '%s\\n' "$${variable}"`;
    Object.assign(this.environment, {
      [variable]: password,
      SSH_ASKPASS: this.put("askpass", `#!/bin/sh\n${script}\n`, 0o700),
      SSH_ASKPASS_REQUIRE: "force",
      // Before version 8.4, ssh runs the program only with a display.
      DISPLAY: this.environment.DISPLAY ?? ":",
    });
    // Without an answer, ssh would try an empty password.
    const methods = password === undefined ? ["PasswordAuthentication no", "KbdInteractiveAuthentication no"] : [];
    return ["BatchMode no", "NumberOfPasswordPrompts 1", ...methods];
  }

  put(name: string, text: string, mode = 0o600): string {
    const path = join(this.folder, name);
    writeFileSync(path, text, { mode });
    return path;
  }

  #set(name: string, value: string): void {
    this.args.push("-o", `${name}=${value}`);
  }
}

/** Some systems set SSH_ASKPASS for every login, but ssh runs it only with a display, or when told to. */
function canAsk({ SSH_ASKPASS, SSH_ASKPASS_REQUIRE: use, DISPLAY, WAYLAND_DISPLAY }: NodeJS.ProcessEnv): boolean {
  return Boolean(SSH_ASKPASS && use !== "never" && (use === "force" || DISPLAY || WAYLAND_DISPLAY));
}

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
function usersConfig(
  { host, config, key, knownHosts }: Login,
  known: string | undefined,
  offered: readonly string[],
  run: RunEnvironment,
): string[] {
  const inHome = (name: string): string => join(homeFolder(run), ".ssh", name);
  const own =
    typeof config === "object"
      ? [readText(config.file).replaceAll("\r\n", "\n")]
      : [inHome("config"), SYSTEM_CONFIG].filter((path) => existsSync(path)).map((path) => `Include ${literal(path)}`);
  const files = [inHome("known_hosts"), ...(known && !knownHosts?.isPinned ? [known] : [])];
  const hasOtherHome = homeFolder(run) !== account()?.homedir;
  const usual = USUAL_KEYS.map(inHome).flatMap((path) => (existsSync(path) ? [`IdentityFile ${quoted(path)}`] : []));
  return [
    ...own,
    "Host *",
    `UserKnownHostsFile ${files.map(quoted).join(" ")}`,
    ...(hasOtherHome ? [...(key ? [] : usual), "IdentityFile none"] : []),
    // For the jump hosts, which get none of the arguments. Once one key is named, ssh tries the usual ones only by name.
    `Host * !${host}`,
    ...offered,
    ...(key ? usual : []),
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
