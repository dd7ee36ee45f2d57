// `npm start`: takes the web-service example through its whole life, in a scratch folder.
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { quote } from "shlex";

const CAIRN = resolve("dist/cairn.js");
const folder = mkdtempSync(join(tmpdir(), "cairn-demo-"));
const port = await freePort();

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port: found } = server.address() as AddressInfo;
  server.close();
  return found;
}

function cairn(why: string, ...args: string[]): void {
  console.log(`\n# ${why}\n$ cairn ${args.map(quote).join(" ")}`);
  const env = { ...process.env, TF_VAR_port: String(port), TF_IN_AUTOMATION: "1" };
  const { status } = spawnSync(process.execPath, [CAIRN, ...args], {
    cwd: folder,
    env,
    stdio: ["ignore", "inherit", "inherit"],
  });
  if (status !== 0) throw new Error(`cairn ${args[0]} ended with ${status}`);
}

async function visit(): Promise<void> {
  const url = `http://127.0.0.1:${port}/`;
  for (let tries = 0; tries < 50; tries++) {
    const page = await fetch(url).then(
      (response) => response.text(),
      () => undefined,
    );
    if (page !== undefined) return console.log(`\n$ curl ${url}\n${page.trim()}`);
    await sleep(100);
  }
  throw new Error(`Nothing answers at ${url}`);
}

cpSync("examples/web-service", folder, {
  recursive: true,
  filter: (path) => !/^(image|terraform\.tfstate.*)$/.test(basename(path)),
});
try {
  cairn("A folder, a configuration file, an init script, a service and a cron job.", "plan", "-out=first.plan");
  cairn("One apply converges.", "apply", "first.plan");
  await visit();
  cairn(
    "A new greeting changes one line, and restarts the service.",
    "apply",
    "-auto-approve",
    "-var=greeting=Hello again",
  );
  await visit();
  cairn("Nothing is left to do.", "plan", "-detailed-exitcode", "-var=greeting=Hello again");
} finally {
  cairn("All that cairn created goes, in the reverse order.", "destroy", "-auto-approve", "-concise");
  rmSync(folder, { recursive: true, force: true });
}
