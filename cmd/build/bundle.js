// usage: bundle.js [FOLDER]   Builds the cairn command in dist, or in FOLDER.
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { libraryEntries, withoutLargeLibraries } from "./large-libraries.js";
import { licenceNotices } from "./licences.js";

const [outdir = "dist"] = process.argv.slice(2);
const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const bundled = [];

const LOCKS = "fs-native-extensions";

/** Its search for its own addon takes a tenth of a small plan. The version is pinned, so the place is known. */
const withDirectAddon = {
  name: "direct-addon",
  setup(build) {
    const addon = `"${LOCKS}/prebuilds/" + process.platform + "-" + process.arch + "/${LOCKS}.node"`;
    build.onLoad({ filter: /fs-native-extensions[/\\]binding\.js$/ }, () => ({
      contents: `const addon = ${addon}; module.exports = require(addon);`,
    }));
  },
};

async function bundle(options) {
  const { outputFiles, metafile } = await build({
    bundle: true,
    platform: "node",
    target: "node20",
    // Libraries are bundled, and so are devDependencies. The exceptions find native code or WebAssembly beside their
    // own files, are loaded in the midst of an evaluation, or must stay replaceable (openpgp is under the LGPL).
    external: Object.keys(dependencies).filter((name) => name !== LOCKS),
    // Indentation and comments would be read at every start. Names stay, for the stack of a bug report.
    minifyWhitespace: true,
    lineLimit: 120,
    legalComments: "none",
    logLevel: "warning",
    metafile: true,
    write: false,
    ...options,
    define: { "process.env.NODE_ENV": '"production"', ...options.define },
  });
  bundled.push(...Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs)));
  return outputFiles[0].text;
}

// What is behind an import() is in the same file, and is run only when a command asks for it.
const main = bundle({
  entryPoints: ["cmd/cairn/main.ts"],
  format: "cjs",
  supported: { "dynamic-import": false },
  define: { "import.meta.url": "__filename" },
  plugins: [withoutLargeLibraries, withDirectAddon],
}).then((code) => `(function (require, __filename, importFile) {${escapeNonAscii(code)}})`);

/** esbuild leaves regular expressions as they are written. */
function escapeNonAscii(code) {
  return code.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

const libraries = libraryEntries.map(async ({ file, contents }) => [
  file,
  await bundle({
    stdin: { contents, resolveDir: "." },
    format: "esm",
    // Ink can do without React's tools.
    external: ["./devtools.js"],
    // Bundled CommonJS libraries still call require() for Node's own modules.
    banner: {
      js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
    },
  }),
]);

const files = new Map([
  ...(await Promise.all(libraries)),
  ["main.js", await main],
  ["cairn.js", readFileSync("cmd/build/launcher.cjs")],
  ["package.json", '{ "type": "commonjs" }\n'],
  ["THIRD-PARTY-LICENSES.txt", licenceNotices(bundled)],
]);

// File by file, so that the folder holds a working command at every moment.
mkdirSync(outdir, { recursive: true });
for (const [name, content] of files) {
  writeFileSync(join(outdir, "draft"), content, { mode: name === "cairn.js" ? 0o755 : 0o644 });
  renameSync(join(outdir, "draft"), join(outdir, name));
}
for (const name of readdirSync(outdir))
  if (!files.has(name)) rmSync(join(outdir, name), { recursive: true, force: true });

// The first run writes the cache of compiled code.
execFileSync(process.execPath, [join(outdir, "cairn.js"), "-help"]);
