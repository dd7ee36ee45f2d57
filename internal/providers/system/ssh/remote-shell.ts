import PQueue from "p-queue";
import type { Client, ClientChannel } from "ssh2";
import { Failure, systemWordsFor } from "../failure.ts";
import type { Shell, ShellProcess } from "../shell.ts";

/** OpenSSH allows ten sessions on a connection unless told otherwise. */
const MOST_SESSIONS = 8;

/**
 * SSH can only hand a line to the login shell. That line is always this one, so it means the same in every shell
 * and no value shows in the process list or in sudo's log. The rest arrives as the first line of the input.
 */
const BOOTSTRAP = `sh -c 'IFS= read -r cairn_line && eval "$cairn_line"' sh`;

/** One word for `sh`, on one line, that stands for exactly this text. */
function word(text: string): string {
  return `'${text.replaceAll("'", `'\\''`).replaceAll("\n", `'"$cairn_newline"'`)}'`;
}

function requestLine(...[script, args, environment = {}]: Parameters<Shell>): string {
  return [
    `cairn_newline=$(printf '\\nx'); cairn_newline=\${cairn_newline%x}`,
    ...Object.entries(environment).map(([name, value]) => `export ${word(`${name}=${value}`)}`),
    `set -- ${args.map(word).join(" ")}`,
    `eval ${word(script)}\n`,
  ].join("; ");
}

export function remoteShell(client: Client, host: string, sudo: boolean): Shell {
  // sshd makes the shell a process group's leader. Under sudo it is a child, and needs a group of its own.
  const line = sudo ? `exec sudo -n -- setsid -w ${BOOTSTRAP}` : `exec ${BOOTSTRAP}`;
  const sessions = new PQueue({ concurrency: MOST_SESSIONS });
  return (...request) =>
    new Promise((resolve, reject) => {
      const session = (): Promise<void> =>
        new Promise((closed, failed) => {
          client.exec(line, (error, channel) => {
            if (error) return failed(error);
            channel.on("close", closed).write(requestLine(...request));
            resolve(processOf(channel));
          });
        });
      sessions.add(session).catch((error: unknown) => {
        reject(new Failure(`Cannot run a command on ${host}`, `The SSH connection failed: ${systemWordsFor(error)}.`));
      });
    });
}

function processOf(channel: ClientChannel): ShellProcess {
  const exited = new Promise<number | undefined>((resolve) => {
    for (const event of ["exit", "close"]) channel.on(event, (code?: number | null) => resolve(code ?? undefined));
  });
  // A channel that breaks also closes without a status, and is reported for that.
  channel.on("error", () => undefined);
  const release = (): void => {
    channel.resume().stderr.resume();
    channel.close();
  };
  return { stdin: channel, stdout: channel, stderr: channel.stderr, exited, release };
}
