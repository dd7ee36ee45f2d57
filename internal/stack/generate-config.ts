// `plan -generate-config-out`: a first look at the imports gives their blocks, and the plan is then made with those.
import { lstatSync, writeFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { configurationFiles } from "../config/load.ts";
import { Diagnostics, isError } from "../diagnostics/diagnostic.ts";
import { generate, importsWithoutBlock, resourceText } from "../generate/generate.ts";
import { counted } from "../lang/wording.ts";
import type { PlanSettings } from "../planner/pass.ts";
import { causeIn, pathIn } from "../platform/files/relative.ts";
import type { Engine } from "./engine.ts";
import { attempt, realPath, statusOf } from "./files.ts";
import type { Run } from "./run.ts";

/** Writes the file, unless no import lacks a block, and has the engine take it in. Tells whether the plan can go on. */
export async function generateConfig(
  run: Run,
  engine: Engine,
  settings: Partial<PlanSettings>,
  path: string,
): Promise<boolean | undefined> {
  const { context, diagnostics, hooks } = run;
  if ((settings.mode ?? "normal") !== "normal")
    return diagnostics.error("Cannot generate configuration", `A ${settings.mode} plan imports nothing.`);
  const name = nameInModule(run, path);
  const imports = importsWithoutBlock(engine.config, diagnostics);
  if (name === undefined || diagnostics.hasErrors) return undefined;
  if (imports.size === 0) {
    hooks.onNotice?.(`No import lacks a resource block, so ${path} was not written.`);
    return true;
  }

  const empty = Array.from(imports.values(), (block) => resourceText(block)).join("");
  if (!(await engine.include({ name, text: empty }))) return undefined;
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
  return engine.include({ name, text: generated.text }, generated.variables);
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
