// Runs that do a part of the work, on generated configurations: -target, -exclude and -refresh-only.
import { expect, test } from "vitest";
import { Folder, PLUGIN_DIR } from "../../testdata/harness.js";
import { changesIn } from "../../testdata/life/compare.js";
import { histories, selections } from "../../testdata/life/generate.js";

const FIRST_SEED = Number(process.env.CAIRN_TEST_SEED ?? 1);
const SEEDS = Array.from({ length: Number(process.env.CAIRN_TEST_RUNS ?? 1) }, (_, at) => FIRST_SEED + at);
const [HISTORIES, STEPS] = [8, 3];

const idsIn = (value) => JSON.stringify(value).match(/[0-9a-f]{8}-[0-9a-f-]{27}/g) ?? [];
const isNamed = (name, addresses) =>
  addresses.some((address) => new RegExp(`^${address.replace(/\W/g, "\\$&")}[[. ]`).test(name));
const stateOf = (folder) => JSON.parse(folder.read("terraform.tfstate"));

/** OpenTofu's changes are missing where it refuses the plan. */
function planBoth(folder, flags) {
  const planned = folder.runTofu("plan", "-no-color", "-out=tofu.plan", ...flags);
  folder.cairn("plan", "-out=cairn.plan", ...flags);
  const ours = changesIn(folder.cairn("show", "-json", "cairn.plan").stdout);
  if (planned.status !== 0) expect(planned.stderr).toMatch(/Cycle|no change found/);
  return { ours, theirs: planned.status === 0 && changesIn(folder.tofu("show", "-json", "tofu.plan").stdout) };
}

/** Applies cairn's plan, gives the state that it leaves, and takes it back. */
function tryOut(folder) {
  const before = folder.read("terraform.tfstate");
  folder.cairn("apply", "cairn.plan");
  const after = stateOf(folder);
  folder.write({ "terraform.tfstate": before });
  return after;
}

/** By name, and without the order of a replacement's halves, which the whole life cycles compare. */
function actionsIn(changes) {
  const resources = Object.entries(changes).filter(([name]) => name !== "outputs");
  return Object.fromEntries(resources.map(([name, { actions }]) => [name, String(actions.toSorted())]));
}

function checkSelection(folder, flag, addresses, mode) {
  const flags = [...mode, ...addresses.map((address) => `-${flag}=${address}`)];
  const { ours, theirs } = planBoth(folder, flags);
  if (theirs) {
    const expected = Object.entries(actionsIn(theirs)).filter(
      ([name, actions]) => flag !== "target" || mode.length > 0 || actions !== "delete" || isNamed(name, addresses),
    );
    const [own, other] = [actionsIn(ours), Object.fromEntries(expected)];
    // OpenTofu takes whole blocks along, so it plans more siblings with a target, and fewer with an exclusion.
    const [fewer, more] = flag === "target" ? [own, other] : [other, own];
    const isSibling = (name) =>
      (mode.length === 0 || flag === "target") && name.includes("[") && !(name in fewer) && !isNamed(name, addresses);
    const common = Object.entries(more).filter(([name]) => !isSibling(name));
    expect(fewer, flags.join(" ")).toEqual(Object.fromEntries(common));
  }
  const { resources, outputs } = tryOut(folder);
  const alive = resources.flatMap(({ instances }) => instances.map(({ attributes }) => attributes.id));
  for (const [name, { value }] of Object.entries(outputs))
    expect(
      idsIn(value).filter((id) => !alive.includes(id)),
      `${flags.join(" ")}: output ${name}`,
    ).toEqual([]);
}

function checkRefresh(folder) {
  const { ours, theirs } = planBoth(folder, ["-refresh-only"]);
  for (const [name, change] of Object.entries(theirs.outputs)) {
    // OpenTofu drops the objects of a module instance that is no longer declared.
    const dropped = idsIn(change.before).some((id) => !idsIn(change.after ?? null).includes(id));
    if (!dropped) expect(ours.outputs[name], name).toEqual(change);
  }
  const [before, after] = [stateOf(folder).outputs, tryOut(folder).outputs];
  for (const name of Object.keys(after).filter((each) => each in before && !each.endsWith("_all")))
    expect(idsIn(after[name].value), name).toEqual(idsIn(before[name].value));
}

test.each(SEEDS)("a partial run does what OpenTofu's does and leaves true outputs, with seed %i", (seed) => {
  const folder = new Folder();
  for (const [step, files] of histories(seed, HISTORIES, STEPS, { moves: false }).entries()) {
    folder.write(files);
    folder.tofu("init", `-plugin-dir=${PLUGIN_DIR}`);
    const addresses = selections(seed + step, files, folder.stateList());
    if (step > 0) {
      checkRefresh(folder);
      for (const flag of ["target", "exclude"]) checkSelection(folder, flag, addresses, []);
    }
    folder.apply();
    checkSelection(folder, step % 2 === 0 ? "target" : "exclude", addresses, ["-destroy"]);
  }
});

test("a target brings fewer siblings than in OpenTofu, and an exclusion takes fewer", () => {
  const block = (name, input) => `resource "terraform_data" "${name}" {\ncount = 2\ninput = ${input}\n}\n`;
  const folder = new Folder(block("a", "1") + block("b", "terraform_data.a[count.index].id"));
  const plannedWith = (flag) =>
    Object.values(planBoth(folder, [flag])).map((changes) =>
      Object.keys(actionsIn(changes)).join("").trim().replaceAll("terraform_data.", ""),
    );
  expect(plannedWith("-target=terraform_data.b[1]")).toEqual(["a[1] b[1]", "a[0] a[1] b[1]"]);
  expect(plannedWith("-exclude=terraform_data.a[1]")).toEqual(["a[0] b[0]", "a[0]"]);
});
