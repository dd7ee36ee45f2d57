import { stat } from "node:fs/promises";
import { Failure, fileFailure, systemWordsFor } from "../failure.ts";
import type { Shell } from "../shell.ts";
import { supervise } from "../supervise.ts";
import type { Access, Content, System } from "../system.ts";
import { connect, type Login } from "./connect.ts";
import { remoteReads } from "./reads.ts";
import { remoteShell } from "./remote-shell.ts";
import { causeIn, runScript, type ScriptRequest } from "./script.ts";

/** Takes the path, the mode and the owner. The owner comes first, because changing it clears the set-id bits. */
const GRANT = `{ [ -z "$3" ] || chown -h "$3" "$1"; } && [ ! -L "$1" ] && chmod "$2" "$1"`;

/** A broken connection looks like the end of the input, so the size tells whether the file is whole. */
const CREATE = `umask 777; set -C; exec 3>"$1" && cat >&3 || exit
[ "$(stat -c %s "$1")" = "$4" ] || { rm -f "$1"; echo "the content was cut short" >&2; exit 1; }
${GRANT} && { [ ! -r "$1" ] || sync "$1"; }`;

/** Five digits, since with fewer chmod keeps a folder's set-id bits. A plus sign makes chown take a number. */
function accessArguments(path: string, { mode, uid, gid }: Access): string[] {
  const owner = (uid === undefined ? "" : `+${uid}`) + (gid === undefined ? "" : `:+${gid}`);
  return [path, mode.toString(8).padStart(5, "0"), owner];
}

async function sizeOf(content: Content): Promise<number> {
  if (Buffer.isBuffer(content)) return content.length;
  const stats = await stat(content.file).catch((error: unknown) => {
    throw fileFailure("read", content.file, systemWordsFor(error));
  });
  return stats.size;
}

export interface SshOptions {
  readonly sudo: boolean;
  readonly signal?: AbortSignal;
  /** The connection has ended, for whatever reason. */
  readonly onClose: () => void;
}

/** Another machine, over one connection. It needs `sh`, GNU coreutils and findutils, and nothing of cairn's. */
export async function openSshSystem(login: Login, { sudo, signal, onClose }: SshOptions): Promise<System> {
  const client = (await connect(login, signal)).on("close", onClose);
  try {
    return await systemOver(remoteShell(client, login.host, sudo), login.host, () => void client.end());
  } catch (error) {
    client.end();
    throw error;
  }
}

async function systemOver(shell: Shell, host: string, disconnect: () => void): Promise<System> {
  const { folder, uid } = await greet(shell, host);
  const { forget, ...reads } = remoteReads(shell);
  const change = async (verb: string, path: string, request: ScriptRequest): Promise<void> => {
    const reply = await runScript(shell, request).finally(forget);
    if (reply.status !== 0) throw fileFailure(verb, path, causeIn(reply));
  };
  return {
    folder,
    uid,
    ...reads,
    download: (path, consume) => change("copy", path, { script: `cat "$1"`, args: [path], consume }),
    async create(path, input, access) {
      const args = [...accessArguments(path, access), String(await sizeOf(input))];
      await change("write", path, { script: CREATE, args, input });
    },
    makeFolder: (path, access) =>
      change("create", path, { script: `mkdir -m 700 "$1" && ${GRANT}`, args: accessArguments(path, access) }),
    makeLink: (path, target) => change("create", path, { script: `ln -sT -- "$2" "$1"`, args: [path, target] }),
    setAccess: (path, access) =>
      change("set the mode or owner of", path, { script: GRANT, args: accessArguments(path, access) }),
    rename: (from, to) => change("replace", to, { script: `mv -fT "$1" "$2"`, args: [from, to] }),
    remove: (path) => change("remove", path, { script: `rm -fd "$1"`, args: [path] }),
    run: (command) => supervise(shell, command).finally(forget),
    close: async () => disconnect(),
  };
}

/** Finds out early, and once, whether the machine can be managed at all. */
async function greet(shell: Shell, host: string): Promise<{ folder: string; uid: number }> {
  const reply = await runScript(shell, { script: `find / -maxdepth 0 -printf 'cairn ' && id -u && pwd -P` });
  const [, uid, folder] = /^cairn (\d+)\n(\/.*)\n$/s.exec(reply.output) ?? [];
  if (folder !== undefined) return { folder, uid: Number(uid) };
  const detail =
    reply.status === 0
      ? "Its login shell prints text of its own. Make the shell's startup files silent when there is no terminal."
      : "It needs sh, GNU coreutils and findutils, and for sudo = true a rule without a password. " +
        `The machine says: ${reply.errors.trim() || causeIn(reply)}`;
  throw new Failure(`Cannot manage ${host}`, detail);
}
