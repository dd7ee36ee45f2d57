import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { userPath, type RunEnvironment } from "../platform/environment.ts";
import { Failure } from "../platform/failure.ts";
import { connect, type Connection, type ConnectOptions } from "../platform/ssh/connect.ts";
import { Locked, unreachable } from "../platform/ssh/failures.ts";
import { knownHostsText, parsePublicKey } from "../platform/ssh/known-hosts.ts";
import { readText, type KnownHosts, type Login } from "../platform/ssh/login.ts";
import { askPassphrase } from "../platform/ssh/passphrase.ts";
import { KEY_PROBLEMS, readPrivateKey, type KeyProblem, type PrivateKey } from "../platform/ssh/private-key.ts";
import { getOrAdd } from "../values/maps.ts";
import type { SshSettings } from "./settings.ts";

/** What a login takes from a run. */
export interface LoginContext extends RunEnvironment {
  /** Whether a person may be asked for a passphrase. */
  readonly mayAsk?: boolean;
}

const PASSPHRASE_TRIES = 3;

/** Logs in as `ssh` blocks say. A fleet shares its key, so each is read, and its passphrase asked for, only once. */
export class Logins {
  readonly #keys = new Map<string, Promise<PrivateKey | KeyProblem>>();
  readonly #answers = new Map<string, Promise<PrivateKey | undefined>>();
  /** Questions are asked one at a time. */
  #lastQuestion: Promise<PrivateKey | undefined> = Promise.resolve(undefined);

  constructor(private readonly context: LoginContext) {}

  async connect(ssh: SshSettings, options: Pick<ConnectOptions, "signal" | "waitSeconds">): Promise<Connection> {
    const { directory, environment } = this.context;
    const sudo = ssh.sudo ? { password: ssh.sudo_password } : undefined;
    const unlocked: PrivateKey[] = [];
    for (let login = await this.#loginFor(ssh); ;) {
      try {
        return await connect({ ...login, unlocked }, { directory, environment, sudo, ...options });
      } catch (error) {
        if (!(error instanceof Locked)) throw error;
        const file = resolve(directory, error.file);
        const key = await this.#unlock(file, ssh, options.signal);
        if (!key) throw error;
        if (unlocked.includes(key)) throw unreachable(login, `it does not accept the key ${file}`);
        unlocked.push(key);
        if (login.key && "file" in login.key && login.key.file === file) login = { ...login, key };
      }
    }
  }

  #read(text: string, passphrase: string | undefined): Promise<PrivateKey | KeyProblem> {
    return getOrAdd(this.#keys, JSON.stringify([text, passphrase]), () => readPrivateKey(text, passphrase));
  }

  async #unlock(file: string, ssh: SshSettings, signal: AbortSignal | undefined): Promise<PrivateKey | undefined> {
    const text = readText(file);
    if (ssh.private_key_passphrase !== undefined) {
      const key = await this.#read(text, ssh.private_key_passphrase);
      if (typeof key === "string") throw unusable(ssh, file, key);
      return key;
    }
    const ask = async (): Promise<PrivateKey | undefined> => {
      for (let tries = 0; this.context.mayAsk && tries < PASSPHRASE_TRIES; tries++) {
        const answer = await askPassphrase(`${tries > 0 ? "That is wrong. " : ""}Passphrase for ${file}: `, signal);
        const key = answer === undefined ? undefined : await readPrivateKey(text, answer);
        if (key !== "passphrase") return typeof key === "string" ? undefined : key;
      }
      return undefined;
    };
    return getOrAdd(this.#answers, file, () => (this.#lastQuestion = this.#lastQuestion.then(ask)));
  }

  async #loginFor(ssh: SshSettings): Promise<Login> {
    const { host, port, user, jump, config_file: config } = ssh;
    const keyFile = ssh.private_key_file === undefined ? undefined : userPath(ssh.private_key_file, this.context);
    const beside = keyFile !== undefined && existsSync(`${keyFile}-cert.pub`) ? `${keyFile}-cert.pub` : undefined;
    return {
      host,
      port,
      user,
      jump,
      config: config === undefined ? "usual" : { file: userPath(config, this.context) },
      key: await this.#keyFor(ssh, keyFile),
      hasPassphrase: ssh.private_key_passphrase !== undefined,
      certificate: ssh.certificate ?? (beside && readText(beside)),
      agent: "unless key",
      knownHosts: this.#knownHostsFor(ssh),
      seconds: ssh.timeout,
    };
  }

  async #keyFor(ssh: SshSettings, file: string | undefined): Promise<Login["key"]> {
    const text = file === undefined ? ssh.private_key : readText(file);
    if (text === undefined) return undefined;
    const key = await this.#read(text, ssh.private_key_passphrase);
    if (typeof key !== "string") return key;
    // ssh may find it in the agent, or on a hardware token.
    const isForSsh = key === "format" ? text.includes("PRIVATE KEY") : key !== "passphrase";
    if (file !== undefined && isForSsh) return { file };
    throw unusable(ssh, ssh.private_key_file ?? "private_key", key);
  }

  #knownHostsFor({ host_key: written, known_hosts_file: file }: SshSettings): KnownHosts | undefined {
    const key = written === undefined ? undefined : parsePublicKey(written);
    if (key) return { text: knownHostsText({ keys: [key], revoked: [] }), origin: "host_key", isPinned: true };
    return file === undefined ? undefined : { text: readText(userPath(file, this.context)), origin: file };
  }
}

function unusable({ host }: SshSettings, name: string, problem: KeyProblem): Failure {
  const advice = problem === "locked" ? ". Set private_key_passphrase" : "";
  return new Failure(`Cannot use the private key for ${host}`, `${name}: ${KEY_PROBLEMS[problem]}${advice}.`);
}
