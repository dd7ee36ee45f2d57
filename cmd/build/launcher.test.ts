import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";

function installed() {
  const folder = mkdtempSync(join(tmpdir(), "cairn-launcher-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const name of ["cairn.js", "main.js", "package.json"])
    cpSync(resolve(import.meta.dirname, "../../dist", name), join(folder, name));
  const help = (...flags) =>
    execFileSync(process.execPath, [...flags, join(folder, "cairn.js"), "plan", "-help"], { encoding: "utf8" });
  const caches = () => readdirSync(folder).flatMap((name) => (name.endsWith(".cache") ? [join(folder, name)] : []));
  return { bundle: join(folder, "main.js"), help, caches };
}

test("compiled code that is damaged, cut short or of another source is never run", () => {
  const { bundle, help, caches } = installed();
  const text = help();
  const [cache] = caches();

  const damaged = readFileSync(cache, "latin1").replaceAll("It reads what exists", "It READS what exists");
  expect(damaged).toContain("It READS");
  writeFileSync(cache, damaged, "latin1");
  expect(help()).toBe(text);
  expect(readFileSync(cache, "latin1").includes("It READS")).toBe(false);

  truncateSync(cache, 100_000);
  expect(help()).toBe(text);

  // V8 would take the old code for a source of the same length.
  writeFileSync(bundle, readFileSync(bundle, "utf8").replaceAll("exists", "EXISTS"));
  expect(help()).toContain("It reads what EXISTS");
});

test("a run with other flags of V8 has a cache of its own", () => {
  const { help, caches } = installed();
  expect(help("--max-old-space-size=3000")).toBe(help());
  expect(caches()).toHaveLength(2);
});
