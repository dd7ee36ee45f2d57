#!/usr/bin/env node
// Runs the chunks of the bundle beside this file, each when it is first asked for. Their compiled code is cached, which
// takes a small plan from 166 to 109 ms. The cache is in the same folder, as Python keeps its .pyc files: only someone
// who can change cairn can change that code.
"use strict";
const fs = require("node:fs");
const path = require("node:path");
const { cachedDataVersionTag, setFlagsFromString } = require("node:v8");
const { Script } = require("node:vm");
const { crc32 } = require("node:zlib");

/** How much bytecode a function runs before it is optimized. */
const [USUAL_BUDGET, PATIENT_BUDGET] = [67_584, 1_000_000];

/** Only on Node 20. Later versions of V8 have a quick middle tier of compilation. */
function setBudget(budget) {
  if (process.versions.v8.startsWith("11.3.")) setFlagsFromString(`--interrupt-budget=${budget}`);
}

// Most runs are over before optimized code would be ready, and the optimizer takes a core from the providers.
setBudget(PATIENT_BUDGET);

/** Node has its own modules compiled with the usual flags, and V8 takes that code with no others. */
function requireAsUsual(name) {
  setBudget(USUAL_BUDGET);
  try {
    return require(name);
  } finally {
    setBudget(PATIENT_BUDGET);
  }
}

const filename = path.join(__dirname, "main.js");
/** V8 takes only code that it compiled with the same flags, and NODE_OPTIONS may set some. */
const tag = cachedDataVersionTag();
const cacheFile = path.join(__dirname, `${process.version}-${process.arch}-${tag.toString(16)}.cache`);

const bundle = fs.readFileSync(filename);
const indexEnd = bundle.indexOf("\n") + 1;
/** Each has one chunk or more. */
const scripts = JSON.parse(bundle.toString("latin1", "//".length, indexEnd));

const sourceOf = ({ start, end }) => bundle.subarray(indexEnd + start, indexEnd + end);

function compile(script, cachedData) {
  return new Script(sourceOf(script).toString("latin1"), { filename, lineOffset: script.line, cachedData });
}

/** V8 itself checks neither the code nor more of its source than the length. */
const checksumOf = (script, code) => crc32(code, crc32(sourceOf(script)));

/** The cache starts with three numbers for each script: where its code is, how long it is, and its checksum. */
const newTable = () => new Uint32Array(3 * scripts.length);

/** Gives what reads one script's code, or nothing if that is damaged or stale. The file stays open for the run. */
function openCache() {
  try {
    const [file, table] = [fs.openSync(cacheFile), newTable()];
    const { size } = fs.fstatSync(file);
    fs.readSync(file, table, 0, table.byteLength, 0);
    return (script) => {
      const [position, length, checksum] = table.subarray(3 * scripts.indexOf(script));
      if (length === 0 || position + length > size) return undefined;
      const code = Buffer.allocUnsafeSlow(length);
      fs.readSync(file, code, 0, length, position);
      return checksumOf(script, code) === checksum ? code : undefined;
    };
  } catch {
    return undefined;
  }
}

function writeCache() {
  const draft = `${cacheFile}.${process.pid}`;
  try {
    fs.accessSync(__dirname, fs.constants.W_OK);
    // Every function is compiled, and not only the top level. That is 20 ms of the gain.
    setFlagsFromString("--no-lazy");
    const compiled = scripts.map((script) => compile(script));
    setFlagsFromString("--lazy");
    const codes = compiled.map((each) => each.createCachedData());
    const table = newTable();
    let position = table.byteLength;
    for (const [at, code] of codes.entries()) {
      table.set([position, code.length, checksumOf(scripts[at], code)], 3 * at);
      position += code.length;
    }
    try {
      fs.writeFileSync(draft, Buffer.concat([Buffer.from(table.buffer), ...codes]));
      fs.renameSync(draft, cacheFile);
    } finally {
      fs.rmSync(draft, { force: true });
    }
    return (script) => codes[scripts.indexOf(script)];
  } catch {
    // The folder is read-only or the disk full. cairn only starts more slowly.
    return undefined;
  }
}

let readCode = openCache();
let mayWrite = true;

function codeOf(script) {
  const code = readCode?.(script);
  // A large run changes V8's flags again, and code from then would be of no use to the next.
  if (code || !mayWrite || cachedDataVersionTag() !== tag) return code;
  mayWrite = false;
  readCode = writeCache();
  return readCode?.(script);
}

// Code that comes from a cache cannot call import() itself.
const importFile = (file) => import(file);

const scriptOf = new Map(scripts.flatMap((script) => script.chunks.map((name) => [name, script])));

function runChunk(name) {
  const script = scriptOf.get(name);
  script.functions ??= compile(script, codeOf(script)).runInThisContext();
  return script.functions[name](load, filename, importFile);
}

const loaded = new Map();

function load(name) {
  if (!loaded.has(name)) loaded.set(name, scriptOf.has(name) ? runChunk(name) : requireAsUsual(name));
  return loaded.get(name);
}

load("./main.js");
