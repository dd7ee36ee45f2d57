// Writes docs/host-resources.md from the schemas. To bring it up to date: npx vitest run host/reference --update
import { expect, test } from "vitest";
import type { AttributeSchema, BlockSchema } from "../schema/schema.ts";
import { formatType } from "../values/type.ts";
import { FACTS_SCHEMA } from "./facts/index.ts";
import { schemaOf } from "./resource/values.ts";
import { SETTINGS_SCHEMA } from "./settings.ts";
import { RESOURCE_TYPES } from "./types/index.ts";

type Attributes = [string, AttributeSchema][];

const TYPES = Array.from(RESOURCE_TYPES, ([name, type]) => ({ name, type, block: schemaOf(type) }));

function table(attributes: Attributes): string {
  const rows = attributes.map(([name, { type, required, optional, sensitive, writeOnly, description }]) => {
    const traits = [
      required && "required",
      !required && !optional && "read-only",
      sensitive && "sensitive",
      writeOnly && "write-only",
    ];
    const kind = [`\`${formatType(type).replace(/\s+/g, " ")}\``, ...traits.filter(Boolean)].join(", ");
    return `| \`${name}\` | ${kind} | ${description!.replaceAll("|", "\\|")} |`;
  });
  return ["| Name | Type | Meaning |", "|---|---|---|", ...rows].join("\n");
}

function section(title: string, { description, attributes }: BlockSchema, wanted = (_name: string) => true): string[] {
  return [`## ${title}`, description ?? [], table([...attributes].filter(([name]) => wanted(name)))].flat();
}

test("the reference page is current", async () => {
  const [{ type: first, block: firstBlock }] = TYPES;
  const page = [
    "# Host resources",
    "Every argument of [the host provider](host.md), whose page has an example of each type. This page is generated from the schemas, and `cairn schema TYPE` prints the same.",
    ...section('provider "host"', SETTINGS_SCHEMA),
    ...section("The provider's ssh block", SETTINGS_SCHEMA.blocks.get("ssh")!.block),
    ...TYPES.flatMap(({ name, type, block }) => section(name, block, (each) => each in type.fields)),
    "## Attributes of every resource",
    table([...firstBlock.attributes].filter(([name]) => !(name in first.fields))),
    ...section('data "host_facts"', FACTS_SCHEMA),
  ];
  await expect(`${page.join("\n\n")}\n`).toMatchFileSnapshot("../../docs/host-resources.md");
});
