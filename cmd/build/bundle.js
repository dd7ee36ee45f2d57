// usage: bundle.js [FOLDER]   Builds the command and the library in dist, or in FOLDER.
// The times in this folder's comments are CPU time, the least of many runs on Node 20. A small plan has ten instances.
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { joinChunks } from "./chunks.js";
import { libraryEntries, withoutLargeLibraries } from "./large-libraries.js";
import { licenceNotices } from "./licences.js";

const [outdir = "dist"] = process.argv.slice(2);
const bundled = [];

// package.json has two lists of what runs. `dependencies` are loaded from node_modules: they find native code or
// WebAssembly beside their own files, are loaded in the midst of an evaluation, or must stay replaceable (openpgp is
// under the LGPL). `inlinedDependencies` are bundled, at the version named. npm installs those only for the build, as
// devDependencies, since users would get a second copy that is never loaded.
const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));

const LOCKS = "fs-native-extensions";

/** Its search for its own addon costs a small plan 17 ms of 126. The version is pinned, so the path is known. */
const withDirectAddon = {
  name: "direct-addon",
  setup(build) {
    const addon = `"${LOCKS}/prebuilds/" + process.platform + "-" + process.arch + "/${LOCKS}.node"`;
    build.onLoad({ filter: /fs-native-extensions[/\\]binding\.js$/ }, () => ({
      contents: `const addon = ${addon}; module.exports = require(addon);`,
    }));
  },
};

// Indentation and comments would cost each start up to 3 ms. Names stay, for the stack of a bug report.
const LAYOUT = { minifyWhitespace: true, lineLimit: 120, legalComments: "none" };

async function outputsOf(options) {
  const { outputFiles, metafile } = await build({
    bundle: true,
    platform: "node",
    target: "node20",
    external: Object.keys(dependencies).filter((name) => name !== LOCKS),
    legalComments: "none",
    logLevel: "warning",
    metafile: true,
    write: false,
    ...options,
    define: {
      "process.env.NODE_ENV": '"production"',
      // The AWS SDK would print a notice about Node 20.
      "process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED": '"true"',
      ...options.define,
    },
  });
  bundled.push(...Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs)));
  return { outputFiles, metafile };
}

const bundle = async (options) => (await outputsOf({ ...LAYOUT, ...options })).outputFiles[0].text;

// What is behind an import() is in the same file, and is run only when it is asked for.
const ENGINE = {
  supported: { "dynamic-import": false },
  define: { "import.meta.url": "__filename" },
  plugins: [withoutLargeLibraries, withDirectAddon],
};

const main = outputsOf({
  ...ENGINE,
  entryPoints: ["cmd/cairn/main.ts"],
  format: "esm",
  splitting: true,
  outdir,
}).then((built) => joinChunks(built, LAYOUT));

// The library runs in someone else's process, so it does without the launcher, its V8 flags and its cache.
const index = bundle({
  ...ENGINE,
  entryPoints: ["index.ts"],
  format: "cjs",
  banner: { js: '"use strict"; const importFile = (file) => import(file);' },
});

// Temporal runs this in a sandbox, and a worker's SDK adds its own runtime.
const workflow = bundle({
  entryPoints: ["internal/workers/workflow.ts"],
  format: "cjs",
  external: ["@temporalio/workflow"],
});

const declarations = `${readFileSync("internal/api/types.ts", "utf8")}
/** Opens the root module in a folder. A mistake in the options is a diagnostic of every call. */
export declare function openStack(options: StackOptions): Promise<Stack>;
/** Opens all the stacks under a folder, as -all does. */
export declare function openStacks(options: StackOptions): Promise<Stacks>;
`;

const libraries = libraryEntries.map(async ({ file, contents }) => [
  file,
  await bundle({
    stdin: { contents, resolveDir: "." },
    format: "esm",
    // Ink can do without React's tools.
    external: ["./devtools.js"],
    alias: { "widest-line": "./internal/ui/widest-line.ts" },
    // Bundled CommonJS libraries still call require() for Node's own modules.
    banner: {
      js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
    },
  }),
]);

const files = new Map([
  ...(await Promise.all(libraries)),
  ["main.js", await main],
  ["index.js", await index],
  ["workflow.js", await workflow],
  ["index.d.ts", declarations],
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
