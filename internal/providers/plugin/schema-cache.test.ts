import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Folder } from "../../../testdata/harness.js";
import { hasRequiredArgument, SchemaCache } from "./schema-cache.ts";

const SCHEMA = { protocol: 6, schemas: Buffer.from("of the types"), identities: Buffer.from("of the identities") };

/** A job of a pipeline. All its files are new, and it has only the plugin cache of the job before. */
function job(earlier, checksum = "h1:first") {
  const folder = new Folder({ "terraform-provider-notes": "a program" });
  const [pluginCache, executable] = [folder.path("plugins"), folder.path("terraform-provider-notes")];
  if (earlier) cpSync(earlier.pluginCache, pluginCache, { recursive: true });
  const open = (given = { checksum, pluginCache }, environment = {}) =>
    new SchemaCache(folder.path("cache"), { executable, ...given }, environment);
  const shared = join(pluginCache, ".cairn-schemas");
  return { pluginCache, executable, open, entry: () => join(shared, readdirSync(shared)[0]) };
}

function firstJob(checksum) {
  const first = job(undefined, checksum);
  first.open().write(SCHEMA);
  return first;
}

test("the next job finds a schema in the plugin cache, by the checksum", () => {
  const first = firstJob();
  expect(job(first).open().read()).toEqual(SCHEMA);
  expect(job(first, "h1:second").open().read()).toBeUndefined();
});

test.each([
  ["is cut short", (path) => writeFileSync(path, readFileSync(path).subarray(0, -1))],
  ["is empty", (path) => writeFileSync(path, "")],
  ["has another byte", (path) => writeFileSync(path, readFileSync(path, "latin1").replace("types", "tapes"), "latin1")],
  ["is that of another package", (path) => cpSync(firstJob("h1:other").entry(), path)],
  ["anybody could have written", (path) => chmodSync(path, 0o666)],
])("an entry that %s is passed over, and then replaced", (_name, spoil) => {
  const next = job(firstJob());
  spoil(next.entry());
  expect(next.open().read()).toBeUndefined();
  next.open().write(SCHEMA);
  expect(job(next).open().read()).toEqual(SCHEMA);
});

test("a plugin cache that lacks a schema gets it from the user's cache", () => {
  const first = firstJob();
  rmSync(first.pluginCache, { recursive: true });
  expect(first.open().read()).toEqual(SCHEMA);
  expect(job(first).open().read()).toEqual(SCHEMA);
});

test("without a checksum, a schema is kept only for the user, and until the binary changes", () => {
  const { open, pluginCache, executable } = job();
  open({ pluginCache }).write(SCHEMA);
  expect([open({ pluginCache }).read(), existsSync(pluginCache)]).toEqual([SCHEMA, false]);
  writeFileSync(executable, "another program");
  expect(open({ pluginCache }).read()).toBeUndefined();
});

test.each([
  [{ VAULT_ADDR: "https://vault.example.com" }, true, false],
  [{ VAULT_ADDR: "" }, true, true],
  [{ HOME: "/elsewhere" }, true, true],
  [{ VAULT_ADDR: "https://vault.example.com" }, false, true],
  [{ ARM_FIVEPOINTZERO_BETA: "true" }, false, false],
  [{ ARM_FIVEPOINTZERO_BETA: "false" }, false, true],
])("after %j is set, a schema that follows the environment (%s) is found: %s", (more, follows, isFound) => {
  const { open } = job();
  const within = (environment) => open(undefined, environment);
  within({ HOME: "/home" }).write(SCHEMA, follows);
  expect(within({ HOME: "/home", ...more }).read()).toEqual(isFound ? SCHEMA : undefined);
});

test.each([true, false])("an argument of an inner block is seen to be required: %s", (required) => {
  const block = { attributes: new Map([["role", { required }]]), blocks: new Map() };
  expect(hasRequiredArgument({ attributes: new Map(), blocks: new Map([["login", { block }]]) })).toBe(required);
});
