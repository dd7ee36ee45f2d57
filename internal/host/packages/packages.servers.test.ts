// The real apt and dnf under a root, with signed repositories in a scratch folder. They need to run as root.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { block, Image } from "../../../testdata/host/scenarios.js";
import { useSshd } from "../../../testdata/host/sshd.js";

const sshd = useSshd();
const keyring = mkdtempSync(join(tmpdir(), "cairn-keys-"));
const sh = (script, cwd = keyring, env = {}) =>
  execFileSync("sh", ["-ec", script], {
    cwd,
    env: { ...process.env, GNUPGHOME: keyring, ...env },
    encoding: "utf8",
    stdio: "pipe",
  });

beforeAll(() => {
  for (const name of ["right", "wrong"])
    sh(`gpg --batch --passphrase '' --quick-gen-key ${name} rsa2048 sign; gpg --export --armor ${name} >${name}.asc`);
});
afterAll(() => {
  sh("gpgconf --kill all");
  rmSync(keyring, { recursive: true });
});

const APT = {
  suffix: "",
  source: { suites: '["./"]' },
  folders:
    "var/lib/dpkg/updates var/lib/dpkg/info var/log/apt var/lib/apt/lists/partial var/cache/apt/archives/partial etc/apt/apt.conf.d etc/apt/preferences.d",
  files: { "image/var/lib/dpkg/status": "" },
  needs: "Depends",
  build: (name, version, more) => `mkdir -p tree/DEBIAN; chmod 755 tree/DEBIAN
    printf 'Package: ${name}\nVersion: ${version}\nArchitecture: all\nMaintainer: T <t@example.org>\nDescription: t\n${more}' >tree/DEBIAN/control
    dpkg-deb -Znone --build tree repo`,
  index: `cd repo; rm -f InRelease; apt-ftparchive packages . >Packages
    apt-ftparchive release . | gpg -u right --clearsign >../InRelease; mv ../InRelease .`,
  list: "dpkg-query --admindir=image/var/lib/dpkg -Wf '${Package} ${Version}\n'",
  remove: (name) => `dpkg --root="$PWD/image" --log=/dev/null --remove ${name}`,
  held: "dpkg --admindir=image/var/lib/dpkg --get-selections | grep hold || true",
};

const DNF = {
  suffix: "-1",
  source: {},
  folders: "etc/dnf/plugins",
  files: { "image/etc/dnf/plugins/versionlock.conf": "" },
  needs: "Requires",
  build: (
    name,
    version,
    more,
  ) => `printf 'Name: ${name}\nVersion: ${version}\nRelease: 1\nSummary: t\nLicense: MIT\nBuildArch: noarch\n${more}%%description\nt\n%%files\n' >t.spec
    rpmbuild --quiet -bb --define "_topdir $PWD/tree" --define "_rpmdir $PWD/repo" t.spec
    rpmsign --define '_gpg_name right' --define "__gpg $(command -v gpg)" --addsign repo/noarch/${name}-${version}-1.noarch.rpm`,
  index: "createrepo_c --quiet repo",
  list: `rpm --root="$PWD/image" -qa --qf '%{NAME} %{VERSION}\n' | grep -v gpg-pubkey || true`,
  remove: (name) => `rpm --root="$PWD/image" --erase ${name}`,
  held: "cat image/etc/dnf/plugins/versionlock.list",
};

