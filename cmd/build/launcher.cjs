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

const filename = path.join(__dirname, "main.js");
/** V8 takes only code that it compiled with the same flags, and NODE_OPTIONS may set some. */
const tag = cachedDataVersionTag();
const cacheFile = path.join(__dirname, `${process.version}-${process.arch}-${tag.toString(16)}.cache`);

const bundle = fs.readFileSync(filename);
const indexEnd = bundle.indexOf("\n") + 1;
/** By name, where a chunk starts and ends, and its first line. */
const chunks = JSON.parse(bundle.toString("latin1", "//".length, indexEnd));
const names = Object.keys(chunks);

const sourceOf = (name) => bundle.subarray(indexEnd + chunks[name][0], indexEnd + chunks[name][1]);

function compile(name, cachedData) {
  return new Script(sourceOf(name).toString("latin1"), { filename, lineOffset: chunks[name][2], cachedData });
}

/** V8 itself checks neither the code nor more of its source than the length. */
const checksumOf = (name, code) => crc32(code, crc32(sourceOf(name)));

/** The cache starts with three numbers for each chunk: where its code is, how long it is, and its checksum. */
const newTable = () => new Uint32Array(3 * names.length);

/** Gives what reads one chunk's code, or nothing if that is damaged or stale. The file stays open for the run. */
function openCache() {
  try {
    const [file, table] = [fs.openSync(cacheFile), newTable()];
    const { size } = fs.fstatSync(file);
    fs.readSync(file, table, 0, table.byteLength, 0);
    return (name) => {
      const [position, length, checksum] = table.subarray(3 * names.indexOf(name));
      if (length === 0 || position + length > size) return undefined;
      const code = Buffer.allocUnsafeSlow(length);
      fs.readSync(file, code, 0, length, position);
      return checksumOf(name, code) === checksum ? code : undefined;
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
    const scripts = names.map((name) => compile(name));
    setFlagsFromString("--lazy");
    const codes = scripts.map((script) => script.createCachedData());
    const table = newTable();
    let position = table.byteLength;
    for (const [at, code] of codes.entries()) {
      table.set([position, code.length, checksumOf(names[at], code)], 3 * at);
      position += code.length;
    }
    try {
      fs.writeFileSync(draft, Buffer.concat([Buffer.from(table.buffer), ...codes]));
      fs.renameSync(draft, cacheFile);
    } finally {
      fs.rmSync(draft, { force: true });
    }
    return (name) => codes[names.indexOf(name)];
  } catch {
    // The folder is read-only or the disk full. cairn only starts more slowly.
    return undefined;
  }
}

let readCode = openCache();
let mayWrite = true;

function codeOf(name) {
  const code = readCode?.(name);
  // A run changes V8's flags now and then, and code from such a moment would be of no use to the next.
  if (code || !mayWrite || cachedDataVersionTag() !== tag) return code;
  mayWrite = false;
  readCode = writeCache();
  return readCode?.(name);
}

const loaded = new Map();

// Code that comes from a cache cannot call import() itself.
const importFile = (file) => import(file);

function load(name) {
  if (!loaded.has(name)) loaded.set(name, name in chunks ? runChunk(name) : require(name));
  return loaded.get(name);
}

const runChunk = (name) => compile(name, codeOf(name)).runInThisContext()(load, filename, importFile);

load("./main.js");
