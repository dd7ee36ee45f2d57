// `init -from-module`: a copy of a module as the start of a new configuration.
import { cpSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { dataPath } from "../context.ts";
import { Refusal, reporting } from "../failure.ts";
import { namesIn, withScratch } from "../files.ts";
import type { Installation } from "../installation.ts";
import { fetchPackage, findInside, findRelease } from "./fetch.ts";
import { joinInside, parseModuleSource, withoutSecrets } from "./source.ts";

const isHidden = (path: string): boolean => basename(path).startsWith(".");

/** Hidden files, such as `.git` and `.terraform`, belong to the place that a module came from, and stay behind. */
export async function copyModule(source: string, installation: Installation, diagnostics: Diagnostics): Promise<void> {
  const { context, reporter } = installation;
  await reporting("Cannot copy the module.", undefined, diagnostics, async () => {
    const [present] = namesIn(context.directory).filter((name) => !isHidden(name));
    if (present !== undefined)
      throw new Refusal("The folder is not empty", `-from-module fills an empty folder, and this one has ${present}.`);
    reporter.note(`Copying configuration from ${withoutSecrets(source)}...`);
    await withScratch(dataPath(context), async (scratch) => {
      const local = /^\.\.?(\/|$)/.test(source) ? resolve(context.directory, source) : undefined;
      const folder = await download(local ?? source, scratch, installation);
      for (const name of namesIn(folder).filter((each) => !isHidden(each))) {
        const options = { recursive: true, verbatimSymlinks: true, filter: (path: string) => !isHidden(path) };
        cpSync(join(folder, name), join(context.directory, name), options);
      }
    });
  });
}

async function download(address: string, scratch: string, installation: Installation): Promise<string> {
  const source = parseModuleSource(address);
  const { location } =
    source.kind === "remote" ? { location: source } : await findRelease(source, undefined, installation.web);
  const { folder, subdirectory } = await fetchPackage(location, scratch, installation);
  const steps = [subdirectory, location.subdirectory, source.kind === "registry" ? source.subdirectory : ""];
  return join(folder, findInside(folder, joinInside(...steps)));
}
