import type { Finished } from "../../platform/processes/supervise.ts";
import { renameIntoPlace } from "../files/rewrite.ts";
import { commandFailure, type Machine } from "../machine.ts";
import { perMachine } from "../per-machine.ts";
import { shared } from "../system/batch.ts";
import { NotReady } from "../system/system.ts";
import { cannotInstall, runDetached, UnplannedRemoval, withFile } from "./manager.ts";
import type { Caller, Installed, PackageManager, Transaction, Wanted } from "./manager.ts";

const environment = { LC_ALL: "C" };

/** The versionlock plugin's files. Its command would edit those outside a root. */
const LOCK_SETTINGS = "/etc/dnf/plugins/versionlock.conf";
const LOCKS = "/etc/dnf/plugins/versionlock.list";

/** A lock reads `name-epoch:version-release.*`, or in yum's time `epoch:name-version-release.*`. */
const lockedName = (line: string): string | undefined => /^(?:\d+:)?([^#!\s]+)-[^-\s]+-[^-\s]+\s*$/.exec(line)?.[1];

export const rpmCommand = ({ namespace: { root } }: Machine, ...args: string[]): string[] => [
  "rpm",
  ...(root === undefined ? [] : [`--root=${root}`]),
  ...args,
];

/** Even a query would create the database of a new root. */
const IF_DATABASE = 'test ! -d "$0$(rpm --eval %_dbpath)" || exec "$@"';
const LISTING_FORMAT = "%{NAME}\t%{ARCH}\t%{EPOCHNUM}\t%{VERSION}\t%{RELEASE}\t[%{REQUIRENAME} ]\n";

function parseInstalled(listing: string, locks: string): Map<string, Installed> {
  const held = new Set(locks.split("\n").map(lockedName));
  const packages = new Map<string, Installed>();
  for (const line of listing.split("\n").filter(Boolean)) {
    const [name = "", architecture, epoch, upstream = "", release, needs = ""] = line.split("\t");
    const plain = `${upstream}-${release}`;
    for (const key of [name, `${name}.${architecture}`]) {
      packages.set(key, {
        version: epoch === "0" ? plain : `${epoch}:${plain}`,
        versions: [
          upstream,
          plain,
          `${epoch}:${upstream}`,
          `${epoch}:${plain}`,
          ...(packages.get(key)?.versions ?? []),
        ],
        isWhole: true,
        isHeld: held.has(name),
        dependencies: needs.match(/(?<=^| )\w[\w+.-]*/g) ?? [],
      });
    }
  }
  return packages;
}

const listingOf = perMachine((machine) =>
  shared(async () => {
    const query = rpmCommand(machine, "--query", "--all", `--queryformat=${LISTING_FORMAT}`);
    const argv = ["sh", "-c", IF_DATABASE, machine.namespace.root ?? "", ...query];
    const [listing, locks = ""] = await Promise.all([
      machine.runOrFail("rpm", { argv, output: "answer" }),
      machine.text(LOCKS),
    ]);
    return parseInstalled(listing, locks);
  }),
);

/** Reads the table that dnf asks about. It has no other form of it, and breaks a long row over several lines. */
export function parseTable({ status, output }: Pick<Finished, "status" | "output">): Transaction | NotReady {
  const [table = "", summary] = output.split(/^Transaction Summary/m);
  if (summary === undefined && status !== 0) return cannotInstall(output);
  const installs = new Map<string, string>();
  const gone: string[] = [];
  let heading = "";
  for (const line of table.replace(/\n {2,}(?! |replacing )/g, " ").split("\n")) {
    const [name = "", second = "", version = ""] = line.trim().split(/ +/);
    if (!line.startsWith(" ")) heading = line;
    else if (line.startsWith("  ")) gone.push(second.replace(/\.\w+$/, ""));
    else if (heading.startsWith("Removing")) gone.push(name);
    else if (/^(Install|Upgrad|Downgrad)ing/.test(heading)) installs.set(name, version);
  }
  return { installs, removes: gone.filter((name) => !installs.has(name)) };
}

/** Without `obsoletes=0`, dnf installs a package's successor in its place. */
const installWords = (wanted: readonly Wanted[]): string[] => [
  "--setopt=obsoletes=0",
  "--setopt=clean_requirements_on_remove=0",
  "install",
  "--best",
  "--allowerasing",
  ...wanted.map(({ name, version }) => (version === undefined ? name : `${name}-${version}`)),
];

/** dnf waits for its own locks, but not for rpm's. */
const isLocked = (output: string): boolean => /transaction lock .*Resource temporarily unavailable/.test(output);

/** dnf refreshes its index whenever it sees fit, even for a query, so a plan does too. */
const plannedRefreshOf = perMachine((): { refresh?: Promise<string | undefined> } => ({}));

export function dnf(caller: Caller): PackageManager {
  const { machine, seconds } = caller;
  const { root } = machine.namespace;
  // The plugins are those of the system outside a root, and would work on its files.
  const program = ["dnf", ...(root === undefined ? [] : [`--installroot=${root}`, "--noplugins"])];
  const inTurn = <T>(act: () => Promise<T>): Promise<T> => machine.exclusively("packages", act);

  async function change(argv: readonly string[]): Promise<void> {
    const finished = await runDetached(caller, { argv, environment }, isLocked);
    if (finished.status !== 0) throw commandFailure(argv[0] ?? "", finished);
  }

  async function simulate(wanted: readonly Wanted[]): Promise<Transaction | NotReady> {
    // A hold is released before the install that it is in the way of.
    const isHeld = await Promise.all(wanted.map(async ({ name }) => (await installed(name))?.isHeld));
    const unlocked = isHeld.includes(true) && root === undefined ? ["--disableplugin=versionlock"] : [];
    const argv = [...program, ...unlocked, "--assumeno", ...installWords(wanted)];
    const { status, output, errors } = await machine.run({ argv, environment, output: "answer", seconds });
    return parseTable({ status, output: output + errors });
  }

  async function refresh(): Promise<string | undefined> {
    const argv = [...program, "--assumeyes", "--refresh", "--setopt=*.skip_if_unavailable=0", "makecache"];
    const { status, output } = await inTurn(() => machine.run({ argv, environment, output: "log", seconds }));
    return status === 0 ? undefined : output;
  }

  const installed = async (name: string): Promise<Installed | undefined> => (await listingOf(machine)()).get(name);

  return {
    installed,
    refresh,
    simulate: (wanted) => inTurn(() => simulate(wanted)),

    forecast: async (wanted) => ({
      refreshError: await (plannedRefreshOf(machine).refresh ??= refresh()),
      transaction: await inTurn(() => simulate(wanted)),
    }),

    install: (wanted, mayRemove) =>
      inTurn(async () => {
        const transaction = await simulate(wanted);
        if (transaction instanceof NotReady) throw transaction;
        const refused = transaction.removes.filter((name) => !mayRemove.includes(name));
        if (refused.length > 0) throw new UnplannedRemoval(refused);
        const words = installWords(wanted).filter(
          (word) => word !== "--allowerasing" || transaction.removes.length > 0,
        );
        await change([...program, "--assumeyes", ...words]);
      }),

    describeFile: (content) =>
      withFile(machine, content, "rpm", async (path) => {
        const format = "--queryformat=%{NAME}\t%|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}";
        const argv = rpmCommand(machine, "--query", "--nosignature", format, "--package", path);
        const [name = "", version = ""] = (await machine.runOrFail("rpm", { argv, output: "answer" })).split("\t");
        return { name, version: version.replace(/^0:/, "") };
      }),

    installFile: (content) =>
      withFile(machine, content, "rpm", (path) =>
        inTurn(() => change(rpmCommand(machine, "--upgrade", "--oldpackage", path))),
      ),
    remove: (names) => inTurn(() => change(rpmCommand(machine, "--erase", "--allmatches", ...names))),
    setHeld: (names, held) => inTurn(() => setLocks(machine, names, held)),
  };
}

async function setLocks(machine: Machine, names: readonly string[], held: boolean): Promise<void> {
  if (held && !(await machine.locate(LOCK_SETTINGS, "follow")).entry) {
    const detail = `That takes dnf 4 with its versionlock plugin, and there is no ${LOCK_SETTINGS}. Install python3-dnf-plugin-versionlock first.`;
    throw new NotReady("Cannot hold the package", detail, "hold");
  }
  const argv = rpmCommand(machine, "--query", "--queryformat=%{NAME}-%{EPOCHNUM}:%{VERSION}-%{RELEASE}.*\n", ...names);
  const locks = (await machine.runOrFail("rpm", { argv, output: "answer" })).split("\n").filter(Boolean);
  const own = new Set(locks.map(lockedName));
  const others = ((await machine.text(LOCKS))?.match(/.*\n|.+/g) ?? []).filter((line) => !own.has(lockedName(line)));
  const lines = [...others, ...(held ? locks : [])].map((line) => (line.endsWith("\n") ? line : `${line}\n`));
  const { path, entry } = await machine.locate(LOCKS, "follow");
  await renameIntoPlace(machine.system, path, (temporary) =>
    machine.system.create(temporary, Buffer.from(lines.join("")), entry ?? {}, entry && path),
  );
}
