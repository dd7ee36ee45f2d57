// The command against a real plugin process: the provider in testdata/plugin.
import { once } from "node:events";
import { appendFileSync, readdirSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { EXECUTABLE, Notes, page, STORIES } from "../../../testdata/plugin/stories.js";
import { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { openStack } from "../../stack/stack.ts";
import { selfSigned } from "./process/certificate.ts";

const SIGNED_IN = 'provider "notes" { password = "hunter2" }\n';
const PIN = 'pin = "swordfish"';

describe.each([5, 6])("over protocol %i", (protocol) => {
  test.each(Object.entries(STORIES))("%s", (_name, story) => story({ protocol }));

  test("the first signal asks the provider to stop, and nothing more is begun", async () => {
    const later = 'resource "notes_page" "later" { title = "after ${notes_page.a.id}" }';
    const notes = new Notes(page('text = "wait for a stop"') + later, { protocol });
    const child = notes.start("apply", "-auto-approve");
    onTestFinished(() => void child.kill("SIGKILL"));
    const [ended, errors] = [once(child, "close"), child.stderr.toArray()];
    child.stdout.resume();
    await expect.poll(() => notes.calls("create"), { timeout: 50_000 }).toHaveLength(1);
    // To the whole group, as a terminal sends it. The plugin must not get it.
    process.kill(-Number(child.pid), "SIGINT");
    expect(await ended).toEqual([1, null]);
    expect((await errors).join("")).toContain("Stopped while writing");
    expect(notes.calls("create", "stop")).toMatchObject([{ call: "create" }, { call: "stop" }]);
  });
});

test("an identity is upgraded, sent with each call, stored and shown", () => {
  const notes = new Notes(page('text = "new"'));
  const attributes = { id: "first", title: "first" };
  notes.store("notes_page", { schema_version: 1, attributes, identity_schema_version: 0, identity: { key: "first" } });
  notes.write({ "first.json": JSON.stringify(attributes) });
  notes.up();
  expect(notes.calls("upgrade identity")[0]).toMatchObject({ type: "notes_page", version: 0 });
  const identity = { id: "first" };
  for (const call of ["read", "plan", "update"]) expect(notes.calls(call)[0]).toMatchObject({ identity });
  expect(notes.stored()).toMatchObject({ identity_schema_version: 1, identity });
  const [shown] = JSON.parse(notes.cairn("show", "-json").stdout).values.root_module.resources;
  expect(shown).toMatchObject({ identity_schema_version: 1, identity });
  const [schema] = Object.values(JSON.parse(notes.cairn("providers", "schema", "-json").stdout).provider_schemas);
  expect(schema.resource_identity_schemas).toEqual({
    notes_page: { version: 1, attributes: { id: { type: "string", required_for_import: true } } },
  });
});

// OpenTofu 1.11 sends no identity, and only the last part of the address that the protocol asks for.
test("a move across types names the provider in full, and takes the identity along", () => {
  const notes = new Notes(`${page()}moved {\nfrom = notes_card.a\nto = notes_page.a\n}`);
  const identity = { card: "7" };
  notes.store("notes_card", {
    schema_version: 0,
    attributes: { heading: "first" },
    identity_schema_version: 2,
    identity,
  });
  notes.cairn("plan");
  expect(notes.calls("move", "read")).toMatchObject([
    { source: "example.com/test/notes", identity, identityVersion: 2 },
    { identity: { id: "first" } },
  ]);
});

test("a crash shows the panic without the secret, and the next run names what was under way", () => {
  const notes = new Notes(SIGNED_IN + page('text = "crash"', PIN));
  const text = notes.refusal("apply", "-auto-approve");
  expect(text).toMatch(
    /Provider crashed.*test\/notes 1.0.0 exited with code 2.*panic: cannot sign in with .*goroutine 1/,
  );
  expect(text).not.toMatch(/hunter2|swordfish|noise before/);
  expect(notes.cairn("plan").text).toContain("during the create of notes_page.a");
});

test.each(["", "count = 1"])("a crash before the plan has begun shows the panic once, with %j", (repetition) => {
  const notes = new Notes(`provider "notes" { password = "fatal" }\n${page(repetition)}`);
  expect(notes.refusal("plan").match(/panic: cannot sign in/g)).toHaveLength(1);
});

test("equal aliases share a process and equal instances a validation, and each data source is read", () => {
  const notes = new Notes(`${SIGNED_IN}
    provider "notes" {\nalias = "same"\npassword = "hunter2"\n}
    provider "notes" {\nalias = "other"\npassword = "other"\n}
    resource "notes_page" "a" { title = "equal" }
    resource "notes_page" "b" {\nprovider = notes.same\ntitle = "equal"\n}
    resource "notes_page" "c" {\nprovider = notes.same\ntitle = "different"\n}
    data "notes_variable" "v" {\nprovider = notes.other\ncount = 2\nname = "HOME"\n}`);
  expect(notes.cairn("plan").stdout).toContain("3 to add");
  const told = (call, key) => notes.calls(call).map((each) => each[key]);
  expect(new Set(told("configure", "password"))).toEqual(new Set(["hunter2", "other"]));
  expect(["configure", "validate", "plan", "read data"].map((call) => told(call).length)).toEqual([2, 2, 3, 2]);
});

test("an equal alias that waits for a resource is configured after it, by itself", () => {
  const notes = new Notes(`provider "notes" { password = "first" }
    provider "notes" {\nalias = "later"\npassword = notes_page.a.title\n}
    resource "notes_page" "b" {\nprovider = notes.later\ntitle = "second"\n}\n${page()}`);
  notes.up();
  const calls = notes.calls("configure", "create").map(({ call }) => call);
  expect(calls.slice(-4)).toEqual(["configure", "create", "configure", "create"]);
});

test("a provider whose schema is in the plugin cache is still verified before it is started", () => {
  const notes = new Notes(page(), { before: "echo started >> starts" });
  notes.env.TF_PLUGIN_CACHE_DIR = notes.path("shared");
  expect(notes.has("starts")).toBe(false);
  notes.cairn("validate");
  expect(readdirSync(notes.path("shared/.cairn-schemas"))).toHaveLength(1);
  appendFileSync(notes.path(EXECUTABLE), "# changed");
  expect(notes.refusal("validate")).toContain("Provider checksum mismatch");
  expect(notes.lines("starts")).toHaveLength(1);
});

test("a call that fails in gRPC is named, with the reason", () => {
  const text = new Notes(page('text = "fail in gRPC"')).refusal("apply", "-auto-approve");
  expect(text).toContain("failed in ApplyResourceChange: no café here");
});

test("a plugin may listen on a loopback port", () => {
  expect(new Notes(page(), { before: "unset PLUGIN_UNIX_SOCKET_DIR" }).up().stdout).toContain("1 added");
});

test("a plugin's socket is under TMPDIR, and goes with it", () => {
  const notes = new Notes(page(), { before: 'echo "$PLUGIN_UNIX_SOCKET_DIR" > socket-folder' });
  notes.write({ "t/other": "" });
  notes.env.TMPDIR = "t";
  notes.cairn("validate");
  // A socket's path is limited in length, so a long TMPDIR is passed over.
  const parent = notes.path("t").length <= 55 ? notes.path("t") : "/tmp";
  expect(notes.read("socket-folder")).toContain(`${parent}/cairn-plugin-`);
  expect(readdirSync(notes.path("t"))).toEqual(["other"]);
});

test("the provider's log is shown from the level asked for, or written to a file, without secrets", () => {
  const notes = new Notes(SIGNED_IN + page(PIN));
  expect(notes.cairn("plan").stderr).toBe("");
  notes.env.TF_LOG = "debug";
  const shown = notes.cairn("plan").stderr;
  notes.env.TF_LOG_PATH = "provider.log";
  expect(notes.cairn("plan").stderr).toBe("");
  for (const log of [shown, notes.read("provider.log")]) {
    expect(log).toMatch(/provider.notes: .*signing in with/);
    expect(log).toContain("provider.notes: printed by the provider");
    expect(log).not.toMatch(/hunter2|swordfish|a small matter/);
  }
});

test("in a stack that a program opened, a plugin has the stack's folder, environment and log", async () => {
  const notes = new Notes(`data "notes_variable" "v" {\nfor_each = toset(["GIVEN", "WITHHELD"])\nname = each.key\n}
    output "seen" { value = join(",", [for each in data.notes_variable.v : coalesce(each.value, "unset")]) }`);
  vi.stubEnv("WITHHELD", "of the program");
  onTestFinished(() => void vi.unstubAllEnvs());
  const environment = { GIVEN: "of the stack", HOME: notes.dir, TF_DATA_DIR: ".data-cairn", TF_LOG: "debug" };
  const [entries, call] = [[], { diagnostics: new Diagnostics() }];
  const stack = openStack({ directory: notes.dir, environment, log: (entry) => entries.push(entry) });
  await stack.apply(await stack.plan({}, call), call);
  expect(call.diagnostics.all).toEqual([]);
  expect(notes.state().outputs.seen.value).toBe("of the stack,unset");
  expect(notes.calls("read data")).toHaveLength(2);
  expect(entries.join("")).toContain("signing in");
});

const saying = (line) => ({ before: `echo '${line}'; exec sleep 60` });

test.each([
  ["exits at once", { before: "echo 'no licence' >&2; exit 3" }, /exited with code 3 before its handshake.*no licence/],
  ["prints something else", saying("Usage: notes"), /is not a provider plugin.*Usage: notes/],
  ["speaks an older protocol", saying("1|4|unix|socket|netrpc"), /speaks plugin protocol 4/],
  ["names no address", saying("1|6|unix||grpc|"), /neither on a Unix socket nor on a loopback port/],
  ["offers no certificate", saying("1|6|unix|socket|grpc|"), /no valid TLS certificate/],
  [
    "has another certificate than it announced",
    { credentials: { ...selfSigned(), announced: selfSigned().cert } },
    /refused the connection.*certificate/,
  ],
  ["trusts another client", { before: `PLUGIN_CLIENT_CERT='${selfSigned().cert}'` }, /refused the connection/],
])("a plugin that %s is refused", (_name, options, message) => {
  const text = new Notes(page(), options).refusal("plan");
  expect(text).toContain("Cannot start the provider example.com/test/notes");
  expect(text).toMatch(message);
});
