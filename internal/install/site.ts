import { resolve } from "node:path";

/** The folder being initialised, and where its downloads go. */
export interface InstallSite {
  readonly directory: string;
  /** Relative to `directory` unless it is absolute. */
  readonly dataDirectory: string;
  readonly cacheDirectory: string;
  readonly environment: NodeJS.ProcessEnv;
}

export function dataPath(site: InstallSite, ...parts: readonly string[]): string {
  return resolve(site.directory, site.dataDirectory, ...parts);
}
