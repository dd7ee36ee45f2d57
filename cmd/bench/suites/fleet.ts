// A no-change plan of many machines over SSH, beside Ansible and pyinfra. The machines are ports of this one.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { SITE, siteOn, startFleet, type Fleet } from "../../../testdata/host/fleet.ts";
import { CAIRN, describe, medians, peer, relayWithDelay, report, run, scratch, type Sample } from "../measure.ts";
import { APPLY, PLAN } from "../workloads.ts";

const ROUND_TRIP_MILLISECONDS = 50;
const LARGE = 100;
/** Ansible keeps a core busy for each host, so more would only measure this machine. */
const BESIDE_PEERS = [1, 8];

export async function fleet(): Promise<void> {
  const machines = await startFleet(scratch({}), LARGE, (client, server) => {
    relayWithDelay(client, server, ROUND_TRIP_MILLISECONDS / 2);
    relayWithDelay(server, client, ROUND_TRIP_MILLISECONDS / 2);
  });
  try {
    const planOf = await adopted(machines);
    const playbook = peer("ansible-playbook", "ansible");
    const hasPyinfra = process.env.PATH?.split(delimiter).some((folder) => existsSync(join(folder, "pyinfra")));
    for (const count of BESIDE_PEERS) {
      const [ours, dry] = await medians([planOf(count), ...(hasPyinfra ? [() => pyinfra(machines, count)] : [])]);
      const check = playbook && (await ansible(playbook, machines, count));
      const beside = (theirs: Sample): string =>
        `${describe(theirs)}, ${(theirs.seconds / (ours?.seconds ?? NaN)).toFixed(1)} times as long`;
      report(
        `no-change plan, 50 resources on each of ${count}`,
        `cairn ${ours && describe(ours)}`,
        check ? `Ansible ${beside(check)}` : "Ansible needs .ci/install-ansible",
        dry ? `pyinfra ${beside(dry)}` : "pyinfra is not on the PATH",
      );
    }
    const calls = machines.sudoCalls();
    const large = await planOf(LARGE)();
    report(
      `no-change plan, 50 resources on each of ${LARGE}, once`,
      `cairn ${describe(large)}`,
      `sudo calls for each host: ${(machines.sudoCalls() - calls) / LARGE}`,
    );
  } finally {
    await machines.stop();
  }
}

/** Applies on the first host, and gives the others the same state. That spares minutes, and the plans still check it. */
async function adopted(machines: Fleet): Promise<(count: number) => () => Promise<Sample>> {
  const site = siteOn(machines);
  const folderFor = (hosts: readonly string[]): string =>
    scratch({ "main.tf": site.replace(JSON.stringify(machines.hosts), JSON.stringify(hosts)) });
  const first = folderFor(["web1"]);
  await run([...CAIRN, ...APPLY], first, /50 added/);
  const state = JSON.parse(readFileSync(join(first, "terraform.tfstate"), "utf8")) as {
    resources: { instances: [object] }[];
  };
  return (count) => {
    const hosts = machines.hosts.slice(0, count);
    const folder = folderFor(hosts);
    const resources = state.resources.map(({ instances: [instance], ...resource }) => ({
      ...resource,
      instances: hosts.map((host) => JSON.parse(JSON.stringify(instance).replaceAll("web1", host)) as object),
    }));
    writeFileSync(join(folder, "terraform.tfstate"), JSON.stringify({ ...state, resources }));
    return () => run([...CAIRN, ...PLAN], folder, /No changes/, {}, treeMegabytes());
  };
}

