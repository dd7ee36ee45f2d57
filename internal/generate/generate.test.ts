import fc from "fast-check";
import { expect, test } from "vitest";
import { textOf } from "../../testdata/config.js";
import { Folder } from "../../testdata/harness.js";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { impliedType } from "../schema/implied-type.ts";
import { blockSchema } from "../schema/schema.ts";
import { openStack } from "../stack/stack.ts";
import { valueFromJson, valueToJson } from "../values/encodings/json.ts";
import { listOf, mapOf, NUMBER, objectOf, STRING } from "../values/type.ts";

const optional = (type, more) => ({ type, optional: true, ...more });
const LIMIT = new Map([
  ["most", optional(NUMBER)],
  ["used", { type: NUMBER, computed: true }],
]);
const BLOCK = blockSchema(
  {
    id: optional(STRING, { computed: true }),
    name: optional(STRING, { computed: true }),
    name_prefix: optional(STRING, { computed: true }),
    region: optional(STRING, { computed: true }),
    retries: optional(NUMBER, { computed: true }),
    box: optional(STRING),
    text: optional(STRING),
    user_data: optional(STRING),
    uses: optional(listOf(STRING)),
    tags: optional(mapOf(STRING)),
    token: optional(STRING, { sensitive: true }),
    password: optional(STRING, { sensitive: true }),
    limits: optional(
      mapOf(
        objectOf([
          ["most", NUMBER],
          ["used", NUMBER],
        ]),
      ),
      { nested: { nesting: "map", attributes: LIMIT } },
    ),
  },
  { rule: { nesting: "list", block: blockSchema({ port: { type: NUMBER, required: true }, note: optional(STRING) }) } },
);

/**
 * A provider of boxes. A name and its prefix conflict, a box whose text is "locked" needs its password, `retries` is 3 unless
 * set, and `region` comes from the provider's own settings.
 */
function depot(boxes) {
  const value = (json) => valueFromJson(json, impliedType(BLOCK));
  const refusal = (summary) => ({ messages: summary ? [{ severity: "error", summary, detail: "" }] : [] });
  const calls = { plan: 0 };
  const create = () => ({
    validateConfig: async () => refusal(),
    configure: async () => refusal(),
    close: async () => {},
    async validateResource(_mode, _type, config) {
      const isSet = (name) => config.entries.get(name).kind !== "null";
      if (isSet("name") && isSet("name_prefix")) return refusal("name conflicts with name_prefix");
      return refusal(config.entries.get("text").value === "locked" && !isSet("password") && "password is needed");
    },
    import: async (_type, { id }) => ({ messages: [], result: { value: value({ id }) } }),
    read: async (_type, object) => {
      const { id } = valueToJson(object.value);
      return {
        messages: [],
        result: { value: value(boxes[id] ? { id, retries: 3, region: "north", rule: [], ...boxes[id] } : null) },
      };
    },
    async plan({ proposed, config }) {
      calls.plan++;
      const [planned, given] = [valueToJson(proposed), valueToJson(config)];
      const filled = Object.assign(planned, { retries: given.retries ?? 3, region: given.region ?? "north" });
      return { messages: [], planned: { value: value(filled) }, replacePaths: [] };
    },
  });
  const schema = {
    config: blockSchema({}),
    resource: () => ({ version: 0, block: BLOCK }),
    typeNames: () => ["depot_box"],
  };
  return { schema, create, calls };
}

/** Imports the boxes as `depot_box.b0` and so on. The `others` exist too. */
async function generated(boxes, more = "", others = {}) {
  const imports = Object.keys(boxes).map((id, at) => `import {\n to = depot_box.b${at}\n id = "${id}"\n}\n`);
  const folder = new Folder(imports.join("") + more);
  const [provider, diagnostics] = [depot({ ...boxes, ...others }), new Diagnostics()];
  const providers = new Map([["registry.opentofu.org/hashicorp/depot", provider]]);
  const stack = openStack({ directory: folder.dir, environment: { HOME: folder.dir }, providers });
  const plan = await stack.plan({ generateConfigOut: "new.tf" }, { diagnostics });
  const text = folder.has("new.tf") ? folder.read("new.tf") : undefined;
  return { text, said: textOf(diagnostics.all), actions: plan?.changes.map(({ action }) => action), ...provider.calls };
}

test("a block says what describes its object, and nothing that conflicts, is a default or is derived", async () => {
  const box = {
    name: "a-1",
    name_prefix: "a-",
    retries: 0,
    text: '{"for":["x"]}',
    limits: { "a b": { most: 1 } },
    rule: [{ port: 0 }],
  };
  expect(await generated({ one: box, two: {} })).toMatchObject({
    actions: ["no-op", "no-op"],
    said: "",
    text: `resource "depot_box" "b0" {
  name    = "a-1"
  retries = 0
  limits = {
    "a b" = {
      most = 1
    }
  }
  text = jsonencode({
    "for" = ["x"]
  })

  rule {
    port = 0
  }
}

resource "depot_box" "b1" {}
`,
  });
});

