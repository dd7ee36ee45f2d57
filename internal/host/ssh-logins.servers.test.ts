// The ways in which people log in, against OpenSSH's server and the real sudo.
import { execFileSync, spawn } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, chmodSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { CAIRN, Folder } from "../../testdata/harness.js";
import { useSshd } from "../../testdata/host/sshd.js";
import { listen } from "../../testdata/state/processes.ts";

const PASSWORD = "it's a $ecret";
const keygen = (...args: string[]): string => execFileSync("ssh-keygen", ["-q", ...args], { encoding: "utf8" });

/** The server sees accounts of its own, of which `deploy` has a password and needs it for sudo. */
const OWN_ACCOUNTS = `for name in passwd shadow sudoers; do mount -n --bind $name /etc/$name || exit; done
mount -n -t tmpfs tmpfs /run && mkdir -m 755 /run/sshd && exec "$@"`;

const sshd = useSshd({
  through: ["unshare", "--mount", "sh", "-c", OWN_ACCOUNTS, "sh"],
  prepare({ path }: { path: (name: string) => string }) {
    chmodSync(path("."), 0o755);
    const hash = execFileSync("openssl", ["passwd", "-6", PASSWORD], { encoding: "utf8" }).trim();
    writeFileSync(path("passwd"), `${readFileSync("/etc/passwd", "utf8")}deploy:x:4321:65534::/tmp:/bin/sh\n`);
    writeFileSync(path("shadow"), `root:*:20000::::::\ndeploy:${hash}:20000::::::\n`);
    writeFileSync(path("sudoers"), "Defaults !lecture, !syslog\nroot ALL=(ALL) ALL\ndeploy ALL=(ALL) ALL\n", {
      mode: 0o440,
    });
    keygen("-t", "ed25519", "-N", "", "-f", path("ca"));
    keygen("-s", path("ca"), "-h", "-I", "host", "-n", "127.0.0.1", path("host.pub"));
    keygen("-t", "ecdsa", "-N", "", "-f", path("second"));
    writeFileSync(path("banner"), "Rules, line 1: be kind\n");
    return {
      hostkey: path("second"),
      Banner: path("banner"),
      AcceptEnv: "LANG LC_*",
      TrustedUserCAKeys: path("ca.pub"),
      HostCertificate: path("host-cert.pub"),
      PasswordAuthentication: "yes",
    };
  },
});

const NO_KEY = { private_key_file: null };
const NOTHING = { ...NO_KEY, known_hosts_file: null, port: null, user: null };

/** A folder that is its own HOME and TMPDIR, and whose plan has to log in. */
function folderWith(ssh: object = {}, files = {}): Folder {
  const folder = new Folder({ "tmp/.keep": "", ...files });
  folder.env = { HOME: folder.dir, TMPDIR: folder.path("tmp"), SSH_AUTH_SOCK: "", SSH_ASKPASS: "" };
  configure(folder, ssh);
  return folder;
}

function configure(folder: Folder, ssh: object, script = "id -un"): void {
  const command = `resource "host_exec" "a" { script = "${script} >${folder.path("ran")}" }`;
  folder.write(`provider "host" {\n${sshd.block(ssh)}\n}\n${command}\n`);
}

const complaint = (folder: Folder): string => folder.run("plan", "-no-color").stderr;
const logsIn = (folder: Folder): void => expect(complaint(folder)).toBe("");
const authorize = (key: string): void => appendFileSync(sshd.path("client.pub"), key);

/** Makes a key that the server accepts. */
function newKey(folder: Folder, name: string, ...args: string[]): void {
  keygen("-N", "", "-t", "ed25519", "-a", "2", "-f", folder.path(name), ...args);
  authorize(folder.read(`${name}.pub`));
}

const alias = (name: string, ...more: string[]): string =>
  [`Host ${name}`, "HostName 127.0.0.1", `Port ${sshd.port}`, ...more, ""].join("\n");

test("~/.ssh has the alias, in a file that it includes, the usual key and the known host", () => {
  const folder = folderWith(
    { ...NOTHING, host: "edge" },
    {
      ".ssh/config": "Include conf.d/*\n",
      ".ssh/conf.d/edge": alias("edge"),
      ".ssh/known_hosts": sshd.read("known_hosts"),
    },
  );
  newKey(folder, ".ssh/id_ed25519");
  logsIn(folder);
});

