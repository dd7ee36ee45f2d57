// The package as a user gets it: packed from a copy of the sources, and installed by npm somewhere else.
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, readdirSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import lock from "../../package-lock.json" with { type: "json" };
import manifest from "../../package.json" with { type: "json" };
import { Folder } from "../../testdata/harness.js";
import { node, SILENT, tsc } from "../../testdata/library.js";

const ROOT = resolve(import.meta.dirname, "../..");

/** It needs every library that a function loads on demand. */
const CONFIGURATION = `
resource "host_file" "a" {
  path = "a.txt"
  content = join(" ", [
    yamldecode("k: yaml").k,
    csvdecode("k\\ncsv")[0].k,
    regex("[a-z]+", "1 regex"),
    textencodebase64("é", "ISO-8859-1"),
  ])
}
resource "terraform_data" "b" { input = bcrypt("a", 4) }`;

const PROGRAM = `
import { openStack, openStacks, type Change } from "cairn-iac";
const stack = await openStack({ directory: "other" });
const planned = await stack.plan();
const changes: readonly Change[] = planned.ok ? planned.plan.changes : [];
// @ts-expect-error: there is no plan unless the result is ok
const applied = await stack.apply(planned.plan);
if (changes.length !== 2 || !applied.ok) throw new Error(JSON.stringify([planned, applied]));
await stack.close();
const all = await openStacks({ directory: "other" });
if ((await all.list()).stacks?.length !== 1) throw new Error("The folder is one stack.");
await all.close();`;

const npm = (cwd: string, ...args: string[]): string =>
  execFileSync("npm", [...args, "--offline", "--no-audit", "--no-fund"], { cwd, encoding: "utf8", stdio: "pipe" });

function pack(folder: Folder): { tarball: string; files: string[] } {
  const source = folder.path("source");
  for (const name of readdirSync(ROOT).filter((each) => !/^(\..*|node_modules|dist)$/.test(each))) {
    cpSync(join(ROOT, name), join(source, name), { recursive: true });
  }
  // The set-up script must find nothing to install, since this link leads to the checkout's own folder.
  folder.write({ "source/cmd/build/setup.js": "" });
  symlinkSync(join(ROOT, "node_modules"), join(source, "node_modules"));
  const [{ filename, files }] = JSON.parse(npm(source, "pack", "--json"));
  return { tarball: join(source, filename), files: files.map(({ path }) => path) };
}

/** npm needs no registry, because what the package says that it depends on is there already. */
function install(tarball: string): Folder {
  const user = new Folder({
    "package.json": "{}",
    "main.tf": CONFIGURATION,
    "other/main.tf": CONFIGURATION,
    "use.mts": PROGRAM,
  });
  for (const [path, { dev, optional }] of Object.entries(lock.packages)) {
    if (path !== "" && !dev && !optional) cpSync(join(ROOT, path), user.path(path), { recursive: true });
  }
  npm(user.dir, "install", "--omit=optional", "--ignore-scripts", tarball);
  return user;
}

test("the tarball holds only what is built and its papers, and runs the command, the review and the library", async () => {
  const { tarball, files } = pack(new Folder());
  expect(files.filter((path) => !/^dist\/.*\.(m?js|d\.ts|json|txt)$/.test(path)).sort()).toEqual([
    "LICENSE",
    "README.md",
    "package.json",
  ]);

  const user = install(tarball);
  const notices = user.read(`node_modules/${manifest.name}/dist/THIRD-PARTY-LICENSES.txt`);
  expect(notices).toMatch(/^react \S+ \(MIT\)[^]*?Permission is hereby granted/m);
  // node-forge offers a choice, and is bundled under the BSD licence.
  expect(notices.replaceAll("(BSD-3-Clause OR GPL-2.0)", "")).not.toMatch(/^\S+ \S+ \(.*GPL/m);

  const command = user.path("node_modules/.bin/cairn");
  const cairn = (...args: string[]) => spawnSync(command, args, { cwd: user.dir, encoding: "utf8" });
  expect(cairn("plan", "-out=saved")).toMatchObject({ status: 0, stdout: expect.stringContaining("2 to add") });
  expect(cairn("apply", "saved")).toMatchObject({ status: 0 });
  expect(user.read("a.txt")).toBe("yaml csv regex 6Q==");
  expect(JSON.parse(cairn("convert", "main.tf").stdout)).toHaveProperty("resource.host_file.a");

  // Neither Node's types nor the DOM's are there.
  const flags = ["--strict", "--module", "nodenext", "--target", "es2022", "--lib", "es2022", "--types", ""];
  expect(tsc(user.dir, ...flags, "use.mts")).toEqual(SILENT);
  expect(node(user.dir, "use.mjs")).toEqual(SILENT);
  expect(user.read("other/a.txt")).toBe("yaml csv regex 6Q==");
  expect(node(user.dir, "-p", 'typeof require("cairn-iac").openStack').stdout).toBe("function\n");

  const tmux = (...words: string[]): string =>
    execFileSync("tmux", ["-u", "-f", "/dev/null", "-S", user.path("tmux"), ...words], { encoding: "utf8" });
  tmux("new-session", "-d", "-c", user.dir, "sh", "-c", '"$0" review saved; exec sleep 100', command);
  onTestFinished(() => void tmux("kill-session"));
  await vi.waitFor(() => expect(tmux("capture-pane", "-p")).toMatch(/2 create[^]*host_file\.a/), { timeout: 30_000 });
});
