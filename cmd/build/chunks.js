// The command is split at each import(), so that a run reads, checks and loads the compiled code of what it uses and no
// more. esbuild splits only into ES modules, whose code Node 20 cannot cache, so each chunk is made into a function.
import { basename } from "node:path";
import { transform } from "esbuild";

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

/** esbuild leaves regular expressions as they are written, and the launcher counts on one byte for each character. */
function escapeNonAscii(code) {
  return code.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** The source of a function that takes `require`, and returns the chunk's exports. */
async function asFunction({ path, text }, layout) {
  // An import becomes a copy, so no export may get its value later.
  if (text.includes("__esm(")) throw new Error(`${path} has an ES module that is loaded by require()`);
  const body = text.replace(IMPORT, asRequire).replace(EXPORT, asReturn).replace(WHOLE_EXPORT, "return ");
  const { code } = await transform(`(function (require, __filename, importFile) {"use strict";${body}})`, layout);
  return escapeNonAscii(code);
}

/** One text, whose first line tells where each chunk is in the rest: its start, its end and its line. */
export async function joinChunks(outputFiles, layout) {
  const functions = await Promise.all(outputFiles.map((file) => asFunction(file, layout)));
  const index = {};
  let [start, line] = [0, 1];
  for (const [at, code] of functions.entries()) {
    index[`./${basename(outputFiles[at].path)}`] = [start, start + code.length, line];
    start += code.length;
    line += code.split("\n").length - 1;
  }
  return `//${JSON.stringify(index)}\n${functions.join("")}`;
}
