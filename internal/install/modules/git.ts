import { execFile } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import PQueue from "p-queue";
import { quote } from "shlex";
import { foregroundGroup } from "../../platform/processes/terminal.ts";
import { Refusal, systemCode } from "../failure.ts";
import type { Installation } from "../installation.ts";
import { invalidSource, optionLike, withoutSecrets, type RemoteSource } from "./source.ts";

/** A git hook sets these, and they would point every command here at the user's own repository. */
const REPOSITORY_VARIABLES = /^GIT_(?:DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|COMMON_DIR|PREFIX)$/;

/** Any other scheme makes git run a helper program of that name. */
const SCHEME = /^(?:https?|ssh|git|git\+ssh|file):\/\//;

/** At a terminal git may ask for a password, and two at once would share out the keys. */
const oneAtATime = new PQueue({ concurrency: 1 });

/** Puts a repository's files in `folder`, without its history. `scratch` is for a key. */
export async function cloneRepository(
  { url, query }: RemoteSource,
  folder: string,
  scratch: string,
  { context, signal }: Installation,
): Promise<void> {
  // In a key, a plus sign is itself and not a space.
  const parameters = new URLSearchParams(query.replaceAll("+", "%2B"));
  const [ref, depth, key] = ["ref", "depth", "sshkey"].map((name) => parameters.get(name) || undefined);
  const authority = /^[^:]+:\/\/([^/]*)/.exec(url)?.[1] ?? "";
  if (!SCHEME.test(url)) throw invalidSource("A git URL starts with https://, http://, ssh://, git:// or file://.");
  if (ref?.startsWith("-")) throw optionLike(ref);
  if (/(?:^|@)(?:-|%2d)/i.test(authority)) throw optionLike(authority.replace(/:.*@/, "@"));
  if (depth !== undefined && !/^\d+$/.test(depth)) throw invalidSource("depth must be a whole number.");

  const environment = gitEnvironment(context.environment, key && writeKey(key, scratch));
  const git = (...args: string[]): Promise<void> => {
    const start = (): Promise<void> => run(args, scratch, environment, signal);
    return foregroundGroup() === undefined ? start() : oneAtATime.add(start);
  };
  if (!Number(depth)) {
    await git("clone", "--quiet", "--", url, folder);
    if (ref) await git("-C", folder, "checkout", "--quiet", ref, "--");
  } else {
    // Unlike a shallow clone, a fetch takes a commit's ID as well as a name.
    await git("init", "--quiet", folder);
    await git("-C", folder, "remote", "add", "--", "origin", url);
    await git("-C", folder, "fetch", "--quiet", `--depth=${depth}`, "--", "origin", ref ?? "HEAD");
    await git("-C", folder, "checkout", "--quiet", "FETCH_HEAD", "--");
  }
  await git("-C", folder, "submodule", "--quiet", "update", "--init", "--recursive");
  // Its configuration holds the URL, with any password in it.
  rmSync(join(folder, ".git"), { recursive: true, force: true });
}

function writeKey(base64: string, scratch: string): string {
  const path = join(scratch, "ssh-key");
  writeFileSync(path, Buffer.from(base64, "base64"), { mode: 0o600 });
  return path;
}

function gitEnvironment(outer: NodeJS.ProcessEnv, keyPath: string | undefined): NodeJS.ProcessEnv {
  const inherited = Object.fromEntries(Object.entries(outer).filter(([name]) => !REPOSITORY_VARIABLES.test(name)));
  const ssh = keyPath && { GIT_SSH_COMMAND: `${outer.GIT_SSH_COMMAND ?? "ssh"} -i ${quote(keyPath)}` };
  return { ...inherited, ...ssh };
}

function run(args: readonly string[], cwd: string, env: NodeJS.ProcessEnv, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const child = execFile("git", args, { cwd, env }, (error, _stdout, stderr) => {
      signal.removeEventListener("abort", stop);
      if (signal.aborted) reject(signal.reason as Error);
      else if (!error) resolve();
      else if (systemCode(error) === "ENOENT")
        reject(new Refusal("git not found", "This source needs git on the PATH."));
      else reject(new Refusal("Download failed", `git failed:\n\n${withoutSecrets(stderr.trim())}`));
    });
    // The promise settles only once git has ended, so that nothing writes to a folder that is being removed.
    const stop = (): boolean => child.kill();
    signal.addEventListener("abort", stop);
  });
}