/** With pipelining, a fork for each host, no gathering of facts, and one task for all packages. */
function ansible(program: readonly string[], { hosts, folder, config }: Fleet, count: number): Promise<Sample> {
  const [home, { owner }] = [`${folder}/{{ inventory_hostname }}`, SITE];
  const look = (command: string): object => ({ command, changed_when: false, check_mode: false });
  const tasks = [
    ...SITE.folders.map((name) => ({ file: { path: `${home}/${name}`, state: "directory", mode: "0755", owner } })),
    ...SITE.files.map(({ path, content }) => ({ copy: { dest: `${home}/${path}`, content, mode: "0644", owner } })),
    ...SITE.links.map(({ path, target }) => ({ file: { path: `${home}/${path}`, src: target, state: "link" } })),
    ...SITE.lines.map((line) => ({ lineinfile: { path: `${home}/shared`, line } })),
    { apt: { name: SITE.packages } },
    ...SITE.users.map((name) => ({ user: { name } })),
    ...SITE.groups.map((name) => ({ group: { name } })),
    ...SITE.guards.map((path) => look(`test -s ${home}/${path}`)),
    ...SITE.services.map((name) => look(`${home}/${name} status`)),
  ];
  const own = scratch({ "site.json": JSON.stringify([{ hosts: "all", become: true, gather_facts: false, tasks }]) });
  const environment = {
    ANSIBLE_HOME: own,
    ANSIBLE_REMOTE_TEMP: join(own, "remote"),
    ANSIBLE_PIPELINING: "true",
    ANSIBLE_PYTHON_INTERPRETER: "/usr/bin/python3",
    ANSIBLE_SSH_ARGS: `-F ${config} -o ControlMaster=auto -o ControlPersist=5s`,
    LC_ALL: "C.UTF-8",
  };
  const args = ["--check", `--forks=${count}`, `--inventory=${hosts.slice(0, count).join()},`, "site.json"];
  const unchanged = new RegExp(`(ok=${tasks.length} +changed=0 [^]*){${count}}`);
  return run([...program, ...args], own, unchanged, environment, treeMegabytes());
}

/** With all hosts at once, and one operation for all packages. A guard or a service's status is a fact. */
function pyinfra({ hosts, folder, config }: Fleet, count: number): Promise<Sample> {
  const deploy = `
from io import StringIO
from pyinfra import host
from pyinfra.facts.server import Command
from pyinfra.operations import apt, files, server

site = ${JSON.stringify(SITE)}
home, owner = ${JSON.stringify(`${folder}/`)} + host.name, site["owner"]
operations = [
    *(files.directory(f"{home}/{name}", mode="755", user=owner) for name in site["folders"]),
    *(files.put(StringIO(file["content"]), f"{home}/{file['path']}", mode="644", user=owner, create_remote_dir=False)
      for file in site["files"]),
    *(files.link(f"{home}/{link['path']}", target=link["target"], create_remote_dir=False) for link in site["links"]),
    *(files.line(f"{home}/shared", line) for line in site["lines"]),
    apt.packages(site["packages"]),
    *(server.user(name, ensure_home=False) for name in site["users"]),
    *(server.group(name) for name in site["groups"]),
]
assert not any(operation.changed for operation in operations)
for path in site["guards"]: host.get_fact(Command, f"test -s {home}/{path} && echo yes")
for name in site["services"]: host.get_fact(Command, f"{home}/{name} status && echo yes")
`;
  const data = { ssh_config_file: config, ssh_strict_host_key_checking: "yes" };
  const inventory = `web = [(name, ${JSON.stringify(data)}) for name in ${JSON.stringify(hosts.slice(0, count))}]\n`;
  const own = scratch({ "deploy.py": deploy, "inventory.py": inventory });
  const args = ["--dry", "--sudo", "--fail-percent=0", `--parallel=${count}`, "inventory.py", "deploy.py"];
  return run(["pyinfra", ...args], own, /Disconnecting from hosts/, { HOME: own }, treeMegabytes());
}

/** The memory of a process and of all that it has started, in which a shared page counts once. It is slow to read. */
function treeMegabytes(): (pid: number) => number {
  let next = 0;
  return (pid) => {
    if (performance.now() < next) return 0;
    const kilobytes = kilobytesUnder(String(pid));
    next = performance.now() + 500;
    return kilobytes / 1024;
  };
}

function kilobytesUnder(pid: string): number {
  try {
    const own = Number(/^Pss:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))?.[1] ?? 0);
    const children = readdirSync(`/proc/${pid}/task`).flatMap(
      (thread) => readFileSync(`/proc/${pid}/task/${thread}/children`, "utf8").match(/\d+/g) ?? [],
    );
    return children.reduce((sum, child) => sum + kilobytesUnder(child), own);
  } catch {
    // It has just ended.
    return 0;
  }
}
