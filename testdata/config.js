// For the tests of a configuration alone.
import { posix } from "node:path";
import { loadConfig } from "../internal/config/load.ts";
import { checkProviderBlocks } from "../internal/config/loading/check-tree.ts";
import { fileAndLine, SourceFile } from "../internal/diagnostics/source.ts";

/** `files` is a map of paths to text, or one main.tf. */
export const sourcesOf = (files) => new Map(Object.entries(typeof files === "string" ? { "main.tf": files } : files));

export async function load(files, diagnostics) {
  const texts = sourcesOf(files);
  const reader = {
    list: (folder) =>
      [...texts.keys()].filter((path) => posix.dirname(path) === folder).map((path) => posix.basename(path)),
    read: (path) => new SourceFile(path, texts.get(path)),
    locate: async ({ range }) => diagnostics.error("Module not installed", "Only local modules exist here.", range),
  };
  const functions = { directory: "/nowhere", applying: false };
  const config = await loadConfig(
    reader,
    { rootVariable: () => undefined, functions, workspace: "default", startDirectory: "/nowhere" },
    diagnostics,
  );
  return config && checkProviderBlocks(config, diagnostics) ? config : undefined;
}

/** As in `main.tf:3: Summary. Detail`. */
export const textOf = (diagnostics) =>
  diagnostics
    .map(({ range, summary, detail }) => `${range ? fileAndLine(range) : "-"}: ${summary}. ${detail}`)
    .join("\n");
