import { expect, test } from "vitest";
import { exampleFolder } from "../testdata/examples.js";
import { afterwards, attempt, login, PATIENCE, sh } from "../testdata/host/machine.js";

test("the web-fleet example brings up a real nginx, which outlives a bad setting and is reloaded for a good one", () => {
  afterwards("apt-get -y purge --autoremove nginx curl");
  const folder = exampleFolder("web-fleet");
  folder.seconds = PATIENCE;
  const edit = (path, from, to) => folder.write({ [path]: folder.read(path).replace(from, to) });
  const ssh = Object.entries(login()).map(([name, value]) => `${name} = ${JSON.stringify(value)}\n`);
  edit("machines.tf", /ssh \{[^}]*\}/, `ssh {\n${ssh.join("")}}`);
  folder.write({ "terraform.tfvars": 'servers = { web1 = "127.0.0.1" }' });
  const health = (port) => attempt(`curl -fsS http://127.0.0.1:${port}/health`).stdout;

  folder.apply();
  const pid = sh("cat /run/nginx.pid");
  expect(health(8080)).toBe("ok\n");
  edit("settings/common.yaml", "1m", "lots");
  expect(folder.run("apply", "-auto-approve", "-no-color").text).toMatch(/check script failed[^]*client_max_body_size/);
  expect(health(8080)).toBe("ok\n");
  edit("settings/common.yaml", /8080[^]*lots/, "8081\n  upload_limit: 2m");
  folder.apply();
  expect([health(8081), sh("cat /run/nginx.pid")]).toEqual(["ok\n", pid]);
  folder.settled();
  folder.destroy();
  expect(attempt("pgrep nginx || ls /usr/sbin/nginx /etc/nginx/conf.d/site.conf").stdout).toBe("");
});
