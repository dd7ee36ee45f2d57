// Many machines for the tests and the benchmark: a loopback port each, in front of one OpenSSH server.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { freePort, listen, serve } from "../state/processes.ts";

export interface Fleet {
  /** Its SSH configuration has an alias for each. */
  readonly hosts: readonly string[];
  readonly config: string;
  /** The folder in which each has a folder of its name. */
  readonly folder: string;
  /** How often sudo has been called. */
  sudoCalls(): number;
  stop(): Promise<void>;
}

/** `relay` joins a client to the server. */
export async function startFleet(
  folder: string,
  size: number,
  relay: (client: Socket, server: Socket) => void,
): Promise<Fleet> {
  const path = (name: string): string => join(folder, name);
  for (const key of ["host", "client"]) execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", path(key)]);
  mkdirSync(path("bin"));
  writeFileSync(path("calls"), "");
  writeFileSync(path("bin/sudo"), `#!/bin/sh\nprintf . >>${path("calls")}\nexec /usr/bin/sudo "$@"\n`, { mode: 0o755 });
  const port = await freePort();
  const settings = [
    `ListenAddress 127.0.0.1:${port}`,
    `HostKey ${path("host")}`,
    `AuthorizedKeysFile ${path("client.pub")}`,
    "AuthenticationMethods publickey",
    "PidFile none",
    "StrictModes no",
    "MaxStartups 1000",
    "Subsystem sftp internal-sftp",
    `SetEnv HOME=${folder} PATH=${path("bin")}:/usr/sbin:/usr/bin:/sbin:/bin`,
  ];
  writeFileSync(path("sshd_config"), `${settings.join("\n")}\n`);
  const stopServer = await serve("/usr/sbin/sshd", ["-D", "-e", "-f", path("sshd_config")], {}, /Server listening/);

  const hosts = Array.from({ length: size }, (_, at) => `web${at + 1}`);
  const servers = hosts.map(() =>
    createServer({ noDelay: true }, (client) => {
      const server = connect({ port, host: "127.0.0.1", noDelay: true });
      for (const socket of [client, server]) socket.on("error", () => undefined);
      relay(client, server);
    }),
  );
  const ports = await Promise.all(servers.map(listen));
  const key = readFileSync(path("host.pub"), "utf8");
  writeFileSync(path("known_hosts"), ports.map((each) => `[127.0.0.1]:${each} ${key}`).join(""));
  const common = `Host *\nHostName 127.0.0.1\nIdentityFile ${path("client")}\nUserKnownHostsFile ${path("known_hosts")}\n`;
  writeFileSync(path("ssh_config"), hosts.map((host, at) => `Host ${host}\nPort ${ports[at]}\n`).join("") + common);
  return {
    hosts,
    config: path("ssh_config"),
    folder,
    sudoCalls: () => readFileSync(path("calls")).length,
    async stop() {
      for (const server of servers) server.close();
      await stopServer();
    },
  };
}

const numbered = (count: number): number[] => Array.from({ length: count }, (_, at) => at);

/** 50 things on a web server. What lies outside its folder is on every Debian already, and is only looked at. */
export const SITE = {
  owner: userInfo().username,
  folders: numbered(4).map((n) => `conf${n}`),
  files: numbered(24).map((n) => ({ path: `conf${n % 4}/file${n}`, content: `setting = ${n}\n` })),
  links: numbered(4).map((n) => ({ path: `link${n}`, target: `conf${n}` })),
  /** In the file `shared`. */
  lines: numbered(3).map((n) => `option${n} yes`),
  packages: ["bash", "coreutils", "dpkg", "findutils", "grep", "tar"],
  users: ["bin", "daemon"],
  groups: ["adm", "staff"],
  /** Each is a command that is guarded by a test of this file. */
  guards: numbered(3).map((n) => `conf${n}/file${n}`),
  /** Each has an init script of its name. */
  services: ["app", "worker"],
} as const;

/** Lays out every host's folder as `SITE` has it, and gives the configuration that says so. */
export function siteOn({ hosts, folder, config }: Fleet): string {
  for (const host of hosts) {
    const home = join(folder, host);
    for (const name of SITE.folders) mkdirSync(join(home, name), { recursive: true, mode: 0o755 });
    for (const { path, content } of SITE.files) writeFileSync(join(home, path), content, { mode: 0o644 });
    for (const { path, target } of SITE.links) symlinkSync(target, join(home, path));
    for (const name of SITE.services) writeFileSync(join(home, name), "#!/bin/sh\nexit 0\n", { mode: 0o755 });
    writeFileSync(join(home, "shared"), `${SITE.lines.join("\n")}\n`);
  }
  const home = `${folder}/\${each.key}`;
  const { owner } = SITE;
  const all = <T>(type: string, things: readonly T[], argumentsOf: (thing: T) => object): string[] =>
    things.map((thing, at) => {
      const lines = Object.entries(argumentsOf(thing)).map(([name, value]) => `${name} = ${JSON.stringify(value)}\n`);
      return `resource "host_${type}" "n${at}" {\nfor_each = local.hosts\nprovider = host.web[each.key]\n${lines.join("")}}\n`;
    });
  return [
    `locals { hosts = toset(${JSON.stringify(hosts)}) }\n`,
    `provider "host" {\nalias = "web"\nfor_each = local.hosts\nssh {\nhost = each.key\nconfig_file = "${config}"\nsudo = true\n}\n}\n`,
    ...all("directory", SITE.folders, (name) => ({ path: `${home}/${name}`, mode: "0755", owner })),
    ...all("file", SITE.files, ({ path, content }) => ({ path: `${home}/${path}`, content, mode: "0644", owner })),
    ...all("link", SITE.links, ({ path, target }) => ({ path: `${home}/${path}`, target })),
    ...all("line", SITE.lines, (line) => ({ path: `${home}/shared`, line })),
    ...all("package", SITE.packages, (name) => ({ name })),
    ...all("user", SITE.users, (name) => ({ name })),
    ...all("group", SITE.groups, (name) => ({ name })),
    ...all("exec", SITE.guards, (path) => ({ script: "false", unless: `test -s ${home}/${path}` })),
    ...all("service", SITE.services, (name) => ({ name, path: [home] })),
  ].join("");
}
