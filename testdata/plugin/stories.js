// What an engine must do with the provider `notes`. cairn and OpenTofu go through the same stories.
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { quote } from "shlex";
import { expect } from "vitest";
import { THIS_PLATFORM } from "../../internal/install/providers/builds.ts";
import { selfSigned } from "../../internal/providers/plugin/process/certificate.ts";
import { Folder } from "../harness.js";

const SOURCE = "example.com/test/notes";
export const EXECUTABLE = `plugins/${SOURCE}/1.0.0/${THIS_PLATFORM}/terraform-provider-notes`;
const TERRAFORM = `terraform {
  required_providers { notes = { source = "${SOURCE}" } }
  provider_meta "notes" { author = "tests" }
}`;

export const page = (...lines) => `resource "notes_page" "a" {\ntitle = "first"\n${lines.join("\n")}\n}\n`;

/** A folder in which `init` has installed the provider. `before` is shell code that runs ahead of it. */
export class Notes extends Folder {
  constructor(text, { engine = "cairn", protocol = 6, before = "", credentials = selfSigned() } = {}) {
    super({ "main.tf": text, "terraform.tf": TERRAFORM, "credentials.json": JSON.stringify(credentials) });
    const words = [process.execPath, join(import.meta.dirname, "provider.js"), `${protocol}`, "credentials.json"];
    this.write({ [EXECUTABLE]: `#!/bin/sh\n${before}\nexec ${words.map(quote).join(" ")}\n` });
    chmodSync(this.path(EXECUTABLE), 0o755);
    this[engine]("init", "-plugin-dir=plugins");
    const run = engine === "cairn" ? this.run : this.runTofu;
    this.up = (...flags) => this[engine]("apply", "-auto-approve", "-no-color", ...flags);
    this.refusal = (...args) => {
      const { status, text } = run(...args, "-no-color");
      expect(status, text).toBe(1);
      return text.replace(/\s+/g, " ");
    };
  }

  /** What the provider recorded of the calls with these names. */
  calls = (...names) =>
    this.lines("calls.log")
      .map((line) => JSON.parse(line))
      .filter(({ call }) => names.includes(call));

  state = () => JSON.parse(this.read("terraform.tfstate"));
  stored = () => this.state().resources.find(({ type }) => type === "notes_page").instances[0];

  /** Writes a state that holds one object, `TYPE.a`. */
  store(type, instance) {
    const resource = { mode: "managed", type, name: "a", provider: `provider["${SOURCE}"]`, instances: [instance] };
    const state = { version: 4, terraform_version: "1.11.0", serial: 1, lineage: "l", resources: [resource] };
    this.write({ "terraform.tfstate": JSON.stringify(state) });
  }
}

const meta = { author: "tests" };

