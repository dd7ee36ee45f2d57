import { existsSync } from "node:fs";
import { userPath, type RunEnvironment } from "../platform/environment.ts";
import { Failure } from "../platform/failure.ts";
import { connect, type Connection, type ConnectOptions } from "../platform/ssh/connect.ts";
import { knownHostsText, parsePublicKey } from "../platform/ssh/known-hosts.ts";
import { readText, type KnownHosts, type Login } from "../platform/ssh/login.ts";
import { KEY_PROBLEMS, readPrivateKey, type KeyProblem, type PrivateKey } from "../platform/ssh/private-key.ts";
import { getOrAdd } from "../values/maps.ts";
import type { SshSettings } from "./settings.ts";

/** Logs in as `ssh` blocks say. A fleet shares its key, and a passphrase is slow to check, so each is read once. */
export class Logins {
  readonly #keys = new Map<string, Promise<PrivateKey | KeyProblem>>();

  constructor(private readonly context: RunEnvironment) {}

  async connect(ssh: SshSettings, options: Pick<ConnectOptions, "signal" | "waitSeconds">): Promise<Connection> {
    const { directory, environment } = this.context;
    const sudo = ssh.sudo ? { password: ssh.sudo_password } : undefined;
    return connect(await this.#loginFor(ssh), { directory, environment, sudo, ...options });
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
      certificate: ssh.certificate ?? (beside && readText(beside)),
      agent: "unless key",
      knownHosts: this.#knownHostsFor(ssh),
      seconds: ssh.timeout,
    };
  }

  async #keyFor(ssh: SshSettings, file: string | undefined): Promise<Login["key"]> {
    const text = file === undefined ? ssh.private_key : readText(file);
    if (text === undefined) return undefined;
    const passphrase = ssh.private_key_passphrase;
    const key = await getOrAdd(this.#keys, JSON.stringify([text, passphrase]), () => readPrivateKey(text, passphrase));
    if (typeof key !== "string") return key;
    // ssh may find it in the agent, or on a hardware token.
    const isForSsh = key === "format" ? text.includes("OPENSSH PRIVATE KEY") : key !== "passphrase";
    if (file !== undefined && isForSsh) return { file };
    const advice = key === "locked" ? ". Set private_key_passphrase" : "";
    const detail = `${ssh.private_key_file ?? "private_key"}: ${KEY_PROBLEMS[key]}${advice}.`;
    throw new Failure(`Cannot use the private key for ${ssh.host}`, detail);
  }

  #knownHostsFor({ host_key: written, known_hosts_file: file }: SshSettings): KnownHosts | undefined {
    const key = written === undefined ? undefined : parsePublicKey(written);
    if (key) return { text: knownHostsText({ keys: [key], revoked: [] }), origin: "host_key", isPinned: true };
    return file === undefined ? undefined : { text: readText(userPath(file, this.context)), origin: file };
  }
}
