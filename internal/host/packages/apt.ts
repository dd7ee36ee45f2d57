import { Failure } from "../../platform/failure.ts";
import type { Launch } from "../../platform/processes/shell.ts";
import type { Finished } from "../../platform/processes/supervise.ts";
import { commandFailure, type Machine } from "../machine.ts";
import { perMachine } from "../per-machine.ts";
import { batched, shared } from "../system/batch.ts";
import type { NotReady } from "../system/system.ts";
import { cannotInstall, runDetached, UnplannedRemoval, withFile } from "./manager.ts";
import type { Caller, Forecast, Installed, PackageManager, Transaction, Wanted } from "./manager.ts";

const ENVIRONMENT = { DEBIAN_FRONTEND: "noninteractive", APT_LISTCHANGES_FRONTEND: "none", LC_ALL: "C" };
/** A configuration file that is already there stays, since another resource may manage it. */
const KEEP_CONFIGURATION = ["--force-confdef", "--force-confold"];
const FORECAST_SECONDS = 900;

const LISTING_FORMAT =
  "${Package}\t${Architecture}\t${Version}\t${db:Status-Status}\t${db:Status-Want}\t${Pre-Depends},${Depends}\n";

function parseInstalled(listing: string): Map<string, Installed> {
  const packages = new Map<string, Installed>();
  for (const line of listing.split("\n")) {
    const [name = "", architecture, version = "", status = "not-installed", want, needs = ""] = line.split("\t");
    if (status === "not-installed" || status === "config-files") continue;
    const installed = {
      version,
      versions: [version],
      isWhole: status === "installed" || status.startsWith("triggers-"),
      isHeld: want === "hold",
      dependencies: needs.match(/(?<=(?:^|[,|]) ?)[a-z0-9][a-z0-9+.-]*/g) ?? [],
    };
    packages.set(name, installed).set(`${name}:${architecture}`, installed);
  }
  return packages;
}

const listingOf = perMachine((machine) =>
  shared(async () => {
    const { path, entry } = await machine.locate("/var/lib/dpkg", "follow");
    if (!entry) return new Map<string, Installed>();
    const argv = ["dpkg-query", `--admindir=${path}`, "--show", `--showformat=${LISTING_FORMAT}`];
    return parseInstalled(await machine.runOrFail("dpkg-query", { argv, output: "answer" }));
  }),
);

