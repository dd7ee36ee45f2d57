// What needs no running system. The rest is in the *.machine.test.ts files.
import { expect, test } from "vitest";
import { block, Image } from "../../testdata/host/scenarios.js";

test("arguments that cannot work are refused by name", () => {
  const cases = [
    ["host_package", { name: '"aa"', names: '["bb"]' }, "Set either name or names"],
    ["host_package", { name: '"aa"', ensure: '"latest"', hold: true }, 'With ensure = "latest", leave hold out'],
    ["host_package", { names: '["aa-"]' }, "names must be a package name"],
    ["host_service", { name: '"a"', masked: true, ensure: '"running"' }, "With masked = true, leave ensure out"],
    [
      "host_repository",
      { name: '"a"', url: '"file:/a"', key: '"https://example.org/key"' },
      "key must be a public key",
    ],
    ["host_repository", { name: '"a"', url: '"file:/a\\nTrusted: yes"' }, "url must be a URL"],
    ["host_sysctl", { name: '"vm.../../etc"', value: 1 }, "name must be a name with dots"],
    ["host_mount", { path: '"/a"', type: '"ext4"' }, "Set device"],
    [
      "host_mount",
      { path: '"/a"', device: '"d"', type: '"ext4"', options: '["ro,nodev"]' },
      "one option in each element",
    ],
  ];
  const folder = new Image("", cases.map(([type, args], at) => block(type, `r${at}`, args)).join(""));
  const { text } = folder.run("validate", "-no-color");
  expect(cases.map(([, , message]) => message).filter((message) => !text.includes(message))).toEqual([]);
});

test("under a root, a setting, a mount and a repository are saved and mended, and what was adopted outlives a destroy", () => {
  const fstab = "# kept\nLABEL=old\t/old  ext4  defaults\n";
  const mount = (name) => block("host_mount", name, { path: `"/${name}"`, device: `"LABEL=${name}"`, type: '"ext4"' });
  const source = { name: '"own"', url: '"file:/srv/apt"', suites: '["./"]', verify: false };
  const folder = new Image("", {
    "main.tf":
      block("host_sysctl", "s", { name: '"vm.swappiness"', value: 7 }) +
      block("host_repository", "r", source) +
      mount("old") +
      mount("new"),
    "image/etc/fstab": fstab,
    "image/old/file": "",
  });
  const files = ["sysctl.d/zz-cairn-vm.swappiness.conf", "apt/sources.list.d/own.sources", "fstab"].map(
    (name) => `image/etc/${name}`,
  );
  const expected = [
    expect.stringMatching(/^vm.swappiness = 7$/m),
    expect.stringContaining("Types: deb\nURIs: file:/srv/apt\nSuites: ./\nTrusted: yes\n"),
    `${fstab}LABEL=new /new ext4 defaults 0 0\n`,
  ];
  folder.apply();
  expect(files.map(folder.read)).toEqual(expected);
  for (const name of files) folder.write({ [name]: folder.read(name).replace(/= 7|yes|defaults 0 0/, "odd") });
  expect(folder.apply().stdout).toContain("3 changed");
  expect(files.map(folder.read)).toEqual(expected);
  folder.destroy();
  expect([folder.list("image"), folder.list("image/etc"), folder.read("image/etc/fstab")]).toEqual([
    ["etc", "old"],
    ["fstab"],
    fstab,
  ]);
});
