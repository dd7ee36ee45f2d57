// `plan -generate-config-out`: a first look at the imports gives their blocks, and the plan is then made with those.
import { lstatSync, writeFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import type { BlockId } from "../addresses/resource.ts";
import { configurationFiles } from "../config/load.ts";
import type { Config, Import } from "../config/module.ts";
import { Diagnostics, isError } from "../diagnostics/diagnostic.ts";
import { generate, importsWithoutBlock, resourceText, type Generated } from "../generate/generate.ts";
import { counted } from "../lang/wording.ts";
import type { Plan } from "../plan/plan.ts";
import type { PlanSettings } from "../planner/pass.ts";
import { causeIn, pathIn } from "../platform/files/relative.ts";
import type { Engine, NewFile } from "./engine.ts";
import { attempt, realPath, statusOf } from "./files.ts";
import type { Run } from "./run.ts";
import { withFolder } from "./with-engine.ts";

/** Writes the file at `path`, unless no import lacks a block, and plans. */
export async function planGenerating(
  run: Run,
  settings: Partial<PlanSettings>,
  path: string,
): Promise<Plan | undefined> {
  const { diagnostics, hooks } = run;
  const { mode = "normal" } = settings;
  if (mode !== "normal") return diagnostics.error("Cannot generate configuration", `A ${mode} plan imports nothing.`);
  const name = nameInModule(run, path);
  if (name === undefined) return undefined;
  let imports = new Map<BlockId, Import>();
  // The configuration may refer to these blocks already, so it cannot be linked without them.
  const emptyBlocks = (config: Config): NewFile | undefined => {
    imports = importsWithoutBlock(config, diagnostics);
    return imports.size > 0
      ? { name, text: Array.from(imports.values(), (block) => resourceText(block)).join("") }
      : undefined;
  };
  const work = async (engine: Engine): Promise<Plan | undefined> => {
    if (imports.size === 0) {
      hooks.onNotice?.(`No import lacks a resource block, so ${path} was not written.`);
      return engine.plan(settings);
    }
    const generated = await writeBlocks(run, engine, settings, imports, path);
    const isIncluded = generated && (await engine.include({ name, text: generated.text }, generated.variables));
    return isIncluded ? engine.plan(settings) : undefined;
  };
  return withFolder(run, "plan", mode, work, emptyBlocks);
}

async function writeBlocks(
  run: Run,
  engine: Engine,
  settings: Partial<PlanSettings>,
  imports: ReadonlyMap<BlockId, Import>,
  path: string,
): Promise<Generated | undefined> {
  const { context, diagnostics, hooks } = run;
  hooks.onNotice?.(`Finding the arguments of ${counted(imports.size, "resource block")}...`);
  // The plan that follows reads what exists, and gives the progress and the warnings.
  const quiet = { diagnostics: new Diagnostics(), listener: () => {}, refresh: false };
  const generated = await engine.examine(settings, (request) => generate({ ...request, ...quiet }, imports));
  diagnostics.addAll(quiet.diagnostics.all.filter(isError));
  if (!generated || diagnostics.hasErrors) return undefined;

  try {
    writeFileSync(pathIn(context.directory, path), generated.text, { flag: "wx" });
  } catch (error) {
    return diagnostics.error(`Cannot write ${path}`, causeIn(context.directory, path, error));
  }
  hooks.onNotice?.(`Wrote ${counted(imports.size, "resource block")} to ${path}.`);
  const moving = isRead(run, path) ? [] : ["The next plan needs it as a .tf file in the working folder."];
  const notes = [...generated.notes, ...moving];
  if (notes.length > 0) diagnostics.warn(`${path} needs your attention`, notes.join("\n"));
  return generated;
}

function isRead({ context: { directory } }: Run, path: string): boolean {
  const isHere = dirname(realPath(directory, path)) === realPath(directory, ".");
  return isHere && configurationFiles([basename(path)]).primary.length > 0;
}

/** What the plan calls the file, which counts as part of the root module wherever it is. Reports a path that will not do. */
function nameInModule(run: Run, path: string): string | undefined {
  const { context, files, diagnostics } = run;
  const refuse = (detail: string): undefined => diagnostics.error(`Cannot generate configuration in "${path}"`, detail);
  const whole = pathIn(context.directory, path);
  if (path === "") return refuse("Name a new file, such as generated.tf.");
  if (attempt(() => lstatSync(whole))) return refuse("It exists already, and is never overwritten. Name a new file.");
  if (!statusOf(dirname(whole))?.isDirectory()) return refuse("Its folder does not exist.");
  const names = files.list(".", diagnostics) ?? [];
  const { length } = configurationFiles(names).primary;
  const isAdded = (name: string): boolean =>
    !names.includes(name) && configurationFiles([...names, name]).primary.length > length;
  const name = basename(path);
  if (
    name.endsWith(".json") ||
    configurationFiles([name]).overrides.length > 0 ||
    (isRead(run, path) && !isAdded(name))
  )
    return refuse("It cannot be JSON or an override file, or share its name with a .tf or .tofu file.");
  let unused = isRead(run, path) ? name : "generated.tf";
  while (!isAdded(unused)) unused = `_${unused}`;
  return unused;
}
