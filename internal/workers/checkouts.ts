// A worker's copy of a run's files. It is made for the first task, and removed a while after the last.
import { readdirSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import PQueue from "p-queue";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { readCliConfig } from "../install/cli-config/config.ts";
import { isInside } from "../install/files.ts";
import type { Plan } from "../plan/plan.ts";
import type { RunEnvironment } from "../platform/environment.ts";
import { withStack, type Checkout, type CommonCall } from "../repository/open.ts";
import { loadFolder } from "../stack/load.ts";
import { Shared } from "../stack/shared.ts";
import { openStack } from "../stack/stack.ts";
import type { Digest } from "./history.ts";
import { statesOf, type Request, type RequestedStack } from "./request.ts";
import { Archive, leftBehindIn, staysBehind, unpackInto } from "./sources.ts";
import type { RunStore } from "./store.ts";
import { isRescueFile, TemporaryFolder } from "./temporary-folder.ts";

export interface WorkerContext extends RunEnvironment {
  readonly pluginDirectories: readonly string[];
}

export class RunCheckout {
  readonly #initialised = new Set<string>();
  /** One after the other, so that each finds what the last has downloaded. */
  readonly #inits = new PQueue({ concurrency: 1 });
  /** The files that came from the command, with the time at which each was written here. */
  readonly #unpacked = new Map<string, number>();

  private constructor(
    readonly store: RunStore,
    readonly request: Request,
    readonly checkout: Checkout,
    private readonly folder: TemporaryFolder,
    private readonly worker: WorkerContext,
  ) {}

  /** It stands for the `/` of the command's machine. */
  get root(): string {
    return this.folder.path;
  }

  static async open(store: RunStore, digest: Digest, worker: WorkerContext): Promise<RunCheckout> {
    const request = await store.getJson<Request>(digest);
    const sources = await store.get(request.sources);
    const environment = {
      ...request.environment,
      ...worker.environment,
      TF_DATA_DIR: request.dataDirectory,
      TF_WORKSPACE: undefined,
      TF_PLUGIN_CACHE_DIR: await pluginCacheOf(worker),
    };
    const folder = await TemporaryFolder.make(worker, store.run);
    const { path: root } = folder;
    const leftBehind = leftBehindIn(root, request.coverage, request.dataDirectory);
    const checkout = { directory: join(root, request.top), environment, shared: new Shared(), leftBehind };
    const opened = new RunCheckout(store, request, checkout, folder, worker);
    try {
      for (const path of await unpackInto(root, sources)) opened.#unpacked.set(path, statSync(path).ctimeMs);
      return opened;
    } catch (error) {
      opened.remove();
      throw error;
    }
  }

  requested(name: string): RequestedStack {
    const found = this.request.stacks.find(({ stack }) => stack.name === name);
    if (!found) throw new Error(`The run has no stack ${name}`);
    return found;
  }

  /** Installs a stack's providers, and sets up its backend. Its modules came with the sources. */
  async init(name: string, common: CommonCall): Promise<boolean> {
    const { stack, states } = this.requested(name);
    const { checkout, worker } = this;
    const init = (): Promise<boolean | undefined> =>
      withStack(
        checkout,
        stack,
        { ...common, onNotice: undefined, tests: { skip: true } },
        async ({ stack: opened, call }) => {
          await opened.perform(call, async (run) => {
            const folder = await loadFolder(run);
            const found = folder && (await statesOf(stack, folder, run, checkout));
            if (
              !found ||
              run.diagnostics.hasErrors ||
              (found[0] === states[0] && states.every((id) => found.includes(id)))
            )
              return;
            const detail =
              "Its environment leads to another server, key or workspace than the command's does, for this stack or for one that it reads. Spell them alike in both.";
            run.diagnostics.error("The worker would use another state", detail);
          });
          const { pluginDirectories } = worker;
          const quiet = { ...call, diagnostics: call.diagnostics.hasErrors ? call.diagnostics : new Diagnostics() };
          await opened.init({ modules: false, pluginDirectories, backendConfig: stack.backendConfig }, quiet);
          // Its warnings are those of the user's own init.
          if (quiet.diagnostics.hasErrors) call.diagnostics.addAll(quiet.diagnostics.all);
          return !call.diagnostics.hasErrors;
        },
      );
    if (!this.#initialised.has(name) && (await this.#inits.add(init))) this.#initialised.add(name);
    return this.#initialised.has(name);
  }

  /** A data source may write a file, such as an archive, that the apply needs on another worker. */
  async putWritten(name: string, { sources }: Plan): Promise<Digest | undefined> {
    const directory = join(this.checkout.directory, this.requested(name).stack.directory);
    const folders = new Set([directory, ...Array.from(sources.keys(), (path) => resolve(directory, dirname(path)))]);
    const archive = new Archive(
      (path, status) =>
        staysBehind(path, this.request.dataDirectory) ||
        path.endsWith("/.terraform.lock.hcl") ||
        status.isSymbolicLink() ||
        (status.isFile() && status.ctimeMs === this.#unpacked.get(path)),
    );
    for (const folder of folders) if (isInside(this.root, folder)) archive.add(folder);
    return archive.isEmpty ? undefined : this.store.put(archive.pack(this.root));
  }

  async getWritten(files: Digest | undefined): Promise<void> {
    if (files !== undefined) await unpackInto(this.root, await this.store.get(files));
  }

  /** The stack's folder, if a state could only be saved there. The copy then stays. */
  rescued(name: string): string | undefined {
    const directory = join(this.checkout.directory, this.requested(name).stack.directory);
    return readdirSync(directory).some(isRescueFile) ? directory : undefined;
  }

  remove(): void {
    this.folder.remove();
  }
}

/** Without a cache, each stack of each run would download its providers. */
async function pluginCacheOf(worker: WorkerContext): Promise<string> {
  const context = openStack(worker).newContext();
  return (await readCliConfig(context, new Diagnostics()))?.pluginCache ?? join(context.cacheDirectory, "plugins");
}

const IDLE_MILLISECONDS = 30_000;

export class Checkouts {
  readonly #open = new Map<string, { readonly checkout: RunCheckout; users: number; idle?: NodeJS.Timeout }>();
  readonly #opening = new PQueue({ concurrency: 1 });

  /** Gives nothing if `open` does. */
  async use<T>(
    run: string,
    open: () => Promise<RunCheckout | undefined>,
    work: (checkout: RunCheckout) => Promise<T>,
  ): Promise<T | undefined> {
    const entry = await this.#opening.add(async () => {
      const checkout = this.#open.has(run) ? undefined : await open();
      if (checkout) this.#open.set(run, { checkout, users: 0 });
      const found = this.#open.get(run);
      clearTimeout(found?.idle);
      if (found) found.users++;
      return found;
    });
    if (!entry) return undefined;
    try {
      return await work(entry.checkout);
    } finally {
      if (--entry.users === 0) entry.idle = setTimeout(() => this.#remove(run), IDLE_MILLISECONDS);
    }
  }

  close(): void {
    for (const run of this.#open.keys()) this.#remove(run);
  }

  #remove(run: string): void {
    const entry = this.#open.get(run);
    this.#open.delete(run);
    clearTimeout(entry?.idle);
    entry?.checkout.remove();
  }
}
