// The commands that download, and their progress bar.
import { printable } from "../../../internal/diagnostics/safe-text.ts";
import { counted } from "../../../internal/lang/wording.ts";
import { isPrompting } from "../../../internal/platform/processes/terminal.ts";
import {
  getModules,
  lockPlatforms,
  providersInUse,
  writeMirror,
  type ProviderTree,
  type Reporter,
} from "../../../internal/stack/install.ts";
import type { Flags } from "../arguments.ts";
import type { Command, Invocation } from "../command.ts";
import {
  ALL_FLAGS,
  wantsAll,
  INPUT_FLAG,
  LOCK_FLAGS,
  MESSAGE_FLAGS,
  TEST_DIRECTORY_FLAG,
  VARIABLE_FLAGS,
} from "../flags.ts";

export const init: Command = {
  description: "It is always safe to run again.",
  streams: true,
  flags: {
    upgrade: { help: "Choose the newest modules and providers that the constraints allow." },
    "plugin-dir": { value: "FOLDER", help: "Take providers only from this folder. May repeat." },
    lockfile: {
      value: "MODE",
      choices: ["readonly"],
      help: "Fail if the lock file lacks a provider, and never change it.",
    },
    get: { help: "With =false, install no modules." },
    backend: { help: "With =false, leave the backend alone." },
    "backend-config": { value: "NAME=VALUE|FILE", help: "Add to the backend block. May repeat." },
    "migrate-state": { help: "Copy the state to the new backend." },
    "force-copy": { help: "Migrate the state without asking." },
    reconfigure: { help: "Use the new backend as it is, and copy no state." },
    json: { help: "Write a stream of JSON messages." },
    ...ALL_FLAGS,
    ...INPUT_FLAG,
    ...LOCK_FLAGS,
    ...TEST_DIRECTORY_FLAG,
    ...VARIABLE_FLAGS,
    ...MESSAGE_FLAGS,
    "from-module": { value: "SOURCE", help: "First copy this module into the folder, which must be empty." },
  },
  async run(invocation) {
    const { args, stack, view, call, diagnostics } = invocation;
    const migrate = args.on("migrate-state") || (args.on("force-copy") && !args.on("reconfigure"));
    const conflict = (detail: string): void => diagnostics.error("Conflicting flags", detail);
    if (args.on("reconfigure") && migrate)
      conflict("-reconfigure leaves the state where it is, so it cannot go with a migration.");
    if (args.on("upgrade") && args.text("lockfile"))
      conflict("-upgrade changes the lock file, so it cannot go with -lockfile=readonly.");
    const settings = {
      fromModule: args.text("from-module"),
      upgrade: args.on("upgrade"),
      pluginDirectories: args.all("plugin-dir"),
      readonlyLockFile: args.text("lockfile") === "readonly",
      modules: args.on("get", true),
      backend: args.on("backend", true),
      backendConfig: args.all("backend-config"),
      onBackendChange: migrate ? "migrate" : args.on("reconfigure") ? "reconfigure" : "refuse",
      forceCopy: args.on("force-copy"),
      reporter: new ProgressBar(invocation),
    } as const;
    if (wantsAll(args)) {
      const { repositoryCall, repositoryOf } = await import("../stacks.ts");
      const count = await repositoryOf(invocation).init(settings, repositoryCall(invocation), invocation.ask);
      invocation.showDiagnostics();
      if (!diagnostics.hasErrors)
        view.note(`\ncairn has been successfully initialized, in ${counted(count, "stack")}!`);
      return;
    }
    const configured = await stack.init(settings, call);
    if (configured === false) view.note("cairn initialized in an empty directory! Write a .tf file to begin.");
    invocation.showDiagnostics();
    if (configured) view.note("\ncairn has been successfully initialized!");
  },
};

export const get: Command = {
  streams: true,
  flags: {
    update: { help: "Fetch every module again, in the newest version allowed." },
    json: { help: "Write a stream of JSON messages." },
    ...TEST_DIRECTORY_FLAG,
    ...VARIABLE_FLAGS,
  },
  run: (invocation) =>
    invocation.perform((run) => getModules(run, invocation.args.on("update"), new ProgressBar(invocation))),
};

const PLATFORM_FLAG: Flags = {
  platform: { value: "OS_ARCH", help: "For this platform, as in darwin_arm64, and not the one here. May repeat." },
};