test("a config_file may be saved on Windows, and its mistakes have its own line numbers", () => {
  const text = alias("edge", `IdentityFile ${sshd.path("client")}`, `UserKnownHostsFile ${sshd.path("known_hosts")}`);
  const ssh = { ...NOTHING, host: "edge", config_file: "my cönfig" };
  logsIn(folderWith(ssh, { "my cönfig": `\uFEFF${text.replaceAll("\n", "\r\n")}` }));
  expect(complaint(folderWith(ssh, { "my cönfig": `${text}Prot 22\n` }))).toMatch(/my cönfig line 6: .*prot/);
});

test.for([
  ["the machine", {}],
  ["a jump host", { jump: "deploy@edge", host_key: "right" }],
] as const)("no setting of the user's turns off the check of %s", ([, ssh]) => {
  const lax = ["StrictHostKeyChecking no", "NoHostAuthenticationForLocalhost yes", "UserKnownHostsFile /dev/null"];
  const pinned = "host_key" in ssh ? { host_key: sshd.read("host.pub") } : {};
  const folder = folderWith({ known_hosts_file: null, ...ssh, ...pinned }, { ".ssh/config": alias("*", ...lax) });
  expect(complaint(folder)).toContain("is not known");
});

test("jump hosts come from the block or the configuration, and share the block's key", () => {
  const hop = (user: string): string => `${user}@127.0.0.1:${sshd.port}`;
  const logins = (folder: Folder): number => {
    const before = sshd.count("Accepted publickey");
    logsIn(folder);
    return sshd.count("Accepted publickey") - before;
  };
  expect(logins(folderWith({ jump: `${hop("root")},${hop("deploy")}` }))).toBe(3);
  expect(
    logins(
      folderWith(
        { host: "inner" },
        { ".ssh/config": alias("inner", "ProxyJump edge") + alias("edge", "IdentitiesOnly yes") },
      ),
    ),
  ).toBe(2);
});

test("forty machines get through a jump host that drops all but ten logins at once", () => {
  const folder = folderWith();
  const ssh = sshd.block({ jump: `deploy@127.0.0.1:${sshd.port}`, timeout: "${100 + each.value}" });
  folder.write(`locals { all = { for n in range(40) : n => n } }
provider "host" {\nalias = "all"\nfor_each = local.all\n${ssh}\n}
resource "host_exec" "a" {\nfor_each = local.all\nprovider = host.all[each.key]\nscript = "true"\n}`);
  logsIn(folder);
});

test.for([
  { host: "-oProxyCommand=touch" },
  { user: "-oProxyCommand=touch" },
  { user: "$(touch ran)" },
  { jump: "-oProxyCommand=touch" },
  { jump: "a;touch ran" },
])("%j never reaches ssh", (ssh) => {
  expect(complaint(folderWith(ssh))).toContain("must be");
});

test.for([
  ["-t", "rsa", "-b", "2048"],
  ["-t", "rsa", "-b", "2048", "-m", "PEM", "-N", "open sesame"],
  ["-t", "ecdsa", "-b", "256", "-m", "PKCS8", "-N", "open sesame"],
  ["-t", "ecdsa", "-b", "384", "-m", "PEM"],
  ["-t", "ecdsa", "-b", "521"],
  ["-N", "open sesame"],
])("a key from ssh-keygen %j logs in, whatever its file's mode and line ends", (args) => {
  const folder = folderWith({ private_key_file: "a key", private_key_passphrase: "open sesame" });
  newKey(folder, "a key", ...args);
  folder.write({ "a key": `\uFEFF${folder.read("a key").trim().replaceAll("\n", "\r\n")}` });
  chmodSync(folder.path("a key"), 0o644);
  logsIn(folder);
});

test("an Ed25519 key in PKCS#8, as tls_private_key gives it, logs in", () => {
  const { privateKey, publicKey } = generateKeyPairSync("ed25519");
  const start = Buffer.from("\0\0\0\x0bssh-ed25519\0\0\0\x20", "latin1");
  const point = publicKey.export({ type: "spki", format: "der" }).subarray(-32);
  authorize(`ssh-ed25519 ${Buffer.concat([start, point]).toString("base64")}\n`);
  logsIn(folderWith({ ...NO_KEY, private_key: privateKey.export({ type: "pkcs8", format: "pem" }) }));
});

