// The provider `notes`, run as `node provider.js PROTOCOL CREDENTIALS`. A page is a file in its working folder, and
// what it is told goes to calls.log there. The field numbers are those of tfplugin5.9.proto and tfplugin6.9.proto.
import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync, writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import * as msgpack from "@msgpack/msgpack";
import { decode, print, serve } from "./server.js";

const protocol = Number(process.argv[2]);
const named = (in5, in6) => (protocol === 5 ? in5 : in6);

const UNKNOWN = new msgpack.ExtData(0, Uint8Array.of(0));
const [ERROR, WARNING] = [1, 2];
const [SINGLE, LIST] = [1, 2];
const [REQUIRED, OPTIONAL, COMPUTED, SENSITIVE, WRITE_ONLY] = [4, 5, 6, 7, named(10, 11)];

const dynamic = (value) => ({ 1: msgpack.encode(value) });
const valueOf = (bytes) => (decode(bytes)[1] ? msgpack.decode(decode(bytes)[1]) : null);
const identity = (id) => ({ 1: dynamic({ id }) });
const identityOf = (bytes) => valueOf(decode(bytes)[1]);
const jsonOf = (rawState) => JSON.parse(decode(rawState)[1] ?? "null");
const entries = (object) => Object.entries(object).map(([key, value]) => ({ 1: key, 2: value }));
const allowsWriteOnly = (capabilities) => decode(capabilities)[2] === 1;
const inAMoment = () => ({ 1: Math.floor((Date.now() + 20) / 1000), 2: ((Date.now() + 20) % 1000) * 1e6 });

const STRING = '"string"';
const attribute = (name, ...flags) => ({
  1: name,
  2: STRING,
  ...Object.fromEntries(flags.map((flag) => [flag, true])),
});
const schema = (version, attributes, blocks) => ({ 1: version, 2: { 2: attributes, 3: blocks } });

/** Only protocol 6 has nested attributes. */
const STYLE = named(
  { ...attribute("style", OPTIONAL), 2: '["object",{"font":"string"}]' },
  { 1: "style", [OPTIONAL]: true, 10: { 1: attribute("font", OPTIONAL), 3: SINGLE } },
);

/** In version 0, `text` was called `body`. A new `title` replaces a page. */
const PAGE = schema(
  1,
  [
    attribute("id", COMPUTED),
    attribute("title", REQUIRED),
    attribute("text", OPTIONAL),
    attribute("pin", OPTIONAL, SENSITIVE),
    attribute("token", OPTIONAL, WRITE_ONLY),
    STYLE,
  ],
  { 1: "line", 2: { 2: attribute("text", REQUIRED) }, 3: LIST, 5: 2 },
);

const SCHEMAS = {
  1: schema(0, attribute("password", OPTIONAL, SENSITIVE)),
  2: entries({ notes_page: PAGE }),
  3: entries({ notes_variable: schema(0, [attribute("name", REQUIRED), attribute("value", COMPUTED)]) }),
  5: schema(0, attribute("author", OPTIONAL)),
  // Under protocol 5 it plays an older provider, which plans no destroy and must be asked for its schema first.
  6: { 1: protocol === 6, 2: protocol === 6, 3: true },
  7: entries({ join: { 1: { 1: "separator", 2: STRING }, 2: { 1: "parts", 2: STRING, 3: true }, 3: { 1: STRING } } }),
  8: entries({ notes_ticket: schema(0, [attribute("name", REQUIRED), attribute("value", COMPUTED)]) }),
};

const page = (values) => ({
  id: null,
  title: null,
  text: null,
  pin: null,
  token: null,
  style: null,
  line: [],
  ...values,
});
const fileOf = (id) => `${id}.json`;
const log = (level, message) => console.error(JSON.stringify({ "@level": level, "@message": message }));
const record = (call, details) => appendFileSync("calls.log", `${JSON.stringify({ call, ...details })}\n`);

let askedForSchema = protocol === 6;
let password;
let stopped = false;
let renewals = 0;

/** What the apply of a page with such a text does first. A result is an error. */
const SPECIAL_TEXTS = {
  "wait for a stop": async () => {
    while (!stopped) await sleep(10);
    return "Stopped while writing";
  },
  "wait for two renewals": async () => {
    while (renewals < 2) await sleep(10);
  },
  crash: ({ pin }) => {
    writeSync(2, `noise before\npanic: cannot sign in with ${password} or ${pin}\n\ngoroutine 1 [running]:\n`);
    process.exit(2);
  },
  "fail in gRPC": () => Promise.reject(new Error("no café here")),
};

