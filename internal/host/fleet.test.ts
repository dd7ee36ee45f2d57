// A fleet whose machines are folders, each the `root` of a provider.
import { existsSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { Folder } from "../../testdata/harness.js";
import { World } from "../../testdata/world.js";

const MACHINES = ["a", "b", "c"];

function fleet() {
  const folder = new Folder(Object.fromEntries(MACHINES.map((name) => [`${name}/.keep`, ""])));
  const provider = (alias) =>
    `provider "host" {\nalias = "${alias}"\nfor_each = toset(${JSON.stringify(MACHINES)})\nroot = "${folder.dir}/\${each.key}"\nbackup_directory = "${folder.dir}/backups"\n}\n`;
  const on = (names, alias) => `for_each = toset(${JSON.stringify([...names])})\nprovider = host.${alias}[each.key]`;
  /** The files of the `changed` machines have new content. The commands use another login to the same machines. */
  const text = ({ files, commands, word, changed = "" }) => `${provider("one")}${provider("other")}
    resource "host_file" "conf" {
      ${on(files, "one")}
      path = "/conf"
      content = strcontains("${changed}", each.key) ? "new" : "old"
      ${word === "notify" ? "lifecycle { notify = [host_exec.restart] }" : ""}
    }
    resource "host_exec" "restart" {
      ${on(commands, "other")}
      script = "touch '${folder.dir}/\${each.key}/restarted'"
      refresh_only = true
      ${word === "subscribe" ? "lifecycle { subscribe = [host_file.conf] }" : ""}
    }`;
  /** The machines whose command has run since the last call. */
  const restarted = () => {
    const names = MACHINES.filter((name) => existsSync(`${folder.dir}/${name}/restarted`));
    for (const name of names) rmSync(`${folder.dir}/${name}/restarted`);
    return names.join("");
  };
  return { world: new World(), text, restarted };
}

test.each([
  ["notify", "abc", "abc", { changed: "b" }, "b"],
  ["subscribe", "abc", "abc", { changed: "b" }, "b"],
  ["notify", "ab", "abc", { changed: "a" }, "a"],
  ["notify", "ab", "bc", { changed: "a" }, "bc"],
  ["subscribe", "ab", "bc", { changed: "a" }, "c"],
  ["notify", "abc", "abc", { files: "ab" }, "c"],
  ["notify", "abc", "abc", { files: "ab", commands: "ab" }, ""],
])("%s from files on %s to commands on %s, after %j, refreshes %j", async (word, files, commands, edit, expected) => {
  const { world, text, restarted } = fleet();
  await world.apply(text({ word, files, commands }));
  restarted();
  await world.apply(text({ word, files, commands, ...edit }));
  expect(restarted()).toBe(expected);
});

test.each([
  ["notify", { exclude: ['host_file.conf["b"]'] }, "ac", "b"],
  ["subscribe", { exclude: ['host_exec.restart["b"]'] }, "ac", "b"],
  ["notify", { target: ['host_exec.restart["b"]'] }, "b", "ac"],
])("with %s and %j, %s are refreshed now and %s later", async (word, options, now, later) => {
  const { world, text, restarted } = fleet();
  const settings = { word, files: "abc", commands: "abc" };
  await world.apply(text(settings));
  restarted();
  await world.apply(text({ ...settings, changed: "abc" }), options);
  expect(restarted()).toBe(now);
  await world.apply(text({ ...settings, changed: "abc" }));
  expect(restarted()).toBe(later);
});

test.each(["notify", "subscribe"])(
  "with %s, a targeted file leaves a refresh on its own machine only",
  async (word) => {
    const { world, text, restarted } = fleet();
    const settings = { word, files: "abc", commands: "abc" };
    await world.apply(text(settings));
    restarted();
    await world.apply(text({ ...settings, changed: "b" }), { target: ['host_file.conf["b"]'] });
    await world.apply(text({ ...settings, changed: "b" }));
    expect(restarted()).toBe("b");
  },
);

test("a machine whose facts cannot be read holds up no other, also in a saved plan", () => {
  const each = "for_each = local.machines\nprovider = host.on[each.key]";
  const folder = new Folder({
    "a/facts/site.json": '{ "name": "first" }',
    "b/facts/site.json": "{",
    "main.tf": `locals { machines = toset(["a", "b"]) }
      provider "host" {\nalias = "on"\nfor_each = local.machines\nroot = each.key\n}
      data "host_facts" "this" {\n${each}\ndirectories = ["/facts"]\n}
      locals { names = { for key, facts in data.host_facts.this : key => facts.custom.name } }
      resource "host_file" "motd" {\n${each}\npath = "/motd"\ncontent = local.names[each.key]\n}`,
  });
  expect(folder.run("plan", "-out=saved").status).toBe(1);
  expect(folder.run("apply", "saved")).toMatchObject({ status: 1, stderr: expect.stringContaining("site.json") });
  expect([folder.read("a/motd"), existsSync(`${folder.dir}/b/motd`)]).toEqual(["first", false]);
});