export const STORIES = {
  "a page is created, updated, replaced and destroyed"(options) {
    const rest = `provider "notes" { password = "hunter2" }
      data "notes_variable" "colour" { name = "COLOUR" }`;
    const first = page("text = data.notes_variable.colour.value", 'style = { font = "serif" }', 'line { text = "é" }');
    const notes = new Notes(first + rest, options);
    notes.env.COLOUR = "red";
    notes.up();
    const attributes = { id: "first", title: "first", text: "red", style: { font: "serif" }, line: [{ text: "é" }] };
    expect(JSON.parse(notes.read("first.json"))).toMatchObject(attributes);
    expect(notes.stored()).toMatchObject({ schema_version: 1, attributes, private: btoa("from the apply") });
    expect(notes.calls("configure")[0]).toMatchObject({ version: expect.stringMatching(/^1\./), password: "hunter2" });
    expect(notes.calls("read data")[0]).toMatchObject({ meta });

    notes.write({ "first.json": JSON.stringify({ ...attributes, text: "changed outside" }), "calls.log": "" });
    expect(notes.up().stdout).toMatch(/"changed outside" -> "red"/);
    expect(notes.calls("read", "plan").slice(0, 2)).toMatchObject([
      { call: "read", private: "from the apply", meta },
      { call: "plan", private: "from the apply", meta },
    ]);
    expect(notes.calls("update")).toMatchObject([{ private: "from the plan", meta }]);

    notes.write({ "main.tf": first.replace("first", "second") + rest, "calls.log": "" });
    expect(notes.up().stdout).toMatch(/"first" -> "second" # forces replacement/);
    expect(notes.calls("create", "delete").map(({ call, id }) => `${call} ${id}`)).toEqual([
      "delete first",
      "create second",
    ]);

    notes.write({ "calls.log": "" });
    notes.up("-destroy");
    expect([notes.has("second.json"), notes.state().resources]).toEqual([false, []]);
    expect(notes.calls("plan destroy").length > 0).toBe(options.protocol === 6);
  },

  "a state of an older schema is upgraded"(options) {
    const notes = new Notes(page('text = "old"'), options);
    notes.store("notes_page", { schema_version: 0, attributes: { id: "first", title: "first", body: "old" } });
    notes.up("-refresh=false");
    expect(notes.stored()).toMatchObject({ schema_version: 1, attributes: { text: "old" } });
    expect(notes.calls("create", "update", "delete")).toEqual([]);
  },

  "a page is imported"(options) {
    const notes = new Notes(`${page('text = "found"')}import {\nto = notes_page.a\nid = "outside"\n}`, options);
    notes.write({ "outside.json": JSON.stringify({ title: "first", text: "found" }) });
    expect(notes.up().stdout).toContain("1 imported, 0 added, 0 changed, 0 destroyed");
    expect(notes.calls("read")[0]).toMatchObject({ id: "outside", private: "from the import" });
    expect(notes.stored().attributes).toMatchObject({ id: "outside", text: "found" });
  },

  "an object moves to another type, unless the provider refuses"(options) {
    const notes = new Notes(`${page()}moved {\nfrom = notes_card.a\nto = notes_page.a\n}`, options);
    notes.store("notes_card", { schema_version: 3, attributes: {} });
    expect(notes.refusal("plan")).toContain("Only a card can become a page");

    notes.store("notes_card", { schema_version: 3, attributes: { heading: "first" }, private: btoa("of the card") });
    notes.write({ "first.json": JSON.stringify({ title: "first" }), "calls.log": "" });
    expect(notes.up().stdout).toContain("notes_card.a has moved to notes_page.a");
    expect(notes.calls("move", "read", "create", "update", "delete")).toMatchObject([
      { call: "move", texts: ["notes_card", "notes_page", "of the card"], version: 3 },
      { call: "read", id: "first", private: "from the move" },
    ]);
    expect(notes.state().resources).toMatchObject([{ type: "notes_page", instances: [{ schema_version: 1 }] }]);
  },

  "a function takes converted, null, sensitive and late arguments, and can refuse one"(options) {
    const notes = new Notes(
      `${page()}
      output "plain" { value = provider::notes::join("-", "a", 1, null) }
      output "late" { value = provider::notes::join("-", "id", notes_page.a.id) }
      output "marked" { value = issensitive(provider::notes::join("-", sensitive("a"))) }`,
      options,
    );
    expect(notes.up().stdout).toMatch(/late += \(known after apply\)/);
    expect(notes.state().outputs).toMatchObject({
      plain: { value: "a-1-nothing" },
      late: { value: "id-first" },
      marked: { value: true },
    });
    notes.write('output "o" { value = provider::notes::join("", "a") }');
    expect(notes.refusal("plan")).toMatch(/on main.tf line 1.*"separator".*the separator is empty/);
  },

  "an ephemeral resource is renewed while it is in use, and then closed"(options) {
    const ticket = 'ephemeral "notes_ticket" "t" { name = "me" }';
    const notes = new Notes(
      page('text = "wait for two renewals"', "token = ephemeral.notes_ticket.t.value") + ticket,
      options,
    );
    notes.up();
    const calls = notes.calls("open", "renew", "close");
    const type = "notes_ticket";
    expect(calls.slice(-4)).toEqual([
      { call: "open", type },
      { call: "renew", type, lease: "lease 0" },
      { call: "renew", type, lease: "lease 1" },
      { call: "close", type, lease: "lease 2" },
    ]);
    expect(notes.calls("close")).toHaveLength(notes.calls("open").length);
    expect(notes.calls("create")).toMatchObject([{ token: "ticket-for-me" }]);
    expect(notes.read("terraform.tfstate")).not.toContain("ticket-for-me");
  },

  "the provider's errors and warnings are shown, an error at the argument that it names"(options) {
    const lines = page('line { text = "full" }', 'line { text = "" }');
    const text = new Notes(`${lines}provider "notes" { password = "" }`, options).refusal("validate");
    expect(text).toMatch(/Error: Empty line .*on main.tf line 4.*Write something\./);
    expect(text).toContain("Warning: Empty password");
  },
};