const methods = {
  [named("GetSchema", "GetProviderSchema")]() {
    askedForSchema = true;
    return SCHEMAS;
  },

  // In version 0 of the identity, `id` was called `key`.
  GetResourceIdentitySchemas: () => ({ 1: entries({ notes_page: { 1: 1, 2: { 1: "id", 2: STRING, 3: true } } }) }),

  [named("PrepareProviderConfig", "ValidateProviderConfig")]({ 1: config }) {
    if (valueOf(config).password === "fatal") SPECIAL_TEXTS.crash({});
    return {
      1: named(config, undefined),
      2: valueOf(config).password === "" ? { 1: WARNING, 2: "Empty password" } : [],
    };
  },

  [named("Configure", "ConfigureProvider")]({ 1: version, 2: config }) {
    if (!askedForSchema) throw new Error("nobody asked for the schema");
    ({ password } = valueOf(config));
    record("configure", { version: String(version), password });
    log("debug", `signing in with ${password}`);
    log("trace", "a small matter");
    print("printed by the provider\n");
    return {};
  },

  [named("ValidateResourceTypeConfig", "ValidateResourceConfig")]({ 2: config, 3: capabilities }) {
    record("validate", { title: valueOf(config).title });
    if (!allowsWriteOnly(capabilities)) return { 1: { 1: ERROR, 2: "No support for write-only arguments" } };
    const at = valueOf(config).line.findIndex(({ text }) => text === "");
    const path = { 1: [{ 1: "line" }, { 3: at }, { 1: "text" }] };
    return { 1: at < 0 ? [] : { 1: ERROR, 2: "Empty line", 3: "Write something.", 4: path } };
  },

  [named("ValidateDataSourceConfig", "ValidateDataResourceConfig")]: () => ({}),
  ValidateEphemeralResourceConfig: () => ({}),

  UpgradeResourceState({ 2: version = 0, 3: stored }) {
    const { body, ...rest } = jsonOf(stored);
    return { 1: dynamic(page(version === 0 ? { ...rest, text: body } : rest)) };
  },

  UpgradeResourceIdentity({ 1: type, 2: version = 0, 3: stored }) {
    record("upgrade identity", { type: String(type), version });
    return { 1: identity(jsonOf(stored).key) };
  },

  ReadResource({ 2: state, 3: kept, 4: meta, 6: known }) {
    const { id } = valueOf(state);
    record("read", { id, private: kept?.toString(), meta: valueOf(meta), identity: identityOf(known) });
    if (!existsSync(fileOf(id))) return { 1: dynamic(null) };
    return { 1: dynamic(page({ ...JSON.parse(readFileSync(fileOf(id))), id })), 3: kept, 5: identity(id) };
  },

  PlanResourceChange({ 2: priorState, 3: proposedState, 5: kept, 6: meta, 8: known }) {
    const [prior, proposed] = [valueOf(priorState), valueOf(proposedState)];
    log("debug", `planning with ${proposed?.pin}`);
    const call = proposed ? "plan" : "plan destroy";
    record(call, { private: kept?.toString(), meta: valueOf(meta), identity: identityOf(known) });
    return {
      1: dynamic(proposed && { ...proposed, id: prior?.id ?? UNKNOWN, token: null }),
      2: prior && proposed && prior.title !== proposed.title ? { 1: { 1: "title" } } : [],
      3: "from the plan",
      7: prior ? identity(prior.id) : undefined,
    };
  },

  async ApplyResourceChange({ 2: priorState, 3: plannedState, 4: config, 5: kept, 6: meta, 7: known }) {
    const [prior, planned] = [valueOf(priorState), valueOf(plannedState)];
    const id = prior?.id ?? planned.title;
    const told = { private: kept?.toString(), meta: valueOf(meta), identity: identityOf(known) };
    record(!planned ? "delete" : prior ? "update" : "create", { id, token: valueOf(config)?.token, ...told });
    if (!planned) {
      rmSync(fileOf(id));
      return { 1: dynamic(null) };
    }
    const error = await SPECIAL_TEXTS[planned.text]?.(planned);
    if (error) return { 1: dynamic(prior), 3: { 1: ERROR, 2: error } };
    writeFileSync(fileOf(id), JSON.stringify({ ...planned, id }));
    return { 1: dynamic({ ...planned, id }), 2: "from the apply", 5: identity(id) };
  },

  ImportResourceState: ({ 1: type, 2: id }) => ({
    1: { 1: type, 2: dynamic(page({ id: String(id) })), 3: "from the import", 4: identity(String(id)) },
  }),

  MoveResourceState({ 1: source, 2: from, 3: version, 4: stored, 5: to, 6: kept, 7: known, 8: identityVersion }) {
    const [texts, { heading }] = [[from, to, kept].map(String), jsonOf(stored)];
    record("move", { source: String(source), texts, version, identity: jsonOf(known), identityVersion });
    if (!heading) return { 2: { 1: ERROR, 2: "Only a card can become a page" } };
    return { 1: dynamic(page({ id: heading, title: heading })), 3: "from the move", 4: identity(heading) };
  },

  ReadDataSource({ 2: config, 3: meta }) {
    const { name } = valueOf(config);
    record("read data", { meta: valueOf(meta) });
    // An answer may be JSON in place of msgpack.
    return { 1: { 2: JSON.stringify({ name, value: process.env[name] ?? null }) } };
  },

  OpenEphemeralResource({ 1: type, 2: config }) {
    const { name } = valueOf(config);
    record("open", { type: String(type) });
    renewals = 0;
    return { 2: inAMoment(), 3: dynamic({ name, value: `ticket-for-${name}` }), 4: "lease 0" };
  },

  RenewEphemeralResource({ 1: type, 2: lease }) {
    record("renew", { type: String(type), lease: String(lease) });
    return { 2: ++renewals < 2 ? inAMoment() : undefined, 3: `lease ${renewals}` };
  },

  CloseEphemeralResource({ 1: type, 2: lease }) {
    record("close", { type: String(type), lease: String(lease) });
    return {};
  },

  GetFunctions: () => ({ 1: SCHEMAS[7] }),

  CallFunction({ 1: name, repeated }) {
    const [separator, ...parts] = repeated[2].map(valueOf);
    if (String(name) !== "join") return { 2: { 1: "no such function" } };
    if (separator === "") return { 2: { 1: "the separator is empty", 2: 0 } };
    return { 1: dynamic(parts.map((part) => part ?? "nothing").join(separator)) };
  },

  [named("Stop", "StopProvider")]() {
    record("stop");
    stopped = true;
    return {};
  },
};

serve(protocol, methods, JSON.parse(readFileSync(process.argv[3])));
