// Libraries that few runs need. Each group is bundled into an ES module of its own (Ink awaits its layout engine as it
// loads), which is loaded when `behind` is imported: the modules that lead to it, or the package itself.
//
// CPU time to load each, from node_modules and as a group: Ink 600 and 120 ms, the AWS SDK 270 and 120 ms, pg 60 and
// 40 ms. The readers of archives are here since every start pays for the main bundle, about 1.5 ms for each 100 kB.
import { resolve } from "node:path";

const GROUPS = [
  { name: "ink", behind: "internal/ui/index.ts", packages: ["immer", "ink", "react", "react/jsx-runtime"] },
  { name: "pg", behind: "internal/state/backends/pg.ts", packages: ["pg"] },
  {
    name: "aws",
    behind: [
      "internal/state/backends/s3.ts",
      "internal/encryption/keys/aws-kms.ts",
      "internal/install/modules/s3.ts",
      "internal/workers/place-s3.ts",
    ],
    packages: [
      ...["client-s3", "client-dynamodb", "client-kms", "client-sts", "credential-providers"].map(
        (name) => `@aws-sdk/${name}`,
      ),
      "@smithy/core/config",
    ],
  },
  { name: "google", behind: "google-auth-library", packages: ["google-auth-library"] },
  { name: "azure", behind: "@azure/identity", packages: ["@azure/identity"] },
  ...["yauzl", "tar-stream", "node-forge"].map((name) => ({ name, behind: name, packages: [name] })),
];

const WAYS_IN = GROUPS.flatMap(({ name, behind }) => [behind].flat().map((each) => ({ name, behind: each })));

const quote = JSON.stringify;

/** The file of each group, and the source of its entry point. */
export const libraryEntries = GROUPS.map(({ name, packages }) => ({
  file: `${name}.mjs`,
  contents: packages.map((name) => `export * as ${quote(name)} from ${quote(name)};`).join("\n"),
}));

/** An esbuild plugin that takes the groups out of a bundle. The bundle must be given a function `importFile`. */
export const withoutLargeLibraries = {
  name: "large-libraries",
  setup(build) {
    const generated = (path, contents) => ({ path, namespace: "generated", pluginData: contents });
    build.onResolve({ filter: /./ }, ({ path, kind, resolveDir, namespace }) => {
      if (path === "loaded:") return generated("loaded", "exports.loaded = {};");
      const group = WAYS_IN.find(({ behind }) => behind === path || resolve(behind) === resolve(resolveDir, path));
      if (group && kind === "dynamic-import" && namespace !== "generated") {
        const module = group.behind === path ? `loaded[${quote(path)}]` : `import("./${group.behind}")`;
        // import() waits for a module that exports `then`, and gives what that resolves to.
        return generated(
          `with-${group.behind}`,
          `import { loaded } from "loaded:";
          export const then = (done, failed) => importFile("./${group.name}.mjs")
            .then((packages) => (Object.assign(loaded, packages), ${module}))
            .then(done, failed);`,
        );
      }
      if (!GROUPS.some(({ packages }) => packages.includes(path))) return undefined;
      return generated(path, `module.exports = require("loaded:").loaded[${quote(path)}];`);
    });
    build.onLoad({ filter: /./, namespace: "generated" }, ({ pluginData }) => ({
      contents: pluginData,
      resolveDir: ".",
    }));
  },
};
