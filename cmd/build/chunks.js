// The command is split at each import(), so that a run reads, checks and loads the compiled code of what it uses and no
// more. esbuild splits only into ES modules, whose code Node 20 cannot cache, so each chunk is made into a function.
import { basename, relative } from "node:path";
import { transform } from "esbuild";

/** What every plan loads is half of all chunks. As one script it starts 8 ms sooner. */
const EVERY_PLAN = [
  "cmd/cairn/main.ts",
  "cmd/cairn/commands/plan.ts",
  "internal/stack/with-engine.ts",
  "internal/planner/plan.ts",
];

// These are the only forms that esbuild writes. Any other would be left inside the function, and fail the build.
const IMPORT = /^import (?:(\w+)(?:, )?)??(?:\{([^}]*)\}|\* as (\w+))?(?: from )?("[^"]+");$/gm;
const EXPORT = /^export \{([^}]*)\};$/m;
/** A CommonJS package behind an import(). */
const WHOLE_EXPORT = /^export default (?=require_\w+\(\);$)/m;

function asRequire(_statement, whole, names, namespace, path) {
  const targets = [whole, namespace, names && `{${names.replaceAll(" as ", ": ")}}`].filter(Boolean);
  const value = `require(${path})`;
  return targets.length > 0 ? `var ${targets.map((target) => `${target} = ${value}`).join(", ")};` : `${value};`;
}

const asReturn = (_statement, names) => `return {${names.replace(/([\w$]+) as ([\w$]+)/g, "$2: $1")}};`;

const nameOf = ({ path }) => `./${basename(path)}`;

/** A method that takes `require`, and returns the chunk's exports. */
function asMethod(chunk) {
  // An import becomes a copy, so no export may get its value later.
  if (chunk.text.includes("__esm(")) throw new Error(`${chunk.path} has an ES module that is loaded by require()`);
  const body = chunk.text.replace(IMPORT, asRequire).replace(EXPORT, asReturn).replace(WHOLE_EXPORT, "return ");
  return `"${nameOf(chunk)}"(require, __filename, importFile) {${body}}`;
}

/** esbuild leaves regular expressions as they are written, and the launcher counts on one byte for each character. */
function escapeNonAscii(code) {
  return code.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** The chunks that go into each script. */
function grouped({ outputFiles, metafile: { outputs } }) {
  const common = new Set(Object.keys(outputs).filter((path) => EVERY_PLAN.includes(outputs[path].entryPoint)));
  for (const path of common)
    for (const used of outputs[path].imports)
      if (used.kind === "import-statement" && !used.external) common.add(used.path);
  const isCommon = ({ path }) => common.has(relative(".", path));
  return [outputFiles.filter(isCommon), ...outputFiles.filter((chunk) => !isCommon(chunk)).map((chunk) => [chunk])];
}

/** Scripts in one text. Its first line tells which chunks each has, and where it is in the rest. */
export async function joinChunks(built, layout) {
  const index = [];
  let [text, line] = ["", 1];
  for (const chunks of grouped(built)) {
    const { code } = await transform(`"use strict"; ({${chunks.map(asMethod).join(",")}})`, layout);
    const start = text.length;
    text += escapeNonAscii(code);
    index.push({ chunks: chunks.map(nameOf), start, end: text.length, line });
    line += code.split("\n").length - 1;
  }
  return `//${JSON.stringify(index)}\n${text}`;
}
