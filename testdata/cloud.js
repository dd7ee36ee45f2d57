// A provider whose world is a map. Like a real cloud, it can refuse to delete what another object uses.
import { impliedType } from "../internal/schema/implied-type.ts";
import { blockSchema } from "../internal/schema/schema.ts";
import { valueFromJson, valueToJson } from "../internal/values/encodings/json.ts";
import { identical } from "../internal/values/equality.ts";
import { attributeStep } from "../internal/values/path.ts";
import { listOf, mapOf, objectOf, STRING } from "../internal/values/type.ts";
import { attributeOf, nullValue, objectValue, stringValue, unknownValue } from "../internal/values/value.ts";

const optional = (type, more) => ({ type, optional: true, ...more });

const THING = blockSchema(
  {
    id: { type: STRING, computed: true },
    name: optional(STRING),
    /** A change of zone replaces it. */
    zone: optional(STRING),
    uses: optional(listOf(STRING)),
    tags: optional(mapOf(STRING)),
    password: optional(STRING, { writeOnly: true }),
  },
  { rule: { nesting: "list", block: blockSchema({ port: optional(STRING) }) } },
);
const PLAIN = blockSchema({ id: { type: STRING, computed: true }, name: optional(STRING) });
const PING = blockSchema({ text: optional(STRING) });
const IDENTITY = { version: 0, type: objectOf(Object.entries({ id: STRING, zone: STRING })), required: ["id"] };
const SCHEMAS = {
  managed: { cloud_thing: THING, cloud_plain: PLAIN },
  data: { cloud_plain: PLAIN },
  ephemeral: { cloud_plain: PLAIN },
};

const said = (fault) => (fault ? [{ severity: "error", summary: fault, detail: "" }] : []);
const withAttribute = (object, name, value) => objectValue([...object.entries, [name, value]]);
const idOf = (value) => attributeOf(value, "id").value;

export class Cloud {
  source = "registry.opentofu.org/hashicorp/cloud";
  schema = {
    config: blockSchema({ endpoint: optional(STRING) }),
    resource: (mode, type) => SCHEMAS[mode][type] && { version: 1, block: SCHEMAS[mode][type] },
    identity: (type) => (type === "cloud_thing" ? IDENTITY : undefined),
    action: (type) => (type === "cloud_ping" ? PING : undefined),
    actionNames: () => ["cloud_ping"],
    typeNames: (mode) => Object.keys(SCHEMAS[mode]),
  };
  /** By id, as JSON. */
  things = new Map();
  /** As in `create a at https://one`, and `open a`. */
  calls = [];
  /** By `create NAME`, `update NAME` or `delete NAME`: what to change about the reply, before anything is done. */
  faults = {};
  /** Whether it refuses such a delete. */
  strict = false;
  #made = 0;

  named = (name) => [...this.things.values()].find((thing) => thing.name === name);

  create() {
    let endpoint;
    const typeOf = (type) => impliedType(SCHEMAS.managed[type]);
    const quiet = async () => ({ messages: [] });
    const looked = (config) => withAttribute(config, "id", stringValue(`found-${attributeOf(config, "name").value}`));
    return {
      validateConfig: quiet,
      validateResource: quiet,
      configure: (config) => quiet((endpoint = attributeOf(config, "endpoint").value)),
      upgrade: async ({ type, attributes }) => ({ messages: [], value: valueFromJson(attributes, typeOf(type)) }),
      read: async (type, { value }) => ({
        messages: [],
        result: { value: valueFromJson(this.things.get(idOf(value)) ?? null, typeOf(type)) },
      }),
      import: async (type, { id, identity }) => ({
        messages: [],
        result: { value: valueFromJson({ id: id ?? identity.id }, typeOf(type)) },
      }),
      readData: async (_type, config) => ({ messages: [], value: looked(config) }),
      plan: async ({ prior, proposed }) => this.#plan(prior.value, proposed),
      apply: async ({ prior, planned }) => this.#apply(prior, planned.value, endpoint),
      ephemeral: {
        open: async (_type, config) => (this.calls.push("open"), { messages: [], value: looked(config), lease: {} }),
        close: () => quiet(this.calls.push("close")),
      },
      actions: {
        validate: quiet,
        plan: quiet,
        invoke: async (_type, config) => {
          const call = `ping ${attributeOf(config, "text").value}`;
          this.calls.push(call);
          return { messages: said(this.faults[call]?.().error) };
        },
      },
      interrupt: quiet,
      close: quiet,
    };
  }

  #plan(prior, proposed) {
    if (proposed.kind === "null") return { messages: [], planned: { value: proposed }, replacePaths: [] };
    const value = prior.kind === "null" ? withAttribute(proposed, "id", unknownValue(STRING)) : proposed;
    const zone = attributeOf(prior, "zone");
    const moves = zone && !identical(zone, attributeOf(proposed, "zone"));
    return {
      messages: [],
      planned: { value },
      replacePaths: moves ? [[attributeStep("zone")]] : [],
      ...this.faults.plan?.(value),
    };
  }

  #apply(prior, planned, endpoint) {
    const action = prior.kind === "null" ? "create" : planned.kind === "null" ? "delete" : "update";
    const call = `${action} ${attributeOf(action === "delete" ? prior : planned, "name").value}`;
    this.calls.push(endpoint ? `${call} at ${endpoint}` : call);
    const value = action === "create" ? withAttribute(planned, "id", stringValue(`id-${++this.#made}`)) : planned;
    const user = action === "delete" && [...this.things.values()].find(({ uses }) => uses?.includes(idOf(prior)));
    const fault =
      this.faults[call]?.(value) ?? (user && this.strict ? { error: `${user.name} still uses it` } : undefined);
    const result = fault ? (fault.value ?? nullValue(value.type)) : value;
    if (result.kind !== "null") this.things.set(idOf(result), valueToJson(result));
    else if (!fault) this.things.delete(idOf(prior));
    return { messages: said(fault?.error), result: { value: result }, lost: fault?.lost };
  }
}
