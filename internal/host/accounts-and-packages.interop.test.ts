// The real useradd, dpkg and apt, under a root. They need to run as root.
import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { block, file, Image } from "../../testdata/host/scenarios.js";
import { useSshd } from "../../testdata/host/sshd.js";

const sshd = useSshd();

const ACCOUNTS = {
  "image/etc/passwd": "root:x:0:0::/root:/bin/sh\nold:x:900:0::/home/old:/bin/sh\n",
  "image/etc/group": "root:x:0:\n",
  "image/etc/shadow": "root:*:19000:0:99999:7:::\nold:*:19000:0:99999:7:::\n",
};

/** Builds `repo/NAME_VERSION.deb`, and gives its entry for a repository's index. */
function buildPackage(folder: Image, name: string, version: string, more = ""): string {
  const [tree, deb] = [`build/${name}-${version}`, `${name}_${version}.deb`];
  const control = `Package: ${name}\nVersion: ${version}\nArchitecture: all\nMaintainer: T <t@example.org>\nDescription: test\n${more}`;
  folder.write({ [`${tree}/DEBIAN/control`]: control, [`${tree}/opt/${name}`]: version, "repo/.keep": "" });
  execFileSync("dpkg-deb", ["--build", folder.path(tree), folder.path(`repo/${deb}`)]);
  const [digest] = execFileSync("sha256sum", [folder.path(`repo/${deb}`)], { encoding: "utf8" }).split(" ");
  return `${control}Filename: ./${deb}\nSize: ${statSync(folder.path(`repo/${deb}`)).size}\nSHA256: ${digest}\n`;
}

function withDpkg(folder: Image): Image {
  const folders = [
    "var/lib/dpkg/updates",
    "var/lib/dpkg/info",
    "var/log/apt",
    "var/lib/apt/lists/partial",
    "var/cache/apt/archives/partial",
  ];
  for (const name of [...folders, "etc/apt/apt.conf.d", "etc/apt/preferences.d"])
    mkdirSync(folder.path(`image/${name}`), { recursive: true });
  folder.write({ "image/var/lib/dpkg/status": "" });
  return folder;
}

describe.each([
  ["on this machine", () => ""],
  ["over SSH", () => sshd.block()],
])("%s", (_where, ssh) => {
  const row = (folder: Image, database: string, name: string): string[] | undefined =>
    folder
      .lines(`image/etc/${database}`)
      .find((line) => line.startsWith(`${name}:`))
      ?.split(":");

  test("accounts are made before what needs them, changed, and removed unless they were adopted", () => {
    const folder = new Image(ssh(), {
      ...ACCOUNTS,
      "main.tf":
        'variable "shell" { default = "/bin/sh" }\noutput "uid" { value = host_user.app.uid }\n' +
        file("data", { owner: '"app"', group: '"staff"' }) +
        block("host_authorized_key", "k", {
          user: '"app"',
          key: JSON.stringify(sshd.read("other.pub")),
          options: '["no-pty"]',
        }) +
        block("host_user", "app", { name: '"app"', groups: '["staff"]', shell: "var.shell", home: '"/srv/app"' }) +
        block("host_user", "old", { name: '"old"', shell: "var.shell" }) +
        block("host_group", "staff", { name: '"staff"', gid: 4242 }),
    });
    folder.apply();
    const uid = Number(row(folder, "passwd", "app")![2]);
    expect([folder.output("uid"), row(folder, "group", "staff")]).toEqual([uid, ["staff", "x", "4242", "app"]]);
    expect(statSync(folder.path("image/data"))).toMatchObject({ uid, gid: 4242 });
    const keys = "image/srv/app/.ssh/authorized_keys";
    expect([folder.read(keys), folder.mode(keys)]).toEqual([`no-pty ${sshd.read("other.pub")}`, "600"]);
    folder.settled();
    folder.apply("-var=shell=/bin/false");
    expect(["app", "old"].map((name) => row(folder, "passwd", name)![6])).toEqual(["/bin/false", "/bin/false"]);
    folder.destroy();
    expect([row(folder, "passwd", "app"), row(folder, "passwd", "old")![2], folder.lines("image/etc/group")]).toEqual([
      undefined,
      "900",
      ["root:x:0:"],
    ]);
  });

  test("a command runs as its user", () => {
    const folder = new Image(ssh(), {
      ...ACCOUNTS,
      "main.tf": block("host_exec", "e", { script: '"id -u; exit 1"', user: '"old"' }),
    });
    chmodSync(folder.dir, 0o755);
    expect(folder.failedApply()).toContain("Its output:\n900");
  });

  test("dpkg installs a package file, follows its version, and removes it", () => {
    const hello = block("host_package", "p", { name: '"hello"', source: '"repo/hello_${var.v}.deb"' });
    const folder = withDpkg(new Image(ssh(), `variable "v" { default = "1.0" }\n${hello}`));
    for (const version of ["1.0", "2.0"]) {
      buildPackage(folder, "hello", version);
      folder.apply(`-var=v=${version}`);
      expect(folder.read("image/opt/hello")).toBe(version);
    }
    folder.settled("-var=v=2.0");
    folder.destroy();
    expect(folder.has("image/opt/hello")).toBe(false);
  });

  test("apt installs a version, with what it depends on, from a repository added in the same run", () => {
    const folder = withDpkg(new Image(ssh(), {}));
    const index = [
      buildPackage(folder, "app", "1.0", "Depends: base\n"),
      buildPackage(folder, "app", "2.0"),
      buildPackage(folder, "base", "3"),
    ];
    folder.write({
      "repo/Packages": index.join("\n"),
      "main.tf":
        file("sources", {
          path: '"/etc/apt/sources.list"',
          content: `"deb [trusted=yes] file:${folder.path("repo")} ./\\n"`,
        }) +
        block("host_package", "app", { name: '"app"', version: '"1.0"' }) +
        block("host_package", "none", { name: '"no-such-package"' }),
    });
    expect(folder.failedApply()).toMatch(/with host_package\.none,[^]*Unable to locate package no-such-package/);
    expect([folder.read("image/opt/app"), folder.read("image/opt/base")]).toEqual(["1.0", "3"]);
  });
});

test("a package and a service as version 0.1.0 stored them are unchanged, and still cairn's own", () => {
  const scripts = { start: '"true"', stop: '"true"', status: '"true"' };
  const folder = new Image("", {
    "main.tf": block("host_package", "p", { name: '"aa"' }) + block("host_service", "s", { name: '"a"', ...scripts }),
    "image/var/lib/dpkg/status":
      "Package: aa\nStatus: install ok installed\nVersion: 1\nArchitecture: all\nMaintainer: t\nDescription: t\n",
  });
  folder.apply();
  const state = JSON.parse(folder.read("terraform.tfstate"));
  const later = ["names", "hold", "masked", "reload", "check", "min_uptime"];
  for (const { type, instances } of state.resources) {
    for (const name of [...later, ...(type === "host_package" ? ["manager", "timeout"] : [])])
      delete instances[0].attributes[name];
    instances[0].private = btoa('{"version":1,"created":true}');
  }
  folder.write({ "terraform.tfstate": JSON.stringify(state) });
  folder.settled();
  expect(folder.plan("-destroy")).toMatch(/(?=[^]*will be stopped)[^]*- "aa"/);
});
