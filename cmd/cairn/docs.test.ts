// Runs what the README and the docs show.
import { spawnSync } from "node:child_process";
import { chmodSync, readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { CAIRN, Folder } from "../../testdata/harness.js";
import { COMMANDS } from "./commands.ts";

const ROOT = resolve(import.meta.dirname, "../..");
const DOCS = readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md"));
const PAGES = ["README.md", ...DOCS.map((name) => `docs/${name}`)];

const read = (page) => readFileSync(resolve(ROOT, page), "utf8");
const FENCE = /^```(\w*)\n([^]*?)^```$/gm;

const anchorOf = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\w -]/g, "")
    .replaceAll(" ", "-");

/** The code blocks of one language, each named by its page and heading. */
function blocksOf(page, language) {
  return read(page)
    .split(/^## /m)
    .flatMap((section) =>
      Array.from(section.matchAll(FENCE))
        .filter(([, written]) => written === language)
        .map(([, , text]) => ({ name: `${page.slice("docs/".length)}#${anchorOf(section.split("\n")[0])}`, text })),
    );
}

/** Runs a page's shell blocks, with a `cairn` that needs no approval. */
function shell(folder, blocks, warnings = /^$/) {
  const command = `cairn() { "${process.execPath}" "${CAIRN}" "$@"; }`;
  const approved = { TF_CLI_ARGS_apply: "-auto-approve", TF_CLI_ARGS_destroy: "-auto-approve" };
  const env = { ...process.env, ...approved, TF_CLI_CONFIG_FILE: "", XDG_CACHE_HOME: folder.path(".cache") };
  const script = [command, ...blocks.map(({ text }) => text)].join("\n");
  const { status, stdout, stderr } = spawnSync("sh", ["-ec", script], { cwd: folder.dir, env, encoding: "utf8" });
  expect({ status, stderr }).toEqual({ status: 0, stderr: expect.stringMatching(warnings) });
  return stdout;
}

const INIT_SCRIPT = `#!/bin/sh
cd "$CAIRN_ROOT"
case $1 in
  status) [ -e running ] || exit 3 ;;
  *) touch running; echo "$1" >>service.log ;;
esac
`;

/** A folder in which host resources land under `image`, which has a service named app. */
function imageWith(text) {
  const provider = 'provider "host" { root = "./image" }';
  const folder = new Folder({ "main.tf": text, "provider.tf": provider, "image/etc/init.d/app": INIT_SCRIPT });
  chmodSync(folder.path("image/etc/init.d/app"), 0o755);
  return folder;
}

/** Applies it, and gives the resources in the order of their creation. */
function applied(text) {
  const folder = imageWith(text);
  const { stdout } = folder.apply();
  const order = Array.from(stdout.matchAll(/^(\S+): Creation complete/gm), ([, address]) => address);
  const mode = (name) => (statSync(folder.path(`image${name}`)).mode & 0o777).toString(8);
  return { folder, order, mode };
}

function expectRestartAfterEdit(folder, text) {
  folder.write(text.replace("workers = 4", "workers = 8").replace('"key\\n"', '"other\\n"'));
  folder.apply();
  expect(folder.lines("image/service.log")).toEqual(["start", "restart"]);
}

/** The values that the comments of a block promise. */
const promisedIn = (text) => Array.from(text.matchAll(/ # (.*)$/gm), ([, value]) => JSON.parse(value));

/** The first configuration of Getting started, applied. Other pages run their commands on it. */
function started() {
  const [{ text }] = blocksOf("docs/getting-started.md", "hcl");
  const folder = new Folder(text);
  folder.apply();
  return folder;
}

const expectValid = (text) =>
  expect(new Folder(text).cairn("validate").text.trim()).toBe("Success! The configuration is valid.");

function expectBackend(text) {
  const folder = new Folder(text);
  folder.cairn("validate");
  expect(folder.run("plan").stderr).toContain("Backend initialization required");
}

const PUBLIC_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIEEh8T10UoMEDKaoL94VQHC7IBlrGpbb/gAY7Wzbq3Fe";

/** The module of the page on testing, with one test file. */
const tested = (text) =>
  new Folder({ "main.tf": blocksOf("docs/testing.md", "hcl")[0].text, "tests/app.tftest.hcl": text });
const expectPass = (text) => expect(tested(text).cairn("test").text).toMatch(/^Success! 1 passed/m);

/** What each configuration must do. */
const CHECKS = {
  "stacks.md#one-plan": expectValid,
  "stacks.md#a-stack-downstream"(text) {
    const folder = new Folder({ "network/main.tf": blocksOf("docs/stacks.md", "hcl")[0].text, "app/main.tf": text });
    expect(shell(folder, blocksOf("docs/stacks.md", "sh"))).toContain(blocksOf("docs/stacks.md", "text")[0].text);
    expect(folder.read("comment.md")).toContain("app:terraform_data.server must be replaced");
  },
  "stacks.md#cairnhcl"(text) {
    const app = 'terraform {\nbackend "local" {}\n}\nvariable "network" {}\noutput "o" { value = var.network }';
    const files = { "network/main.tf": 'output "id" { value = "net" }', "app/main.tf": app, "cairn.hcl": text };
    const folder = new Folder({ ...files, "app/staging.tfvars": "", "app/production.tfvars": "" });
    shell(folder, [{ text: "cairn init -all; cairn apply -all" }]);
    const one = "TF_DATA_DIR=.terraform/stacks/app.staging cairn -chdir=app output -raw o";
    expect(shell(folder, [{ text: `export ${one.replace(" ", "; ")}` }])).toBe("net");
  },
  "workers.md#queues"(text) {
    expect(new Folder({ "cairn.hcl": text, "production/main.tf": "" }).cairn("stacks").stdout).toBe("production\n");
  },
  "encryption.md#with-a-passphrase"(text) {
    const folder = imageWith(`${text}resource "host_file" "a" {\npath = "/etc/motd"\ncontent = "new"\n}`);
    folder.write({ "image/etc/motd": "defaced" });
    folder.env = { TF_VAR_passphrase: "correct horse battery staple" };
    const [fromEnvironment, restoring] = blocksOf("docs/encryption.md", "sh");
    folder.apply();
    shell(folder, [{ text: "export TF_VAR_passphrase=unused" }, fromEnvironment, restoring]);
    expect([folder.read("motd"), folder.read("terraform.tfstate").includes("motd")]).toEqual(["defaced", false]);
  },
  "encryption.md#encrypting-an-existing-state"(text) {
    const folder = new Folder('output "o" { value = "legible" }');
    folder.apply();
    folder.write({ "encryption.tf": text });
    folder.apply();
    expect(folder.read("terraform.tfstate") + folder.read("terraform.tfstate.backup")).not.toContain("legible");
  },
  "encryption.md#reading-another-state"(text) {
    const folder = new Folder({
      "main.tf": `${text}output "o" { value = data.terraform_remote_state.network.outputs.id }`,
      "network/main.tf": `${blocksOf("docs/encryption.md", "hcl")[0].text}output "id" { value = "vpc-1" }`,
    });
    folder.cairn("-chdir=network", "apply", "-auto-approve", "-var=passphrase=correct horse battery staple");
    folder.apply();
    expect(folder.output("o")).toBe("vpc-1");
  },
  "getting-started.md#describe-what-you-want": (text) => {
    const folder = new Folder(text);
    const said = shell(folder, blocksOf("docs/getting-started.md", "sh"));
    for (const line of ["Hello", "defaced", '"GOOD EVENING"']) expect(said.split("\n")).toContain(line);
    expect(folder.lines("announced.log")).toEqual(["Hello", "Good evening", "Good evening"]);
    expect(folder.has("image/etc/motd")).toBe(false);
  },
  "getting-started.md#rename-a-resource": (text) => {
    const folder = started();
    folder.write(folder.read("main.tf").replace('"motd"', '"banner"') + text);
    expect(folder.apply().stdout).toMatch(/motd has moved to host_file.banner[^]*0 added, 0 changed, 0 destroyed/);
  },
  "plans.md#root-causes": (text) => {
    const folder = new Folder(text);
    folder.apply();
    const [causes, rename] = blocksOf("docs/plans.md", "text");
    expect(folder.cairn("plan", "-concise", "-var=address_range=10.1.0.0/16").stdout).toContain(causes.text);
    folder.write(text.replace('"subnet"', '"part"'));
    expect(folder.cairn("plan", "-concise").stdout).toContain(rename.text);
  },
  "host.md#choosing-the-machine": (text) => {
    const folder = new Folder(`${text}resource "host_file" "motd" { path = "/etc/motd" }`);
    folder.apply();
    expect(folder.has("image/etc/motd")).toBe(true);
  },
  "host-files.md#files-and-links": (text) => {
    const folder = imageWith(text);
    folder.write({ "image/etc/app.conf.old": "" });
    folder.apply();
    expect(readlinkSync(folder.path("image/usr/local/bin/hello"))).toBe("/opt/app/bin/hello");
    expect(folder.has("image/etc/app.conf.old")).toBe(false);
    folder.write(text.replace("echo hello", "if"));
    expect(folder.run("apply", "-auto-approve").status).toBe(1);
    expect(folder.read("image/opt/app/bin/hello")).toContain("echo hello");
  },
  "host-files.md#folders": (text) => {
    const folder = imageWith(text);
    folder.write({ "site/news/index.html": "News" });
    folder.apply();
    expect(folder.read("image/srv/site/news/index.html")).toBe("News");
  },
  "host-files.md#secrets-that-stay-out-of-the-state": (text) => {
    const folder = imageWith(text);
    folder.apply("-var=tls_key=legible");
    expect(folder.read("image/etc/app/tls.key")).toBe("legible");
    expect(folder.read("terraform.tfstate")).not.toContain("legible");
  },
  "host-files.md#lines": (text) => {
    const folder = imageWith(text);
    folder.write({ "image/etc/ssh/sshd_config": "#PermitRootLogin yes\n", "image/etc/hosts": "::2 mirror.old\n" });
    folder.apply();
    expect(["image/etc/ssh/sshd_config", "image/etc/hosts"].map(folder.lines)).toEqual([["PermitRootLogin no"], []]);
  },
  "host-files.md#blocks": (text) => {
    const folder = imageWith(text);
    folder.write({ "image/etc/hosts": "" });
    folder.apply();
    expect(folder.lines("image/etc/hosts").slice(0, 2)).toEqual(['# BEGIN cairn "cluster"', "10.0.0.1 db1"]);
  },
  "host-files.md#archives": (text) => {
    const folder = imageWith(text);
    folder.write({ "app-1.4/bin/run": "" });
    shell(folder, [{ text: "tar -czf app-1.4.tar.gz app-1.4; cairn apply" }]);
    expect(folder.has("image/opt/app/bin/run")).toBe(true);
  },
  "host.md#trying-a-command-again": (text) => {
    const folder = imageWith(text.replace("retry_wait = 3", "retry_wait = 0"));
    expect(folder.run("apply", "-auto-approve").stderr).toContain("the last of 11 tries");
  },
  "host.md#passwords-and-locked-accounts": (text) => {
    expect(imageWith(text).cairn("plan", "-var=password_hash=$6$salt$hash").stdout).toContain("password will be set");
  },
  "host.md#all-of-a-users-keys": (text) => {
    const folder = imageWith(text);
    const passwd = `deploy:x:${process.getuid()}:${process.getgid()}::/home/deploy:/bin/sh\n`;
    folder.write({ "deploy.pub": `${PUBLIC_KEY}\n`, "backup.pub": `${PUBLIC_KEY}\n`, "image/etc/passwd": passwd });
    folder.apply();
    expect(folder.lines("image/home/deploy/.ssh/authorized_keys")).toEqual([
      PUBLIC_KEY,
      `restrict,command="backup" ${PUBLIC_KEY}`,
    ]);
  },
  "language.md#layered-settings": (text) => {
    expect([applied(text).folder.output("settings")]).toEqual(promisedIn(text));
  },
  "host.md#commands": (text) => {
    const { folder } = applied(text);
    folder.settled();
    folder.remove("seed.log");
    folder.apply();
    expect(folder.lines("seed.log")).toEqual(["seeded"]);
  },
  "host-system.md#services": (text) => expectRestartAfterEdit(applied(text).folder, text),
  "host-system.md#reloading-after-a-check": (text) => {
    const config = (content) =>
      `resource "host_file" "c" {\npath = "/etc/app.conf"\ncontent = "${content}"\nlifecycle { notify = [host_service.app] }\n}\n`;
    const { folder } = applied(text + config("one"));
    folder.write(text + config(""));
    expect(folder.run("apply", "-auto-approve").text).toContain("The check script failed");
    folder.write(text + config("two"));
    folder.apply();
    expect(folder.lines("image/service.log")).toEqual(["start", "reload"]);
  },
  "host-system.md#repositories": (text) => {
    const folder = imageWith(`${text}resource "host_package" "p" { name = "pp" }`);
    folder.write({ "vendor.asc": "-----BEGIN PGP PUBLIC KEY BLOCK-----\n\nmQ\n-----END PGP PUBLIC KEY BLOCK-----\n" });
    expect(folder.cairn("explain", "host_package.p").stdout).toMatch(/waits for:\s+host_repository.vendor/);
  },
  "host-system.md#kernel-settings": (text) => {
    const saved = applied(text).folder.lines("image/etc/sysctl.d/zz-cairn-net.ipv4.ip_forward.conf");
    expect(saved).toContain("net.ipv4.ip_forward = 1");
  },
  "host-system.md#mounts": (text) => {
    expect(applied(text).folder.lines("image/etc/fstab")).toEqual(["LABEL=data /srv/data ext4 noatime,nodev 0 0"]);
  },
  "host-system.md#units-of-systemd": expectValid,
  "host-system.md#reboots": expectValid,
  // These two need root to be applied.
  "host-system.md#packages": (text) => {
    expect(imageWith(text).cairn("plan", "-concise").stdout).toMatch(/nginx will be created .will be installed/);
  },
  "host.md#users-and-groups": (text) => {
    expect(imageWith(text).cairn("explain", "host_user.deploy").stdout).toMatch(/waits for:\s+host_group.staff/);
  },
  "host.md#ssh-keys": (text) => {
    const folder = imageWith(text);
    const passwd = `deploy:x:${process.getuid()}:${process.getgid()}::/home/deploy:/bin/sh\n`;
    folder.write({ "deploy.pub": `${PUBLIC_KEY} laptop\n`, "git_host_key.pub": `${PUBLIC_KEY}\n` });
    folder.write({ "image/etc/passwd": passwd, "image/home/deploy/.profile": "" });
    folder.apply();
    expect(folder.lines("image/home/deploy/.ssh/authorized_keys")).toEqual([`${PUBLIC_KEY} laptop`]);
    expect(folder.lines("image/etc/ssh/ssh_known_hosts")).toEqual([`git.example.org ${PUBLIC_KEY}`]);
  },
  "host.md#cron-jobs": (text) => {
    const { folder } = applied(text);
    expect(folder.lines("image/etc/cron.d/backup")).toContain("0 3 * * * root /usr/local/bin/backup");
    expect(folder.lines("image/etc/cron.d/warm-up")).toContain("@reboot root /usr/local/bin/warm-up");
  },
  "host.md#facts": (text) => {
    const folder = imageWith(text);
    folder.write({ "image/etc/facts.d/site.txt": "role=web\n" });
    folder.apply();
    expect([folder.output("role")]).toEqual(promisedIn(text));
  },
  "host-files.md#files-that-hold-secrets": (text) => {
    const folder = imageWith(text);
    folder.write({ "token.txt": "new-secret", "image/etc/app/token": "old-secret" });
    expect(folder.apply().text).not.toContain("-secret");
    expect(folder.read("image/etc/app/token")).toBe("new-secret");
  },
  "host-files.md#purging-a-folder": (text) => {
    const folder = imageWith(text);
    folder.write({ "image/etc/nginx/sites-enabled/default": "" });
    folder.apply();
    expect(readdirSync(folder.path("image/etc/nginx/sites-enabled"))).toEqual([]);
  },
  "secrets.md#an-example": (text) => {
    const folder = new Folder(text);
    const { stdout } = folder.apply();
    expect(stdout).toMatch(/"password" = \(sensitive value\)\s+"user" = "app"/);
    expect(stdout).not.toContain("change me");
    expect(folder.read("terraform.tfstate")).toContain('"change me"');
    expect(folder.read("terraform.tfstate")).not.toContain("change me too");
    folder.write({ "password.txt": "from-a-file\n" });
    expect(shell(folder, blocksOf("docs/secrets.md", "sh")).match(/from-a-file/g)).toHaveLength(1);
  },
  "from-terraform.md#importing": (text) => {
    const folder = new Folder(text);
    expect(folder.apply().stdout).toContain("1 imported, 0 added");
    expect(folder.read("terraform.tfstate")).toContain('"r-1042"');
  },
  "from-terraform.md#generating-resource-blocks": (text) => {
    const folder = new Folder(text);
    expect(folder.cairn("plan", "-generate-config-out=generated.tf").stdout).toContain("1 to import, 0 to add");
    expect(folder.read("generated.tf")).toBe('resource "terraform_data" "build" {}\n');
  },
  "from-puppet-or-salt.md#many-machines": expectValid,
  "from-puppet-or-salt.md#relationships": (text) => {
    const { folder, order } = applied(text);
    expect(order).toEqual(["host_file.config", "host_file.key", "host_directory.data", "host_service.app"]);
    expectRestartAfterEdit(folder, text);
  },
  "from-puppet-or-salt.md#arrows": (text) => {
    const { folder, order } = applied(text);
    expect(order).toEqual(["host_directory.data", "host_file.config", "host_service.app"]);
    expectRestartAfterEdit(folder, text);
  },
  "from-puppet-or-salt.md#resource-defaults-and-": (text) => {
    const { order, mode } = applied(text);
    expect(order).toEqual(["host_directory.data", "host_exec.prepare", "host_file.config"]);
    expect(mode("/etc/app.conf")).toBe("640");
  },
  "from-puppet-or-salt.md#each-and-create_resources": (text) => {
    const { folder, mode } = applied(text);
    expect(readdirSync(folder.path("image/srv"))).toEqual(["a", "b"]);
    expect(["/etc/motd", "/etc/app.key"].map(mode)).toEqual(["644", "600"]);
  },
  "from-puppet-or-salt.md#map-filter-reduce-slice-and-with": (text) => {
    const [doubled, odd, total, pairs, address] = promisedIn(text);
    expect(applied(text).folder.output("results")).toEqual({ doubled, odd, total, pairs, address });
  },
  "from-puppet-or-salt.md#facts": (text) => {
    const online = spawnSync("getconf", ["_NPROCESSORS_ONLN"], { encoding: "utf8" }).stdout;
    expect(applied(text).folder.read("image/etc/workers")).toBe(`${Number(online) * 2}\n`);
  },
  "language.md#instances": (text) => {
    const folder = new Folder(text);
    folder.apply('-target=terraform_data.alarm["web"]');
    expect(folder.stateList()).toEqual(["alarm", "group", "policy"].map((name) => `terraform_data.${name}["web"]`));
  },
  "language.md#relationships": (text) => {
    const { folder, order } = applied(text);
    expect(order).toEqual(["host_exec.prepare", "host_file.words", "host_exec.reindex"]);
    folder.write(text.replace("alpha", "beta"));
    folder.apply();
    expect(folder.lines("steps.log")).toEqual(["prepared", "reindexed", "reindexed"]);
  },
  "language.md#chains": (text) => {
    const { folder } = applied(text);
    folder.write(text.replace("echo migrated", "echo again"));
    folder.apply();
    expect(folder.lines("steps.log")).toEqual(["migrated", "users", "orders", "again", "users", "orders"]);
  },
  "language.md#defaults-and-append": (text) => {
    const { folder, order, mode } = applied(text);
    expect(order).toEqual(["host_file.script_backup", "host_exec.backup", "host_file.notes"]);
    expect(["/usr/local/bin/backup", "/etc/backup.txt"].map(mode)).toEqual(["755", "644"]);
    expect(folder.read("backup.log")).toBe("C tape\n");
  },
  "language.md#functions-of-your-own": (text) => {
    expect(["host", "total"].map(applied(text).folder.output)).toEqual(promisedIn(text));
  },
  "language.md#values-known-only-after-apply": (text) => {
    expect(imageWith(text).run("plan", "-defer=false").stderr).toContain("Invalid for_each argument");
    expect(readdirSync(applied(text).folder.path("image/etc/members"))).toEqual(["a", "b"]);
  },
  "newer-language.md#version-constraints": expectValid,
  "newer-language.md#types-and-constants": (text) => {
    const folder = new Folder(text);
    folder.apply();
    expect(["server", "ports"].map(folder.output)).toEqual([{ size: "small", port: 80 }, [80, 443]]);
  },
  "newer-language.md#keeping-objects": (text) => {
    const folder = new Folder(text);
    folder.apply();
    expect(folder.destroy("-var=production=false", "-suppress-forget-errors").stdout).toContain(
      "1 destroyed, 1 forgotten",
    );
  },
  // It needs a real provider, and so is run by the interop test of actions.
  "actions.md#running-an-action-with-a-change": (text) => {
    expect(new Folder(text).cairn("providers").stdout).toContain("hashicorp/local");
  },
  "testing.md#the-module-under-test": expectValid,
  "testing.md#writing-a-test": (text) => {
    const folder = tested(text);
    expect(shell(folder, blocksOf("docs/testing.md", "sh")).match(/^Success! 2 passed/gm)).toHaveLength(4);
    expect(["app.conf", "report.xml"].map(folder.has)).toEqual([false, true]);
  },
  "testing.md#mocks": expectPass,
  "testing.md#overrides": expectPass,
  "install.md#modules": (text) => {
    const folder = new Folder({ "main.tf": text, "network/main.tf": 'resource "terraform_data" "a" {}' });
    folder.apply();
    expect(folder.stateList()).toEqual(["module.network.terraform_data.a"]);
  },
  // The rest name other machines, so they are read and never applied.
  "host.md#other-machines-over-ssh": expectValid,
  "ssh.md#your-ssh-configuration": expectValid,
  "ssh.md#jump-hosts": expectValid,
  "ssh.md#sudo": expectValid,
  "backends.md#setting-one-up": expectBackend,
  "backends.md#state-in-postgresql": expectBackend,
  "backends.md#state-on-an-http-server": expectBackend,
  "backends.md#state-in-google-cloud-storage": expectBackend,
  "backends.md#state-in-azure-storage": expectBackend,
  "backends.md#state-in-kubernetes": expectBackend,
  "backends.md#state-in-consul": expectBackend,
  "rollouts.md#writing-a-rollout": (text) => {
    const folder = new Folder({
      "main.tf": text,
      ...Object.fromEntries([1, 2, 3, 4, 5].map((at) => [`web${at}/.keep`, ""])),
    });
    const [batches, machines] = blocksOf("docs/rollouts.md", "text");
    expect(folder.cairn("plan", "-out=saved").stdout).toContain(batches.text);
    expect(folder.cairn("show", "-format=markdown", "saved").stdout).toContain(batches.text);
    const [{ batches: listed }] = JSON.parse(folder.cairn("show", "-json", "saved").stdout).cairn.rollouts;
    expect(listed.map(({ length }) => length)).toEqual([1, 2, 2]);
    shell(folder, blocksOf("docs/rollouts.md", "sh"));
    expect(folder.run("apply", "-auto-approve", "-var=release=bad").stdout).toContain(machines.text);
  },
  "policies.md#writing-a-policy": (text) => {
    const main = 'module "ledger" { source = "./ledger" }';
    const folder = new Folder({
      "main.tf": main,
      "ledger/main.tf": 'resource "terraform_data" "a" {}',
      "rules/a.tf": text,
    });
    shell(folder, blocksOf("docs/policies.md", "sh"));
    folder.write("");
    expect(folder.run("plan", "-policy=rules").stderr).toContain("module.ledger.terraform_data.a holds data.");
  },
  "policies.md#values-known-only-after-apply": expectValid,
  "install.md#providers": (text) => {
    expect(new Folder(text).cairn("providers").stdout).toContain("hashicorp/random] ~> 3.9");
  },
  "install.md#cli-configuration": (text) => {
    const needs = 'terraform {\n required_providers {\n box = { source = "acme/box" }\n}\n}';
    const folder = new Folder({ "cli.tfrc": text, "main.tf": needs });
    folder.env = { TF_CLI_CONFIG_FILE: "cli.tfrc", HOME: folder.dir };
    expect(folder.run("validate").stderr).toContain("/home/me/go/bin");
  },
};

const CONFIGURATIONS = PAGES.flatMap((page) => blocksOf(page, "hcl"));

test("every configuration has its check", () => {
  expect(CONFIGURATIONS.map(({ name }) => name).sort((a, b) => a.localeCompare(b))).toEqual(
    Object.keys(CHECKS).sort((a, b) => a.localeCompare(b)),
  );
});

test.each(CONFIGURATIONS.map(({ name, text }) => [name, text]))("%s", (name, text) => CHECKS[name](text));

test("every configuration is formatted", () => {
  // The CLI configuration has a syntax of its own.
  const modules = CONFIGURATIONS.filter(({ name }) => name !== "install.md#cli-configuration");
  const folder = new Folder(Object.fromEntries(modules.map(({ text }, at) => [`${at}.tf`, text])));
  expect(folder.run("fmt", "-check", "-diff").text).toBe("");
});

test("the pipeline plans, reports and applies", () => {
  const folder = new Folder('resource "terraform_data" "a" {}\n');
  // This suite cannot count on jq.
  const blocks = blocksOf("docs/pipelines.md", "sh").filter(({ text }) => !text.includes("jq "));
  shell(folder, blocks);
  expect(JSON.parse(folder.read("main.json")).resource).toHaveProperty("terraform_data.a");
  expect(folder.read("comment.md")).toContain("terraform_data.a");
  expect(JSON.parse(folder.read("plan.json")).resource_changes[0].change.actions).toEqual(["create"]);
  const report = JSON.parse(folder.read("report.json"));
  const fields = [report, report.resources[0]].flatMap((part) => Object.keys(part));
  expect(fields.filter((field) => !read("docs/pipelines.md").includes(`\`${field}`))).toEqual([]);
});

test("the commands page's examples run", () => {
  const targeting = /^(\nWarning: Resource targeting is in effect\n\n.*\n){2}$/;
  const said = shell(started(), blocksOf("docs/commands.md", "sh"), targeting);
  expect(said.match(/\+ Hi$/gm)).toHaveLength(3);
  expect(said).toContain("host_file.motd will be replaced");
  expect(said.split("\n")).toContain('"/etc/motd"');
});

test("the state page's examples edit the state, and put it back", () => {
  const folder = started();
  expect(shell(folder, blocksOf("docs/state.md", "sh"))).toMatch(/\* staging[^]*Removed host_file.banner/);
  folder.settled();
});

test("the commands page has every command, and the README every page", () => {
  expect([...COMMANDS.keys()].filter((name) => !read("docs/commands.md").includes(`\`${name}\``))).toEqual([]);
  expect(DOCS.filter((name) => !read("README.md").includes(`](docs/${name})`))).toEqual([]);
});
