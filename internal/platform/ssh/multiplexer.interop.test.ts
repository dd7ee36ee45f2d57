import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { Folder } from "../../../testdata/harness.js";
import { runScript } from "../processes/script.ts";
import { BOOTSTRAP } from "../processes/shell.ts";
import { supervise } from "../processes/supervise.ts";
import { multiplex } from "./multiplexer.ts";

/** This machine stands in for the remote one. Its `sh` is dash on Debian and bash on Red Hat. */
function machine(shell: string, tools: Record<string, string> = {}) {
  const folder = new Folder(tools);
  for (const name of Object.keys(tools)) chmodSync(folder.path(name), 0o755);
  const env = { PATH: `${folder.dir}:/usr/bin:/bin` };
  const child = spawn(shell, ["-c", BOOTSTRAP], { cwd: folder.dir, argv0: "sh", env, detached: true });
  const closed = once(child, "close").then(() => "");
  const close = async (): Promise<void> => void child.stdin.end();
  onTestFinished(close);
  const { stdin, stdout } = child;
  stdin.on("error", () => undefined);
  return { folder, close, ...multiplex({ stdin, stdout, closed, close, socket: "" }, "web1") };
}

test.for(["dash", "bash"])("under %s, scripts that run at once each get their own bytes", async (shell) => {
  const { scripts } = machine(shell);
  const echo = async (size: number): Promise<void> => {
    const input = randomBytes(size);
    let output: Buffer | undefined;
    const consume = async (bytes: NodeJS.ReadableStream): Promise<void> => void (output = await buffer(bytes));
    const reply = await runScript(scripts, {
      script: `cat; echo "$1" >&2; exit 3`,
      args: [`'${size}\n"`],
      input,
      consume,
    });
    expect(reply).toMatchObject({ status: 3, errors: `'${size}\n"\n` });
    expect(output?.equals(input)).toBe(true);
  };
  await Promise.all([0, 1, 2999, 3000, 65_537, 700_000].map(echo));
});

test.for(["dash", "bash"])("under %s, input that a script leaves unread is never run", async (shell) => {
  const { scripts, folder } = machine(shell);
  const input = Buffer.from("touch ran\n".repeat(50_000));
  expect((await runScript(scripts, { script: "exit 1", input })).status).toBe(1);
  expect((await runScript(scripts, { script: "echo next" })).output).toBe("next\n");
  expect(folder.has("ran")).toBe(false);
});

test.for(["dash", "bash"])("under %s, commands overlap, ignore no signal and get no stray file", async (shell) => {
  const { commands } = machine(shell);
  const run = async (script: string): Promise<string> =>
    (await supervise(commands, { argv: ["sh", "-c", script], output: "log", seconds: 20 })).output;
  const [waited] = await Promise.all([run("until [ -e go ]; do sleep 0.05; done; echo went"), run("touch go")]);
  expect(waited).toBe("went\n");
  // SIGINT and SIGQUIT are the second and third bit.
  expect(parseInt((await run("grep SigIgn /proc/self/status")).slice(-2), 16) & 0b110).toBe(0);
  expect((await run("ls /proc/$$/fd")).match(/^\d\d?$/gm)).toEqual(["0", "1", "2"]);
});

test("when the connection ends, a command is ended with it, and a daemon lives on", async () => {
  const { commands, close, folder } = machine("dash");
  const run = (script: string) => supervise(commands, { argv: ["sh", "-c", script], output: "log" });
  await run("(until [ -e ended ]; do echo noise; sleep 0.05; done; touch lived) &");
  const hangs = run("trap 'touch ended; exit 1' TERM; touch began; sleep 100 & wait").catch(() => undefined);
  await vi.waitUntil(() => folder.has("began"), 10_000);
  await close();
  await vi.waitUntil(() => folder.has("lived"), 10_000);
  await hangs;
  await expect(run("true")).rejects.toThrow(/connection (was lost|broke)/);
});

test.for(["dd", "base64"])(
  "when %s fails, a script has no status, so that its lost output is no answer",
  async (tool) => {
    const { scripts } = machine("dash", { [tool]: "#!/bin/sh\nsleep 0.1; exit 1\n" });
    expect((await runScript(scripts, { script: "echo answer" })).status).toBeUndefined();
  },
);