describe.each([
  ["apt on this machine", APT, () => ""],
  ["apt over SSH", APT, () => sshd.block()],
  ["dnf on this machine", DNF, () => ""],
  ["dnf over SSH", DNF, () => sshd.block()],
])("%s", (_where, system, ssh) => {
  function machine(key = "right") {
    const folder = new Image(ssh(), { ...system.files, "repo/.keep": "" });
    for (const name of system.folders.split(" ")) mkdirSync(folder.path(`image/${name}`), { recursive: true });
    // Debian's rpm keeps its database in the home folder, which is another over SSH.
    folder.env.HOME = ssh() ? sshd.path("") : folder.dir;
    const run = (script) => sh(script, folder.dir, folder.env);
    const source = { name: '"own"', url: `"file://${folder.path("repo")}"`, key: 'file("key.asc")', ...system.source };
    const saved = `\ufeff${readFileSync(join(keyring, `${key}.asc`), "utf8").replaceAll("\n", "\r\n")}`;
    folder.write({ "z.tf": block("host_repository", "own", source), "key.asc": saved });
    const publish = (...packages) =>
      run(
        [...packages.map(([name, version, more = ""]) => system.build(name, version, more)), system.index].join("\n"),
      );
    const installed = () => run(system.list).split("\n").filter(Boolean).sort();
    return { folder, run, publish, installed };
  }
  const wanted = (args, label = "p") => block("host_package", label, args);

  test("several packages follow their list, drift and the newest version, and only cairn's own go", () => {
    const { folder, run, publish, installed } = machine();
    publish(["aa", 1, `${system.needs}: base\n`], ["base", 1], ["bb", 1], ["cc", 1]);
    folder.write(wanted({ names: '["aa", "bb"]' }));
    folder.apply();
    expect(installed()).toEqual(["aa 1", "base 1", "bb 1"]);
    run(system.remove("aa"));
    publish(["base", 2]);
    folder.write(wanted({ names: '["aa", "base", "cc"]', ensure: '"latest"' }));
    expect(folder.apply().stdout).toMatch(/updated in-place[^]*~ "base"/);
    expect(installed()).toEqual(["aa 1", "base 2", "cc 1"]);
    folder.settled();
    // A package that passes to another block stays.
    folder.write(wanted({ name: '"cc"' }, "other"));
    folder.apply();
    expect(installed()).toEqual(["base 2", "cc 1"]);
    folder.destroy();
    expect(
      ["etc/apt/sources.list.d", "etc/yum.repos.d", "etc/pki"].filter((path) => folder.has(`image/${path}`)),
    ).toEqual([]);
  });

  test("a held package still follows its version, and goes in a destroy", () => {
    const { folder, run, publish, installed } = machine();
    publish(["aa", 1], ["aa", 2]);
    for (const version of [2, 1]) {
      folder.write(wanted({ name: '"aa"', version: `"${version}${system.suffix}"`, hold: true }));
      folder.apply();
      expect([installed(), run(system.held)]).toEqual([
        [`aa ${version}`],
        expect.stringMatching(/^aa(\s+hold|-0:\d-1\.\*)\n$/),
      ]);
    }
    folder.settled();
    folder.destroy();
    expect([installed(), run(system.held)]).toEqual([[], ""]);
  });

  test("an apply removes no more than its plan showed", () => {
    const { folder, publish, installed } = machine();
    publish(["aa", 1], ["bb", 1], ["rival", 1, "Conflicts: aa\n"]);
    folder.write(wanted({ names: '["aa", "bb"]' }));
    folder.apply();
    folder.cairn("state", "rm", "host_package.p");
    folder.write(wanted({ name: '"rival"' }));
    expect(folder.plan("-out=saved")).toContain("which removes aa");
    publish(["rival", 2, "Conflicts: aa, bb\n"]);
    expect(folder.run("apply", "-no-color", "saved").text).toContain("did not show that bb would have to go");
    expect(installed()).toEqual(["aa 1", "bb 1"]);
    folder.apply();
    expect(installed()).toEqual(["rival 2"]);
  });

  if (system === APT) {
    test("an install that was cut off between a package and its dependency is finished", () => {
      const { folder, run, publish, installed } = machine();
      publish(["aa", 1, "Depends: base\n"], ["base", 1]);
      // A file in dpkg's journal is how apt tells.
      run('dpkg --root="$PWD/image" --log=/dev/null --unpack repo/aa_1_all.deb; touch image/var/lib/dpkg/updates/0000');
      folder.write(wanted({ name: '"aa"' }));
      folder.apply();
      expect([installed(), run("dpkg --admindir=image/var/lib/dpkg --audit")]).toEqual([["aa 1", "base 1"], ""]);
    });
  }

  test("nothing is installed with the wrong key", () => {
    const { folder, publish, installed } = machine("wrong");
    publish(["aa", 1]);
    folder.write(wanted({ name: '"aa"' }));
    expect(folder.failedApply()).toMatch(/NO_PUBKEY|GPG|gpg/);
    expect(installed()).toEqual([]);
  });
});