/** Reads the lines of `apt-get --simulate`, such as `Inst chrony [4.2] (4.3 stable [amd64])` and `Remv ntp [4.2]`. */
function parseSimulation({ status, output }: Pick<Finished, "status" | "output">): Transaction | NotReady {
  if (status !== 0) return cannotInstall(output);
  const installs = output.matchAll(/^Inst ([^\s:]+)\S* (?:\[\S+\] )?\((\S+)/gm);
  return {
    installs: new Map(Array.from(installs, ([, name = "", version = ""]) => [name, version])),
    removes: output.match(/(?<=^(?:Remv|Purg) )[^\s:]+/gm) ?? [],
  };
}

const dpkgOptions = ({ namespace: { root } }: Machine): string[] =>
  root === undefined ? [] : [`--root=${root}`, `--log=${root}/var/log/dpkg.log`];

/** Only a file named by APT_CONFIG is read early enough to keep apt from the hooks and sources outside a root. */
const WITH_SETTINGS = `
scratch=$(mktemp -d) || exit; trap 'rm -rf "$scratch"' EXIT; trap exit TERM; chmod 755 "$scratch"
if [ "$cairn_settings" ]; then export APT_CONFIG="$scratch/root.conf"; printf %s "$cairn_settings" >"$APT_CONFIG"; fi
apt() { apt-get --quiet -o APT::Cmd::Pattern-Only=true -o APT::Update::Error-Mode=any "$@"; }
`;

/** A script in which `apt` is apt-get for this machine's root, and `$scratch` a folder of its own. */
function aptScript({ namespace: { root } }: Machine, script: string, args: readonly string[]): Launch {
  if (root !== undefined && /["\n]/.test(root))
    throw new Failure("Cannot use apt", "It cannot work under a root with a quote in its path.");
  const settings = root === undefined ? "" : `Dir "${root}/";\nDir::State::status "${root}/var/lib/dpkg/status";\n`;
  return {
    argv: ["sh", "-c", WITH_SETTINGS + script, "sh", ...args],
    environment: { ...ENVIRONMENT, cairn_settings: settings },
  };
}

const installWords = (wanted: readonly Wanted[]): string[] => [
  ...(wanted.some(({ version }) => version !== undefined) ? ["--allow-downgrades"] : []),
  ...wanted.map(({ name, version }) => (version === undefined ? name : `${name}=${version}`)),
];

/** A plan changes nothing, so it refreshes a copy of the index, without the hooks that follow a real refresh. */
const FORECAST = `
eval "$(apt-config shell lists Dir::State::Lists/d)"
mkdir -p "$scratch/lists/partial"; cp -p "$lists"*_* "$scratch/lists" 2>/dev/null
printf '#clear APT::Update::%s;\\n' Pre-Invoke Post-Invoke Post-Invoke-Success Post-Invoke-Stats >"$scratch/conf"
printf 'Dir::%s "%s";\\n' State::Lists "$scratch/lists" Cache::pkgcache "$scratch/cache" Cache::srcpkgcache "" Log::Planner "" >>"$scratch/conf"
set -f
apt -c "$scratch/conf" update 2>&1; printf '\\0%s\\0' $?
for words; do apt -c "$scratch/conf" --simulate install $words 2>&1; printf '\\0%s\\0' $?; done`;

/** The packages that are planned together share one refresh. */
const forecasterOf = perMachine((machine) =>
  batched(async (requests): Promise<Map<string, Forecast>> => {
    const command = { ...aptScript(machine, FORECAST, requests), output: "answer", seconds: FORECAST_SECONDS } as const;
    const fields = (await machine.runOrFail("apt-get", command)).split("\0");
    const finished = (at: number) => ({ output: fields[2 * at] ?? "", status: Number(fields[2 * at + 1]) });
    const refreshError = finished(0).status === 0 ? undefined : finished(0).output;
    return new Map(
      requests.map((words, at) => [words, { refreshError, transaction: parseSimulation(finished(at + 1)) }]),
    );
  }),
);

const REFUSAL = "cairn: must not remove ";

/**
 * apt shows this hook all that it is about to do, while it holds the lock, and stops if the hook fails. A simulation
 * beforehand could be out of date by then. apt.conf(5) has the protocol, whose version is set for the hook's first word.
 */
function removalGuard(mayRemove: readonly string[]): string[] {
  const allowed = ["''", ...mayRemove.filter((name) => /^[a-z0-9+.-]+$/.test(name))].join("|");
  const refuse = `case $name in ${allowed}) ;; *) echo "${REFUSAL}$name"; refused=1;; esac`;
  const hook = `while read -r name action; do case $action in *'**REMOVE**') ${refuse};; esac; done; test -z "$refused"`;
  return [`DPkg::Pre-Install-Pkgs::=${hook}`, "DPkg::Tools::Options::while::Version=2"];
}

/** A package's own script may complain of the lock too, which the program that runs it holds. */
const isLocked = (output: string): boolean =>
  /^E: Could not get lock|^dpkg: error: .* locked by /m.test(output) && !/^dpkg: error processing/m.test(output);

/** As after a power cut. apt then does nothing until the earlier install is finished. */
const WAS_CUT_OFF = /^E: (dpkg was interrupted|Unmet dependencies\. Try 'apt(-get)? --fix-broken install')/m;

const asOptions = (settings: readonly string[]): string[] => settings.flatMap((setting) => ["-o", setting]);

export function apt(caller: Caller): PackageManager {
  const { machine, seconds } = caller;
  const change = (launch: Launch): Promise<Finished> =>
    machine.exclusively("packages", () => runDetached(caller, launch, isLocked));
  const aptGet = (...args: string[]): Launch => aptScript(machine, 'apt "$@"', args);

  function aptInstall(...args: string[]): Launch {
    const forDpkg = [...dpkgOptions(machine), ...KEEP_CONFIGURATION].map((option) => `DPkg::Options::=${option}`);
    return aptGet("--yes", ...asOptions(forDpkg), "install", ...args);
  }

  const tryDpkg = (args: readonly string[], through: readonly string[] = []): Promise<Finished> =>
    change({ argv: [...through, "dpkg", ...dpkgOptions(machine), ...args], environment: ENVIRONMENT });

  async function dpkg(args: readonly string[], through?: readonly string[]): Promise<void> {
    const finished = await tryDpkg(args, through);
    if (finished.status !== 0) throw commandFailure("dpkg", finished);
  }

  async function finishEarlierInstall(): Promise<void> {
    // This fails for a package whose dependencies were not unpacked yet, which apt then brings.
    await tryDpkg([...KEEP_CONFIGURATION, "--configure", "--pending"]);
    const finished = await change(aptInstall("--fix-broken", "--no-remove"));
    if (finished.status !== 0) throw commandFailure("Finishing an earlier install", finished);
  }

  return {
    installed: async (name) => (await listingOf(machine)()).get(name),

    async refresh() {
      const { status, output } = await change(aptGet("update"));
      return status === 0 ? undefined : output;
    },

    async simulate(wanted) {
      const launch = aptGet("--simulate", "install", ...installWords(wanted));
      const { status, output, errors } = await machine.run({ ...launch, output: "answer", seconds });
      return parseSimulation({ status, output: output + errors });
    },

    async forecast(wanted) {
      const hasDpkg = (await machine.locate("/var/lib/dpkg", "follow")).entry !== undefined;
      const forecast = hasDpkg ? await forecasterOf(machine)(installWords(wanted).join(" ")) : undefined;
      return forecast ?? { transaction: { installs: new Map(), removes: [] } };
    },

    async install(wanted, mayRemove) {
      const install = aptInstall(...asOptions(removalGuard(mayRemove)), ...installWords(wanted));
      let finished = await change(install);
      if (finished.status !== 0 && WAS_CUT_OFF.test(finished.output)) {
        await finishEarlierInstall();
        finished = await change(install);
      }
      if (finished.status === 0) return;
      const refused = finished.output.match(new RegExp(`(?<=^${REFUSAL})\\S+`, "gm"));
      throw refused ? new UnplannedRemoval(refused) : commandFailure("apt-get install", finished);
    },

    describeFile: (content) =>
      withFile(machine, content, "deb", async (path) => {
        const argv = ["dpkg-deb", "--show", "--showformat=${Package}\t${Version}", path];
        const [name = "", version = ""] = (await machine.runOrFail("dpkg-deb", { argv, output: "answer" })).split("\t");
        return { name, version };
      }),

    installFile: (content) =>
      withFile(machine, content, "deb", (path) => dpkg([...KEEP_CONFIGURATION, "--install", path])),
    remove: (names) => dpkg(["--remove", ...names]),

    setHeld(names, held) {
      const selections = names.map((name) => `${name} ${held ? "hold" : "install"}`).join("\n");
      return dpkg(["--set-selections"], ["sh", "-c", 'echo "$0" | "$@"', selections]);
    },
  };
}
