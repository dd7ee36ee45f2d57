import PQueue from "p-queue";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { readCliConfig, type CliConfig } from "./cli-config/config.ts";
import { Web } from "./registry/web.ts";
import type { InstallSite } from "./site.ts";

/** How an installation tells the user what it does. */
export interface Reporter {
  note(text: string): void;
  /** A download has come this far. `total` is absent when the server does not say. */
  progress(name: string, bytes: number, total?: number): void;
  /** A download is over, for better or worse. */
  done(name: string): void;
}

/** What the steps of one `init`, `get` or `providers` command share. */
export interface Installation {
  readonly site: InstallSite;
  readonly config: CliConfig;
  readonly web: Web;
  readonly reporter: Reporter;
  readonly signal: AbortSignal;
}

const PARALLEL_DOWNLOADS = 8;

/** Works on a few packages at once. */
export async function inParallel<T>(items: Iterable<T>, work: (item: T) => Promise<unknown>): Promise<void> {
  await new PQueue({ concurrency: PARALLEL_DOWNLOADS }).addAll(Array.from(items, (item) => () => work(item)));
}

export async function beginInstallation(
  site: InstallSite,
  reporter: Reporter,
  signal: AbortSignal,
  diagnostics: Diagnostics,
): Promise<Installation | undefined> {
  const config = await readCliConfig(site, diagnostics);
  return config && { site, config, web: new Web(config, site.environment, reporter, signal), reporter, signal };
}
