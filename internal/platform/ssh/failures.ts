// What it means when ssh ends without having logged in. It exits with 255 for every cause, so only its words tell.
import { Failure } from "../failure.ts";
import { WANTS_PASSPHRASE, type Invocation, type Login } from "./login.ts";

/** A failure that may pass while a machine starts up. */
export class Unreachable extends Failure {}

/** The server hung up before it said anything, as sshd does when too many are logging in. */
export class Dropped extends Unreachable {}

/** The server, or its bastion, has shown another key than those that are trusted. */
export class OtherHostKey extends Failure {
  isOfBastion = false;
}

/** The server took no key, but ssh could not try the one in `file`. */
export class Locked extends Failure {
  constructor(
    host: string,
    readonly file: string,
  ) {
    super(
      `Cannot log in to ${host}`,
      `The key ${file} has a passphrase. Load it with ssh-add, or set private_key_passphrase.`,
    );
  }
}

export function unreachable({ host, port }: Login, cause: string, kind = Unreachable): Failure {
  const where = port === undefined ? host : `${host} on port ${port}`;
  return new kind(`Cannot connect to ${host}`, `SSH to ${where} failed: ${cause.replace(/\.$/, "")}.`);
}

export function loginFailure(login: Login, printed: string, { folder, linesBeforeConfig }: Invocation): Failure {
  const said = printed.replaceAll("\r", "").trim();
  if (/^Host key verification failed/m.test(said)) return hostKeyFailure(login, said, folder);
  if (/bad configuration options|^Bad owner or permissions|^(\/.*|command-line):? line \d+: /m.test(said)) {
    const file = typeof login.config === "object" ? login.config.file : "";
    const detail = said
      .replace(/\n.*terminating, \d+ bad configuration options/g, "")
      .replace(
        new RegExp(`${folder}/config:? line (\\d+)`, "g"),
        (_, line) => `${file} line ${line - linesBeforeConfig}`,
      );
    return new Failure("Invalid SSH configuration", `ssh says: ${detail}`);
  }
  const [, who] = /^(\S+): Permission denied \(/m.exec(said) ?? [];
  if (who !== undefined || /Too many authentication failures/.test(said)) {
    const locked = WANTS_PASSPHRASE.exec(printed)?.[1];
    if (locked !== undefined) return new Locked(login.host, locked);
    const keys = (said.match(/^(Load key|Permissions \d+ for|sign_and_send_pubkey:) .*/gm) ?? []).map(
      (line) => `. ${line}`,
    );
    return unreachable(login, `it accepts none of the credentials for ${who ?? "its user"}${keys.join("")}`);
  }
  // A jump host's complaint comes first, and the rest only follows from it.
  const [, address, cause] =
    /^(?:ssh: connect to host (\S+) port \d+|channel \d+: open failed(?:: connect failed)?): (.*)/m.exec(said) ?? [];
  if (cause !== undefined) {
    return unreachable(login, cause.toLowerCase() + (address && address !== login.host ? ` at ${address}` : ""));
  }
  if (/^ssh: Could not resolve/m.test(said))
    return unreachable(login, /Could not resolve.*/.exec(said)?.[0].toLowerCase() ?? said);
  // A jump host's banner may come first.
  if (/^((kex|ssh)_exchange_identification: |Connection (closed|reset) by )/m.test(said)) {
    return unreachable(login, "the connection was closed", Dropped);
  }
  return unreachable(login, said || "the connection was closed");
}

function hostKeyFailure({ host, knownHosts, bastion }: Login, said: string, folder: string): Failure {
  const name =
    /(?:is known for|[Hh]ost key for) (\S+) (?:and you have|has changed|is marked|was revoked)/.exec(said)?.[1] ?? host;
  const file = /^Offending .* in (.*):\d+$/m.exec(said)?.[1];
  const isOfBastion = file?.startsWith(`${folder}/bastion/`) ?? false;
  const given = isOfBastion ? bastion?.knownHosts : knownHosts;
  const origin = file !== undefined && !file.startsWith(folder) ? file : (given?.origin ?? "known_hosts");
  const [, type, fingerprint] = /fingerprint for the (\S+) key sent by the remote host is\n(\S+?)\.$/m.exec(said) ?? [];
  const certificate = /^Certificate invalid: .*/m.exec(said)?.[0];
  if (/REVOKED HOST KEY|was revoked/.test(said)) {
    return new Failure(`The host key of ${name} is revoked`, `It is marked @revoked in ${origin}.`);
  }
  if (certificate !== undefined) return new Failure(`The host certificate of ${name} is not valid`, `${certificate}.`);
  if (fingerprint !== undefined) {
    const failure = new OtherHostKey(
      `The host key of ${name} has changed`,
      `It shows the ${type} key ${fingerprint}, but ${origin} has another. Someone may be intercepting the connection. ` +
        "If the machine was rebuilt, check the new key and replace the old one.",
    );
    return Object.assign(failure, { isOfBastion });
  }
  return new Failure(
    `The host key of ${name} is not known`,
    `${origin} has no key for it. Get its key, as with ssh-keyscan, check the fingerprint, and add it there.`,
  );
}
