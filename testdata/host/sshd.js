// Debian's OpenSSH server on a loopback port, with keys of its own in a scratch folder.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, vi } from "vitest";

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/**
 * Runs for as long as the calling test file does. `through` is a command that becomes the server, and starts in its
 * folder. `prepare` may add to that folder, and gives other settings.
 */
export function useSshd({ through = [], prepare = (_sshd) => ({}) } = {}) {
  let folder, child;
  const sshd = {
    user: userInfo().username,
    port: 0,
    pid: 0,
    path: (name) => join(folder, name),
    read: (name) => readFileSync(sshd.path(name), "utf8"),
    /** How often the server's log has said this so far. */
    count: (text) => sshd.read("log").split(text).length - 1,
    /** The `ssh` block of a host provider. */
    block(overrides = {}) {
      const files = { private_key_file: sshd.path("client"), known_hosts_file: sshd.path("known_hosts") };
      const args = Object.entries({ host: "127.0.0.1", port: sshd.port, user: sshd.user, ...files, ...overrides });
      return `ssh {\n${args.map(([name, value]) => `  ${name} = ${JSON.stringify(value)}\n`).join("")}}`;
    },
  };

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "cairn-sshd-"));
    sshd.port = await freePort();
    for (const key of ["host", "client", "other"])
      execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", sshd.path(key)]);
    writeFileSync(sshd.path("known_hosts"), `[127.0.0.1]:${sshd.port} ${sshd.read("host.pub")}`);
    writeFileSync(sshd.path("log"), "");
    const settings = {
      ListenAddress: `127.0.0.1:${sshd.port}`,
      HostKey: sshd.path("host"),
      AuthorizedKeysFile: sshd.path("client.pub"),
      PidFile: "none",
      StrictModes: "no",
      UsePAM: "no",
      PasswordAuthentication: "no",
      KbdInteractiveAuthentication: "no",
      // The login shell must not read the startup files of whoever runs the tests.
      SetEnv: `HOME=${folder}`,
      LogLevel: "VERBOSE",
      ...prepare(sshd),
    };
    const options = Object.entries(settings).flatMap(([name, value]) => ["-o", `${name}=${value}`]);
    const [program, ...args] = [...through, "/usr/sbin/sshd", "-D", "-f", "/dev/null", "-E", sshd.path("log")];
    child = spawn(program, [...args, ...options], { cwd: folder, stdio: "ignore" });
    sshd.pid = child.pid;
    await vi.waitUntil(() => sshd.count("Server listening") > 0, { timeout: 20_000 });
  });

  afterAll(async () => {
    if (child?.kill()) await once(child, "exit");
    rmSync(folder, { recursive: true, force: true });
  });
  return sshd;
}
