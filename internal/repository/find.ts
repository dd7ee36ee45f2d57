// Which folders are stacks.
import { readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { compareStrings } from "../addresses/order.ts";
import { configurationFiles } from "../config/load.ts";
import { readModule } from "../config/loading/read-module.ts";
import { LOCAL_PATH } from "../config/tree.ts";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { evaluateConstant } from "../lang/evaluate.ts";
import type { StackDefinition } from "../plan/stacks.ts";
import { systemWordsFor } from "../platform/failure.ts";
import { folderFiles } from "../stack/files.ts";
import { LOCAL_STATE_FILE } from "../state/backends/local.ts";
import type { Body } from "../syntax/tree.ts";
import { DECLARATIONS_FILE, readDeclarations, type Declared } from "./declarations.ts";
import type { Checkout } from "./open.ts";

export interface Found {
  readonly definition: StackDefinition;
  readonly declared?: Declared;
}

interface Folder {
  readonly path: string;
  readonly hasBackend: boolean;
  readonly hasState: boolean;
  /** The folders of the local modules that it calls. */
  readonly calls: readonly string[];
}

/** An example must never be applied by accident. */
export const NOT_FOR_STACKS = /(^|\/)(modules|examples|tests)(\/|$)/;

/** For a file that does not parse. Its stack must fail, and not go missing. */
const MAY_BE_A_BACKEND = /^\s*(backend\s+"?\w+"?|cloud)\s*\{|"(backend|cloud)"\s*:/m;

/** By name. Nothing after an error. It needs no `init`. */
export function findStacks(checkout: Checkout, diagnostics: Diagnostics): Found[] | undefined {
  const errors = diagnostics.errorsSeen;
  const declarations = readDeclarations(checkout, diagnostics);
  if (!declarations) return undefined;
  const folders = foldersIn(checkout, diagnostics);
  const anyBackend = folders.some(({ hasBackend }) => hasBackend);
  const called = new Set(folders.flatMap(({ calls }) => calls));
  const isStack = ({ path, hasBackend, hasState }: Folder): boolean =>
    hasBackend || hasState || (!anyBackend && !called.has(path) && !NOT_FOR_STACKS.test(path));
  const discovered = folders.filter((folder) => !declarations.directories.has(folder.path) && isStack(folder));

  const paths = new Set(discovered.map(({ path }) => path));
  for (const { definition, block } of declarations.stacks) {
    const { name, directory } = definition;
    const { primary } = configurationFiles(folderFiles(checkout.directory).list(directory, new Diagnostics()) ?? []);
    if (primary.length === 0)
      diagnostics.error(
        `The stack ${name} has no configuration`,
        `There is no .tf or .tofu file in ${directory}.`,
        block.range,
      );
    if (paths.has(name))
      diagnostics.error(
        `Two stacks are named ${name}`,
        `The folder ${name} is one too. Rename this block.`,
        block.range,
      );
  }
  const found: Found[] = [
    ...discovered.map(({ path }) => ({ definition: { name: path, directory: path } })),
    ...declarations.stacks.map((declared) => ({ definition: declared.definition, declared })),
  ];
  if (found.length === 0) {
    const detail = `No folder under ${checkout.directory} has a backend or a state, or is a root module. Name others in ${DECLARATIONS_FILE}.`;
    diagnostics.error("No stacks were found", detail);
  }
  if (diagnostics.errorsSeen > errors) return undefined;
  return found.sort((a, b) => compareStrings(a.definition.name, b.definition.name));
}

/** Those with configuration files. Hidden folders and links are passed over. */
function foldersIn(checkout: Checkout, diagnostics: Diagnostics): Folder[] {
  const passedOver = ["node_modules", posix.normalize(checkout.environment.TF_DATA_DIR || ".").split("/")[0]];
  const [paths, folders] = [["."], [] as Folder[]];
  for (const path of paths) {
    try {
      const entries = readdirSync(join(checkout.directory, path), { withFileTypes: true });
      for (const entry of entries) {
        if (entry.isDirectory() && !entry.name.startsWith(".") && !passedOver.includes(entry.name))
          paths.push(posix.join(path, entry.name));
      }
      const files = configurationFiles(entries.flatMap((entry) => (entry.isDirectory() ? [] : entry.name)));
      const hasState = entries.some(({ name }) => name === LOCAL_STATE_FILE || name === `${LOCAL_STATE_FILE}.d`);
      if (files.primary.length > 0) folders.push({ path, hasState, ...lookInto(path, files, checkout) });
    } catch (error) {
      diagnostics.warn(`Cannot look for stacks in ${path}`, `The system says: ${systemWordsFor(error)}.`);
    }
  }
  return folders;
}

/** Its mistakes are reported only if it turns out to be a stack or a module of one. */
function lookInto(
  path: string,
  { primary, overrides }: ReturnType<typeof configurationFiles>,
  { directory, shared }: Checkout,
): Pick<Folder, "hasBackend" | "calls"> {
  const unheard = new Diagnostics();
  const files = folderFiles(join(directory, path));
  const texts: string[] = [];
  const parse = (name: string): Body[] => {
    const file = files.read(name, unheard);
    if (file) texts.push(file.text);
    return file ? [shared.parse(file, unheard)] : [];
  };
  const module = readModule(".", primary.flatMap(parse), overrides.flatMap(parse), unheard);
  const hasBackend =
    module.backend !== undefined || (unheard.hasErrors && texts.some((text) => MAY_BE_A_BACKEND.test(text)));
  const calls = Array.from(module.calls.values(), ({ source }) => evaluateConstant(source, unheard)).flatMap((source) =>
    source.kind === "string" && LOCAL_PATH.test(source.value) ? posix.join(path, source.value, ".") : [],
  );
  return { hasBackend, calls };
}
