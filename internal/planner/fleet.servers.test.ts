// Rollouts and -limit on machines behind a real sshd, some of which are down.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { Folder } from "../../testdata/harness.js";
import { useSshd } from "../../testdata/host/sshd.js";

const sshd = useSshd();
const NAMES = ["web1", "web2", "web3"];

const onEach = (head, body) => `${head} {\nfor_each = local.ports\nprovider = host.web[each.key]\n${body}\n}\n`;
const rollout = (settings = "batch = 1") =>
  `rollout "web" {\nresources = [host_file.conf, host_exec.restart, host_exec.healthy]\n${settings}\n}\n`;

/** Each machine is a folder, behind a port of its own that counts connections and drops them while it is down. */
async function startFleet(extra = "", { deploy = true } = {}) {
  const [folder, down, reached, ports] = [new Folder(), new Set(), new Set(), {}];
  for (const name of NAMES) {
    const server = createServer((socket) => {
      reached.add(name);
      if (down.has(name)) return void socket.destroy();
      const upstream = connect(sshd.port, "127.0.0.1");
      for (const [from, to] of [
        [socket, upstream],
        [upstream, socket],
      ])
        from.on("error", () => to.destroy()).pipe(to);
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    ports[name] = server.address().port;
    folder.write({ [`${name}/.keep`]: "" });
  }
  const known = NAMES.map((name) => `[127.0.0.1]:${ports[name]} ${sshd.read("host.pub")}`).join("");
  const ssh = sshd.block({ port: "PORT", known_hosts_file: folder.path("known") }).replace('"PORT"', "each.value");
  const [log, conf] = [folder.path("log"), `${folder.dir}/\${each.key}/app.conf`];
  const main = [
    `variable "release" { default = "1" }\nlocals { ports = ${JSON.stringify(ports)} }\n`,
    `provider "host" {\nalias = "web"\nfor_each = local.ports\nroot = "${folder.dir}/\${each.key}"\n${ssh}\n}\n`,
    onEach('data "host_facts" "all"', ""),
    onEach(
      'resource "host_file" "conf"',
      `path = "/app.conf"\ncontent = var.release\ndepends_on = [data.host_facts.all[each.key]]\nlifecycle { notify = [host_exec.restart] }`,
    ),
    onEach(
      'resource "host_exec" "restart"',
      `script = "echo down \${each.key} >>${log}"\nrefresh_only = true\nlifecycle { notify = [host_exec.healthy] }`,
    ),
    onEach(
      'resource "host_exec" "healthy"',
      `script = "test ! -e ${conf}.stall || { sleep 2; exit 1; }; test ! -e ${conf}.sick && echo up \${each.key} >>${log}"\nrefresh_only = true`,
    ),
  ];
  folder.write({ known, "main.tf": main.join("") + extra });
  const run = async (...args) => {
    folder.write({ log: "" });
    reached.clear();
    const result = await folder.runAsync(...args.slice(0, 1), "-no-color", ...args.slice(1));
    return { ...result, log: folder.lines("log").join(), reached: NAMES.filter((name) => reached.has(name)).join() };
  };
  const apply = (...args) => run("apply", "-auto-approve", ...args);
  if (deploy) expect(await apply()).toMatchObject({ status: 0 });
  return { folder, down, run, apply };
}

const cycles = (...names) => names.map((name) => `down ${name},up ${name}`).join();

test("a machine that is down takes no place in a rollout, and catches up later", async () => {
  const { folder, down, apply } = await startFleet(rollout());
  down.add("web1");
  const first = await apply("-var=release=2", "-report=report.json");
  expect(first).toMatchObject({ status: 1, log: cycles("web2", "web3") });
  expect(first.stdout).toMatch(/web1: 0 changed, 0 unchanged, 1 failed, 3 skipped\n +web2: 3 changed, 0 unchanged/);
  expect(JSON.parse(folder.read("report.json")).machines.map(({ failed }) => failed)).toEqual([1, 0, 0]);
  down.clear();
  const second = await apply("-var=release=2", "-json");
  expect(second).toMatchObject({ status: 0, log: cycles("web1") });
  expect(second.stdout.match(/"type":"machine_summary"/g)).toHaveLength(3);
});

test("a block that is only on a machine that is down holds up no other member", async () => {
  const only = `resource "host_file" "only" {\nfor_each = toset(["web1"])\nprovider = host.web[each.key]\npath = "/only"\ncontent = data.host_facts.all[each.key].hostname\n}\n`;
  const { down, apply } = await startFleet(only + rollout().replace("[", "[host_file.only, "));
  down.add("web1");
  expect(await apply("-var=release=2")).toMatchObject({ status: 1, log: cycles("web2", "web3") });
});

test("a member that failed and is now down stops the rollout, unless that allows a failure", async () => {
  const { folder, down, apply } = await startFleet(
    `variable "most" { default = 0 }\n${rollout("batch = 1\nmax_failures = var.most")}`,
  );
  folder.write({ "web2/app.conf.sick": "" });
  expect(await apply("-var=release=2")).toMatchObject({ status: 1, log: `${cycles("web1")},down web2` });
  down.add("web2");
  expect(await apply("-var=release=3")).toMatchObject({ status: 1, log: "" });
  expect(await apply("-var=release=3", "-var=most=1")).toMatchObject({ status: 1, log: cycles("web1", "web3") });
});

test("after kill -9, the member under way is checked before another is taken down", async () => {
  const { folder, apply } = await startFleet(rollout());
  folder.write({ "web2/app.conf.stall": "", log: "" });
  const child = folder.start("apply", "-auto-approve", "-var=release=2");
  await vi.waitUntil(() => folder.lines("log").includes("down web2"), { timeout: 60_000 });
  child.kill("SIGKILL");
  await once(child, "exit");
  folder.remove("web2/app.conf.stall");
  const { log } = await apply("-var=release=3");
  expect(log).toBe(cycles("web2", "web1", "web3"));
});

test.each([
  ["before", ""],
  ["before", rollout()],
  ["after", ""],
  ["after", rollout()],
])("a saved plan is applied on the others when a machine goes down %s it is made (%#)", async (when, extra) => {
  const { down, run, apply } = await startFleet(extra);
  if (when === "before") down.add("web1");
  await run("plan", "-var=release=2", "-out=saved");
  down.add("web1");
  const { status, log } = await run("apply", "saved");
  expect([status, log.split(",").sort()]).toEqual([1, cycles("web2", "web3").split(",").sort()]);
  down.clear();
  expect(await apply("-var=release=2")).toMatchObject({ status: 0, log: cycles("web1") });
});

test("a canary that goes down after the plan lets no larger batch begin", async () => {
  const { down, run } = await startFleet(rollout("batch = [1, 2]"));
  await run("plan", "-var=release=2", "-out=saved");
  down.add("web1");
  expect(await run("apply", "saved")).toMatchObject({ status: 1, log: "" });
});

test("a machine that is down gets a shared notification when it is back", async () => {
  const shared = `variable "key" { default = 1 }\nresource "terraform_data" "key" {\ninput = var.key\nlifecycle { notify = [host_exec.restart] }\n}\n`;
  const { down, apply } = await startFleet(shared + rollout());
  down.add("web2");
  expect(await apply("-var=key=2")).toMatchObject({ status: 1, log: cycles("web1", "web3") });
  down.clear();
  expect(await apply("-var=key=2")).toMatchObject({ status: 0, log: cycles("web2") });
});

test("-limit reaches no other machine: in a first apply, a saved plan, a refresh or a destroy", async () => {
  const extra = `
    resource "terraform_data" "own" { for_each = local.ports }
    resource "terraform_data" "unrelated" {}
    ${onEach('resource "host_file" "id"', 'path = "/id"\ncontent = terraform_data.own[each.key].id\ndepends_on = [host_file.conf]')}`;
  const { folder, run, apply } = await startFleet(extra, { deploy: false });
  expect(await apply("-limit=web2")).toMatchObject({ status: 0, reached: "web2" });
  expect(folder.stateList().filter((address) => !address.includes("web2"))).toEqual([]);
  expect(folder.has("web2/id")).toBe(true);
  await apply();
  expect(await run("plan", "-var=release=2", "-limit=*1,web3", "-out=saved")).toMatchObject({ reached: "web1,web3" });
  expect(await run("apply", "saved")).toMatchObject({ status: 0, reached: "web1,web3" });
  expect(await apply("-refresh-only", "-limit=web1")).toMatchObject({ status: 0, reached: "web1" });
  expect(await apply("-var=release=3", "-limit=web1", "-target=host_file.id")).toMatchObject({
    status: 0,
    reached: "web1",
    log: "",
  });
  const before = folder.stateList();
  expect(await run("destroy", "-auto-approve", "-limit=web3")).toMatchObject({ status: 0, reached: "web3" });
  expect(folder.stateList()).toEqual(before.filter((address) => !/host_.*web3/.test(address)));
});

test("under -limit, the facts of other machines come from the state", async () => {
  const peers = `resource "host_file" "peers" {\nprovider = host.web["web1"]\npath = "/peers"\ncontent = join(",", [for name, facts in data.host_facts.all : "\${name}\${var.release}" if facts != null])\n}`;
  const { folder, apply } = await startFleet(peers, { deploy: false });
  expect(await apply("-limit=web1")).toMatchObject({
    status: 1,
    reached: "web1",
    stderr: expect.stringContaining("no apply has read"),
  });
  expect(await apply("-limit=web2")).toMatchObject({ status: 0, reached: "web2" });
  await apply("-refresh-only");
  expect(await apply("-limit=web1")).toMatchObject({ status: 0, reached: "web1" });
  expect(folder.read("web1/peers")).toBe("web11,web21,web31");
});

test("-limit matches a host too, leaves machines out, and refuses what matches nothing", async () => {
  const { run } = await startFleet("", { deploy: false });
  expect(await run("plan", "-limit=127.*")).toMatchObject({ status: 0, reached: NAMES.join() });
  expect(await run("plan", "-limit=!web2")).toMatchObject({ status: 0, reached: "web1,web3" });
  expect(await run("plan", "-limit=!*3,web*,!web1")).toMatchObject({ status: 0, reached: "web2" });
  expect((await run("plan", "-limit=!wbe2")).stderr).toContain("Nothing matches -limit=!wbe2");
  expect((await run("plan", "-limit=web1,wbe2")).stderr).toMatch(/Nothing matches -limit=wbe2[^]*web2/);
});
