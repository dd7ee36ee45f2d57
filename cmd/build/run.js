// usage: run.js PROGRAM [ARGUMENT...]   Runs cmd/demo or cmd/bench, which are not part of the package.
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

const [program] = process.argv.splice(2, 1);
const outdir = `.build/${program}`;
await build({
  entryPoints: [`cmd/${program}/main.ts`],
  outdir,
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  packages: "external",
  logLevel: "warning",
});
await import(pathToFileURL(`${outdir}/main.js`).href);
