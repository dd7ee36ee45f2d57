import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { dependencies, inlinedDependencies } from "../../package.json" with { type: "json" };

const ROOT = resolve(import.meta.dirname, "../..");
const read = (path) => readFileSync(join(ROOT, path), "utf8");

test("package.json names exactly the packages that the command and the library import", () => {
  const imported = ["cmd/cairn", "internal"]
    .flatMap((top) => readdirSync(join(ROOT, top), { recursive: true }).map((path) => join(top, path)))
    .filter((path) => /\.tsx?$/.test(path) && !path.includes(".test."))
    .flatMap((path) => [...read(path).matchAll(/(?:^(?:import .*|\}) from |import\()"((?:@[\w-]+\/)?[\w-]+)["/]/gm)])
    .map(([, name]) => name)
    // These are optional peers, and what those bring along.
    .filter((name) => !name.startsWith("@temporalio/"));
  expect(new Set(imported)).toEqual(new Set(Object.keys({ ...dependencies, ...inlinedDependencies })));
});

test("each inlined dependency is in the bundle, at the version named", () => {
  const bundled = Array.from(
    read("dist/THIRD-PARTY-LICENSES.txt").matchAll(/^(\S+) (\d\S+) \(/gm),
    ([, ...each]) => each,
  );
  const pinned = Object.entries(inlinedDependencies);
  expect(pinned.length).toBeGreaterThan(0);
  expect(bundled).toEqual(expect.arrayContaining(pinned));
});