test("any text stays that text", async () => {
  const piece = fc.constantFrom(
    "$",
    "%",
    "{",
    "}",
    "${",
    "%{",
    '"',
    "\\",
    "\n",
    "\n",
    "\r",
    " ",
    "\t",
    "EOT",
    "a",
    "é",
    "\u202e",
    "[1]",
    "for",
  );
  const texts = fc
    .sample(fc.array(piece, { minLength: 1, maxLength: 7 }), { seed: 1, numRuns: 50 })
    .map((each) => each.join(""));
  const all = [...texts, ...texts.map((text) => `a\n${text}\n`), '{ "spaced": 1 }', '{"a":"${b}"}'];
  const boxes = Object.fromEntries(all.map((text, at) => [`box${at}`, { text, tags: { [text]: text } }]));
  const { actions, said, text } = await generated(boxes);
  expect([new Set(actions), said]).toEqual([new Set(["no-op"]), ""]);
  expect(text).toContain("<<EOT");
});

test("the calls are bounded by the schema, and not by the object", async () => {
  const rules = (length) => Array.from({ length }, (_, port) => ({ port, note: `rule ${port}` }));
  expect((await generated({ a: { rule: rules(200) } })).plan).toBe((await generated({ a: { rule: rules(2) } })).plan);
});

test("no secret is written, and the user is told what to do", async () => {
  const boxes = {
    a: { token: "hunter2" },
    b: { text: "locked", password: "hunter3" },
    c: { tags: { key: "x hunter4-hunter4" } },
  };
  const { text, said, actions } = await generated(
    boxes,
    'variable "key" {\n default = "hunter4-hunter4"\n sensitive = true\n}',
  );
  expect(text + said).not.toContain("hunter");
  expect(text).toMatch(
    /ignore_changes = \[token\][^]*password = var.depot_box_b1_password[^]*ignore_changes = \[tags\]/,
  );
  expect(said).toContain("set the variable depot_box_b1_password");
  expect(actions).toEqual(["no-op", "no-op", "no-op"]);
});

test("nor is what only looks like a secret, but the name of one is", async () => {
  const secrets = [
    { user_data: "mysql -phunter2" },
    { tags: { DB_PASSWORD: "hunter2" } },
    { tags: { "startup-script": "hunter2" } },
    { uses: ["postgres://app:hunter2@db/app"] },
    { text: "export API_KEY=hunter2" },
    { text: '[{"name":"DB_PASSWORD","value":"hunter2"}]' },
    { rule: [{ port: 1, note: '{"token": "hunter2"}' }] },
  ];
  const plain = [
    { tags: { SECRET_NAME: "plain", DB_PASSWORD: "arn:aws:secretsmanager:::secret:plain" } },
    { text: '{"Action":["sts:GetSessionToken","plain"],"Resource":"arn:aws:secretsmanager:::secret:plain"}' },
  ];
  const { text, said, actions } = await generated(Object.fromEntries([...secrets, ...plain].entries()));
  expect(text + said).not.toContain("hunter");
  expect([text.match(/plain/g).length, new Set(actions)]).toEqual([4, new Set(["no-op"])]);
});

test("an id becomes a reference, unless that would be a guess or close a loop", async () => {
  const [first, second, third] = ["box-0a1b2c3d", "box-4e5f6a7b", "box-8c9d0e1f"];
  const boxes = {
    [first]: { uses: [first, second, third, "main", "80"] },
    [second]: { text: first, box: "main", tags: { box: "main" } },
    main: { name: "main", text: third },
    own: { text: third },
  };
  const declared = `import {\n to = depot_box.own\n id = "${third}"\n}\nresource "depot_box" "own" { depends_on = [depot_box.b2] }`;
  const { text, actions } = await generated(boxes, declared, { [third]: {} });
  expect(new Set(actions)).toEqual(new Set(["no-op"]));
  expect(text.match(/(uses|text|box) += .*/g)).toEqual([
    `uses = ["${first}", "${second}", depot_box.own.id, "main", "80"]`,
    "box  = depot_box.b2.id",
    "text = depot_box.b0.id",
    'box = "main"',
    `text = "${third}"`,
    "text = depot_box.own.id",
  ]);
});

test("a block keeps its import's provider, and the configuration may use it already", async () => {
  const more = `provider "depot" { alias = "far" }
    import {
      for_each = [1]
      to       = depot_box.far
      id       = depot_box.b0.text
      provider = depot.far
    }`;
  const { text, actions } = await generated({ a: { text: "b" } }, more, { b: {} });
  expect([text, actions]).toEqual([expect.stringContaining('"far" {\n  provider = depot.far\n}'), ["no-op", "no-op"]]);
});

test.each([
  ['depot_box.many["a"]', "a", "several instances"],
  ["module.m.depot_box.a", "a", "inside a module"],
  ["depot_box.gone", "gone", "non-existent"],
])("nothing is written when %s cannot be", async (to, id, expected) => {
  const { text, said } = await generated({ a: {} }, `import {\n to = ${to}\n id = "${id}"\n}`);
  expect([text, said]).toEqual([undefined, expect.stringContaining(expected)]);
});

test.each([
  ["main.tf", "exists already"],
  ["main.tofu", "share its name"],
  ["override.tf", "override file"],
  ["new.tf.json", "cannot be JSON"],
  ["missing/new.tf", "does not exist"],
])("%s is refused", async (generateConfigOut, expected) => {
  const [folder, diagnostics] = [new Folder('import {\n to = terraform_data.a\n id = "a"\n}'), new Diagnostics()];
  await openStack({ directory: folder.dir, environment: {} }).plan({ generateConfigOut }, { diagnostics });
  expect(textOf(diagnostics.all)).toContain(expected);
});