export const providers: Command = {
  flags: { ...TEST_DIRECTORY_FLAG, ...VARIABLE_FLAGS },
  async run(invocation) {
    const found = await invocation.perform(providersInUse);
    if (!found) return;
    const inState = found.inState.map((source) => `    provider[${source}]\n`).sort();
    const stateLines = inState.length > 0 ? ["Providers required by state:\n", ...inState] : [];
    const lines = ["", "Providers required by configuration:", ".", ...drawn(found.tree), "", ...stateLines];
    invocation.view.note(lines.join("\n"));
  },
};

function drawn(tree: ProviderTree): string[] {
  const branches = [
    ...tree.providers.map(([source, constraints]) => [`provider[${source}] ${constraints}`.trim()]),
    ...tree.children.map(([name, child]) => [`module.${name}`, ...drawn(child)]),
  ];
  return branches.flatMap((lines, at) => {
    const [first, rest] = at === branches.length - 1 ? ["└── ", "    "] : ["├── ", "│   "];
    return lines.map((line, row) => (row === 0 ? first : rest) + line);
  });
}

export const providersLock: Command = {
  description: "It asks each provider's own registry, whatever the CLI configuration says, and installs nothing.",
  operands: ["[PROVIDER...]"],
  flags: {
    ...PLATFORM_FLAG,
    "fs-mirror": { value: "FOLDER", help: "Ask this file system mirror in place of the registry." },
    "net-mirror": { value: "URL", help: "Ask this network mirror in place of the registry." },
    ...TEST_DIRECTORY_FLAG,
    ...VARIABLE_FLAGS,
  },
  async run(invocation) {
    const { args, diagnostics } = invocation;
    const mirror = { folder: args.text("fs-mirror"), url: args.text("net-mirror") };
    if (mirror.folder && mirror.url) diagnostics.error("Conflicting flags", "Give either -fs-mirror or -net-mirror.");
    const bar = new ProgressBar(invocation);
    await invocation.perform((run) => lockPlatforms(run, args.operands, args.all("platform"), mirror, bar));
  },
};

export const providersMirror: Command = {
  description: "The folder then serves as a file system mirror, or behind a web server as a network mirror.",
  operands: ["FOLDER"],
  flags: { ...PLATFORM_FLAG, ...TEST_DIRECTORY_FLAG, ...VARIABLE_FLAGS },
  async run(invocation) {
    const { args } = invocation;
    await invocation.perform((run) =>
      writeMirror(run, args.operand, args.all("platform"), new ProgressBar(invocation)),
    );
  },
};

const BAR_WIDTH = 24;
const REDRAW_MILLISECONDS = 100;
const CLEAR_LINE = "\r\u001b[K";

/** One line under the notes for all running downloads, on a terminal only. */
export class ProgressBar implements Reporter {
  readonly #running = new Map<string, { readonly bytes: number; readonly total?: number }>();
  #drawnAt: number | undefined;

  constructor(private readonly invocation: Invocation) {}

  note(text: string): void {
    this.#clear();
    this.invocation.view.note(text);
  }

  progress(name: string, bytes: number, total?: number): void {
    const { terminal, args, context } = this.invocation;
    if (!terminal.interactive || args.on("json") || context.environment.TERM === "dumb") return;
    this.#running.set(name, { bytes, total });
    if (performance.now() - (this.#drawnAt ?? -Infinity) < REDRAW_MILLISECONDS) return;
    // git may be asking for a password.
    if (isPrompting()) return;
    this.#drawnAt = performance.now();
    terminal.out(CLEAR_LINE + this.#line().slice(0, (process.stdout.columns || 80) - 1));
  }

  done(name: string): void {
    this.#running.delete(name);
    this.#clear();
  }

  #line(): string {
    const downloads = [...this.#running.values()];
    const bytes = downloads.reduce((sum, each) => sum + each.bytes, 0);
    const total = downloads.reduce((sum, each) => sum + (each.total ?? Infinity), 0);
    const bar = "#".repeat(Math.round((BAR_WIDTH * Math.min(bytes, total)) / total)).padEnd(BAR_WIDTH, "-");
    const megabytes = [bytes, total].filter(Number.isFinite).map((amount) => (amount / 2 ** 20).toFixed(1));
    return printable(`  [${bar}] ${megabytes.join(" of ")} MB  ${[...this.#running.keys()].join(", ")}`);
  }

  #clear(): void {
    if (this.#drawnAt !== undefined && !isPrompting()) this.invocation.terminal.out(CLEAR_LINE);
    this.#drawnAt = undefined;
  }
}