test("a key's passphrase comes from the block, the agent or the terminal, and is otherwise missed by name", async () => {
  const folder = folderWith(NO_KEY, {
    ".ssh/config": "IdentityFile key\nBatchMode yes\n",
    ask: "#!/bin/sh\necho open sesame\n",
  });
  newKey(folder, "key", "-N", "open sesame");
  folder.env = { ...folder.env, SSH_ASKPASS: "/bin/false", DISPLAY: "", WAYLAND_DISPLAY: "" };
  expect(complaint(folder)).toMatch(/The key \S*key has a passphrase/);

  const env = { ...process.env, ...folder.env };
  const terminal = spawn("script", ["-qec", `${process.execPath} ${CAIRN} plan`, "/dev/null"], {
    cwd: folder.dir,
    env,
  });
  const answers = ["wrong", "open sesame"];
  let screen = "";
  terminal.stdout.on("data", (text: Buffer) => {
    screen += text.toString();
    if (text.includes("Passphrase for")) terminal.stdin.write(`${answers.shift()}\n`);
  });
  expect(await once(terminal, "close"), screen).toEqual([0, null]);
  expect(screen).not.toContain("sesame");

  folder.env = { ...folder.env, SSH_ASKPASS_REQUIRE: "force" };
  configure(folder, { ...NO_KEY, private_key_passphrase: "open barley" });
  expect(complaint(folder)).toContain("the passphrase is wrong");
  configure(folder, { ...NO_KEY, private_key_passphrase: "open sesame" });
  logsIn(folder);

  const agent = spawn("ssh-agent", ["-D", "-a", folder.path("agent")], { stdio: "ignore" });
  onTestFinished(() => void agent.kill());
  await vi.waitUntil(() => folder.has("agent"), 10_000);
  chmodSync(folder.path("ask"), 0o755);
  const asking = { SSH_AUTH_SOCK: folder.path("agent"), SSH_ASKPASS: folder.path("ask"), SSH_ASKPASS_REQUIRE: "force" };
  execFileSync("ssh-add", ["-q", folder.path("key")], { env: { ...env, ...asking } });
  folder.env = { ...folder.env, SSH_AUTH_SOCK: "agent" };
  configure(folder, { private_key_file: "key" });
  logsIn(folder);
});

test("certificates stand for the user's key and for the host's", () => {
  const folder = folderWith(
    { private_key_file: "key", known_hosts_file: "known" },
    { known: `@cert-authority * ${sshd.read("ca.pub")}` },
  );
  keygen("-N", "", "-t", "ed25519", "-f", folder.path("key"));
  expect(complaint(folder)).toContain("none of the credentials");
  keygen("-s", sshd.path("ca"), "-I", "user", "-n", `${sshd.user},deploy`, folder.path("key.pub"));
  logsIn(folder);
  const inline = {
    private_key: folder.read("key"),
    certificate: folder.read("key-cert.pub"),
    host_key: sshd.read("ca.pub"),
  };
  logsIn(folderWith({ ...NO_KEY, known_hosts_file: null, ...inline }));
  logsIn(
    folderWith(
      { ...NO_KEY, ...inline, host_key: null, jump: "deploy@edge", host: "inner" },
      { ".ssh/config": alias("*") },
    ),
  );
  expect(provisions(inline)).toBe("");
});

test("host_key may be any of the machine's keys, though another has a certificate", () => {
  const [key, wrong] = [sshd.read("second.pub"), sshd.read("other.pub")];
  logsIn(folderWith({ known_hosts_file: null, host_key: key }));
  expect(complaint(folderWith({ known_hosts_file: null, host_key: wrong }))).toContain("has changed");
  const bastion = { bastion_host: "127.0.0.1", bastion_port: sshd.port, bastion_host_key: key };
  expect(provisions({ private_key: sshd.read("client"), host_key: key, ...bastion })).toBe("");
});

test("a command does not get the locale of whoever runs cairn", () => {
  const folder = folderWith({}, { ".ssh/config": "SendEnv LANG LC_*\n" });
  folder.env = { ...folder.env, LANG: "de_DE.UTF-8", LC_TIME: "de_DE.UTF-8" };
  configure(folder, {}, "env");
  folder.apply();
  expect(folder.read("ran")).not.toContain("de_DE");
});

function provisions(connection: object): string {
  const args = Object.entries({ host: "127.0.0.1", port: sshd.port, timeout: "10s", ...connection });
  const folder = new Folder(`resource "terraform_data" "a" {
connection {\n${args.map(([name, value]) => `${name} = ${JSON.stringify(value)}\n`).join("")}}
provisioner "remote-exec" { inline = ["sleep 20 &"] }\n}`);
  return folder.run("apply", "-auto-approve", "-no-color").stderr;
}

