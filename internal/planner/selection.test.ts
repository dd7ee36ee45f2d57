import { expect, test } from "vitest";
import { World } from "../../testdata/world.js";

const FILES = {
  "main.tf": `
    resource "cloud_thing" "cert" { for_each = toset(["*.org", "a.org"]) }
    resource "cloud_thing" "web_a" { count = 2 }
    resource "cloud_plain" "web_b" {}
    module "site" {
      source = "./site"
      count  = 2
    }`,
  "site/main.tf": 'resource "cloud_thing" "web_c" {}',
};
const [CERTS, WEBS] = [
  ['cloud_thing.cert["*.org"]', 'cloud_thing.cert["a.org"]'],
  ["cloud_thing.web_a[0]", "cloud_thing.web_a[1]"],
];
const SITES = ["module.site[0].cloud_thing.web_c", "module.site[1].cloud_thing.web_c"];
const ALL = ["cloud_plain.web_b", ...CERTS, ...WEBS, ...SITES];

test.each([
  ['cloud_thing.c*["*.org"]', [CERTS[0]]],
  ["cloud_thing.cert[*]", CERTS],
  ["cloud_thing.*", [...CERTS, ...WEBS]],
  ["*.web_*", ["cloud_plain.web_b", ...WEBS]],
  ["cloud_thing.*[1]", [WEBS[1]]],
  ["module.site[*].cloud_thing.*", SITES],
  ["module.*[1].*.*", [SITES[1]]],
  ["cloud_thing.db*", []],
])("%s in -target, -exclude and -replace", async (pattern, matched) => {
  const world = new World();
  expect(Object.keys(await world.actions(FILES, { target: [pattern] }))).toEqual(matched);
  expect(world.warnings.includes("Nothing matches")).toBe(matched.length === 0);
  const rest = ALL.filter((address) => !matched.includes(address));
  expect(Object.keys(await world.actions(FILES, { exclude: [pattern] }))).toEqual(rest);
  await world.apply(FILES);
  expect(Object.keys(await world.actions(FILES, { replace: [pattern] }))).toEqual(matched);
});

test("a wildcard finds modules, and what only the state has", async () => {
  const world = new World();
  await world.apply(FILES);
  expect(Object.keys(await world.actions("locals {}", { target: ["module.s*"] }))).toEqual(SITES);
});
