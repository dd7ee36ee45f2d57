// Each server is a folder, in which dpkg lists nginx and curl as installed and small scripts stand in for them.
import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { exampleFolder } from "../testdata/examples.js";

const SERVERS = ["web1", "web2", "web3", "web4"];
const FIELDS = "Status: install ok installed\nArchitecture: all\nVersion: 1\nMaintainer: none\nDescription: none\n";
const INSTALLED = `Package: curl\n${FIELDS}\nPackage: nginx\n${FIELDS}`;
const INIT = `case $1 in
  status) [ -e "$CAIRN_ROOT/running" ] || exit 3 ;;
  *) touch "$CAIRN_ROOT/running"; echo "$1 \${CAIRN_ROOT##*/}" >>"$CAIRN_ROOT/../log" ;;
esac`;
const SITE = '"$CAIRN_ROOT/etc/nginx/conf.d/site.conf"';

test("the web-fleet example rolls a change out, and stops at a canary that fails", () => {
  const folder = exampleFolder("web-fleet");
  folder.cairn("validate");
  const script = (path, text) => {
    folder.write({ [path]: `#!/bin/sh\n${text}\n` });
    chmodSync(folder.path(path), 0o755);
  };
  const edit = (path, from, to) => folder.write({ [path]: folder.read(path).replace(from, to) });
  edit("machines.tf", /ssh \{[^}]*\}/, 'root = "./${each.key}"');
  edit("settings/common.yaml", "retries: 10", "retries: 0");
  for (const name of SERVERS) {
    folder.write({ [`${name}/var/lib/dpkg/status`]: INSTALLED, [`${name}/etc/nginx/conf.d/.keep`]: "" });
    script(`${name}/etc/init.d/nginx`, INIT);
  }
  script("bin/nginx", `! grep -q 'size lots' ${SITE}`);
  script("bin/curl", `! grep -q unhealthy ${SITE}`);
  folder.env = { PATH: `${folder.path("bin")}:${process.env.PATH}` };
  const rolledOut = (from, to) => {
    edit("settings/common.yaml", from, to);
    folder.write({ log: "" });
    return [folder.run("apply", "-auto-approve").status, folder.lines("log").sort()];
  };

  folder.apply("-limit=web1");
  expect(folder.lines("log")).toEqual(["start web1"]);
  folder.apply();
  expect(folder.read("web4/etc/nginx/conf.d/site.conf")).toMatch(/listen 8080;[^]*size 200m;/);
  expect(rolledOut("1m", "lots")).toEqual([1, []]);
  expect(rolledOut(/www[^]*lots/, "unhealthy\n  port: 8080\n  upload_limit: 1m")).toEqual([1, ["reload web1"]]);
  expect(rolledOut("unhealthy", "shop.example.org")).toEqual([0, SERVERS.map((name) => `reload ${name}`)]);
  folder.settled();
});