test("a provisioner logs in with a password, behind a bastion that takes a key, and the reverse", () => {
  const [deploy, key] = [{ user: "deploy", password: PASSWORD }, sshd.read("client")];
  const bastion = { bastion_host: "127.0.0.1", bastion_host_key: sshd.read("host.pub") };
  expect(provisions({ ...deploy, ...bastion, bastion_user: "root", bastion_private_key: key })).toBe("");
  const reverse = {
    private_key: key,
    bastion_private_key: sshd.read("other"),
    bastion_user: "deploy",
    bastion_password: PASSWORD,
  };
  expect(provisions({ ...bastion, ...reverse })).toBe("");
  expect(provisions({ ...deploy, password: "wrong", timeout: "3s" })).toMatch(/none of the credentials|timed out/);
});

const filesIn = (folder: Folder): string[] =>
  readdirSync(folder.dir, { recursive: true, encoding: "utf8" }).filter((name) => statSync(folder.path(name)).isFile());

test("sudo gets its password once, and no file keeps it", () => {
  const login = { user: "deploy", sudo: true };
  expect(complaint(folderWith(login))).toContain("Set sudo_password");
  expect(complaint(folderWith({ ...login, sudo_password: "wrong" }))).toContain("does not accept the password");
  const spelt = folderWith({ ...login, sudo_password: PASSWORD }).run("plan", "-out=saved");
  expect(spelt.stderr).toContain("would hold a password");

  const folder = folderWith({ ...login, sudo_password: "${var.password}" }, { "var.tf": 'variable "password" {}' });
  folder.env = { ...folder.env, TF_VAR_password: PASSWORD };
  folder.cairn("plan", "-out=saved");
  expect(folder.cairn("show", "-json", "saved").text).not.toContain("ecret");
  folder.cairn("apply", "saved");
  expect(folder.read("ran")).toBe("root\n");
  expect(filesIn(folder).filter((name) => folder.read(name).includes("ecret"))).toEqual([]);
});

/** The command lines of the processes whose environment has this folder. */
function processesOf({ dir }: Folder): string[] {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      return readFileSync(`/proc/${pid}/environ`).includes(dir) ? [readFileSync(`/proc/${pid}/cmdline`, "utf8")] : [];
    } catch {
      return [];
    }
  });
}

test("no secret is in an argument or a file, and kill -9 leaves nothing behind", async () => {
  const folder = folderWith({}, { "var.tf": 'variable "key" {}\nvariable "password" {}' });
  folder.env = { ...folder.env, TF_VAR_key: sshd.read("client"), TF_VAR_password: PASSWORD };
  const secrets = { private_key: "${var.key}", sudo_password: "${var.password}" };
  const ssh = { ...NO_KEY, ...secrets, user: "deploy", sudo: true, jump: `root@127.0.0.1:${sshd.port}` };
  configure(folder, ssh, `trap 'touch ${folder.path("ended")}' TERM; sleep 100`);
  const cairn = folder.start("apply", "-auto-approve");
  await vi.waitUntil(() => folder.has("ran"), 60_000);
  const seen = [...processesOf(folder), ...filesIn(folder).map(folder.read)].join();
  expect(seen).toContain("-W");
  expect(seen).not.toMatch(/ecret|PRIVATE KEY/);
  cairn.kill("SIGKILL");
  await vi.waitUntil(() => processesOf(folder).length === 0 && folder.has("ended"), 20_000);
  expect(readdirSync(folder.path("tmp"))).toEqual([".keep"]);
});

test("a machine that never answers, or goes silent, fails in bounded time", async () => {
  const sockets: Socket[] = [];
  const folder = folderWith();
  const server = createServer((client) => {
    const upstream = connect(sshd.port, "127.0.0.1");
    sockets.push(client, upstream);
    client.on("error", () => undefined).on("data", (data) => folder.has("ran") || upstream.write(data));
    upstream.on("data", (data) => folder.has("ran") || client.write(data));
  });
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  const ssh = { port: await listen(server), known_hosts_file: null, host_key: sshd.read("host.pub"), timeout: 3 };
  configure(folder, ssh, "sleep 200");
  expect((await folder.runAsync("apply", "-auto-approve")).stderr).toMatch(/connection broke/);
  expect((await folder.runAsync("plan")).stderr).toContain("timed out after 3 s");
});
