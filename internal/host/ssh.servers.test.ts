import { describe, expect, test } from "vitest";
import { Folder } from "../../testdata/harness.js";
import { block, file, hostScenarios, Image } from "../../testdata/host/scenarios.js";
import { freePort, useSshd } from "../../testdata/host/sshd.js";

const sshd = useSshd();

describe("over SSH", () => hostScenarios(() => sshd.block()));

test("sudo writes files and ends a command that hangs", () => {
  const hangs = block("host_exec", "hangs", { script: '"echo $SUDO_USER; sleep 100"', timeout: 1 });
  const folder = new Image(sshd.block({ sudo: true }), file("a", { content: '"x"' }) + hangs);
  expect(folder.failedApply()).toContain(`stopped after 1 s. Its output:\n${sshd.user}`);
  expect(folder.read("image/a")).toBe("x");
});

test("a run uses one connection and one session", () => {
  const folder = new Image(sshd.block(), file("f", { count: 20, path: '"/f${count.index}"', content: '"x"' }));
  const counts = (): number[] => ["Accepted publickey", "Starting session"].map(sshd.count);
  const before = counts();
  folder.apply();
  expect(counts()).toEqual(before.map((count) => count + 1));
});

test("in a fleet, a host that cannot be trusted or reached fails alone, with its cause", async () => {
  const folder = new Folder({ changed: `[127.0.0.1]:${sshd.port} ${sshd.read("other.pub")}`, empty: "" });
  const good = { port: sshd.port, known: sshd.path("known_hosts"), key: sshd.path("client") };
  const fleet = {
    good,
    changed: { ...good, known: "changed" },
    unknown: { ...good, known: "empty" },
    denied: { ...good, key: sshd.path("other") },
    down: { ...good, port: await freePort() },
  };
  folder.write(`
locals { fleet = ${JSON.stringify(fleet)} }
provider "host" {
  alias    = "each"
  for_each = local.fleet
  root     = "${folder.dir}/\${each.key}.root"
  ssh {
    host             = "127.0.0.1"
    port             = each.value.port
    known_hosts_file = each.value.known
    private_key_file = each.value.key
  }
}
${file("motd", { for_each: "toset(keys(local.fleet))", provider: "host.each[each.key]", content: "each.key" })}`);
  const { status, stderr } = folder.run("apply", "-auto-approve", "-no-color");
  expect(status).toBe(1);
  const causes = {
    changed: "has changed",
    unknown: "is not known",
    denied: "none of the credentials",
    down: "connection refused",
  };
  for (const [name, cause] of Object.entries(causes)) {
    expect(stderr.split("Error: ").find((error) => error.includes(`host_file.motd["${name}"]`))).toContain(cause);
    expect(folder.has(`${name}.root`)).toBe(false);
  }
  expect(folder.read("good.root/motd")).toBe("good");
});
