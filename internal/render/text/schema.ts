import type { Mode } from "../../addresses/resource.ts";
import { printable, quoted } from "../../diagnostics/safe-text.ts";
import type { AttributeSchema, BlockSchema, NestedBlockSchema } from "../../schema/schema.ts";
import { sortedMap } from "../../values/entries.ts";
import { formatType, isCollection } from "../../values/type.ts";
import { oneLine } from "../prose.ts";
import { paint, type Style } from "./style.ts";

const STEP = "    ";

/** `schema TYPE`: a body in the syntax that each name takes, with `=` for an argument and braces for a block. */
export function renderSchema(type: string, mode: Mode, schema: BlockSchema, style: Style): string {
  const header = `${mode === "managed" ? "resource" : mode} ${quoted(type)}${schema.deprecated ? " (deprecated)" : ""}`;
  const lines = [paint(style, "bold", header), ...description(schema, "", style), ...body(schema, "", style)];
  return `${lines.join("\n")}\n`;
}

function body({ attributes, blocks }: BlockSchema, indent: string, style: Style): string[] {
  const all = [...sortedMap(attributes)];
  const draw = (chosen: (attribute: AttributeSchema) => unknown): string[] =>
    all.filter(([, each]) => chosen(each)).flatMap(([name, each]) => attribute(name, each, indent + STEP, style));
  const section = (title: string, lines: string[]): string[] =>
    lines.length === 0 ? [] : [...(indent === "" ? [""] : []), indent + paint(style, "bold", title), ...lines];
  return [
    ...section("Arguments:", [...draw((each) => each.required), ...draw((each) => each.optional)]),
    ...section(
      "Blocks:",
      [...sortedMap(blocks)].flatMap(([name, nested]) => block(name, nested, indent + STEP, style)),
    ),
    ...section(
      "Read-only attributes:",
      draw((each) => !each.required && !each.optional),
    ),
  ];
}

function attribute(name: string, schema: AttributeSchema, indent: string, style: Style): string[] {
  const { type, nested, required, optional, computed } = schema;
  const takesBlocks = !nested && isCollection(type) && type.kind !== "map" && type.element.kind === "object";
  const flags = [
    required && "required",
    optional && "optional",
    optional && computed && "computed when unset",
    schema.sensitive && "sensitive",
    schema.writeOnly && "write-only",
    schema.deprecated && "deprecated",
    takesBlocks && (required || optional) && "may also be written as blocks",
  ];
  const typeText = !nested ? formatType(type) : nested.nesting === "single" ? "object" : `${nested.nesting}(object)`;
  return [
    `${indent}${oneLine(name)} = ${paint(style, "cyan", oneLine(typeText))}${remark(flags, style)}`,
    ...description(schema, indent + STEP, style),
    ...(nested ? body({ attributes: nested.attributes, blocks: new Map() }, indent + STEP, style) : []),
  ];
}

function block(name: string, nested: NestedBlockSchema, indent: string, style: Style): string[] {
  const { nesting, minItems = 0, maxItems = 0 } = nested;
  const most = nesting === "single" || nesting === "group" ? 1 : maxItems;
  const flags = [
    minItems > 1 ? `at least ${minItems}` : minItems === 1 ? "required" : "optional",
    most === 0 ? "repeatable" : `at most ${most}`,
    most !== 1 && nesting === "set" && "unordered",
    nested.block.deprecated && "deprecated",
  ];
  return [
    `${indent}${oneLine(name)}${nesting === "map" ? ' "KEY"' : ""} {${remark(flags, style)}`,
    ...description(nested.block, indent + STEP, style),
    ...body(nested.block, indent + STEP, style),
    `${indent}}`,
  ];
}

function remark(flags: readonly (string | false | undefined)[], style: Style): string {
  const set = flags.filter((flag) => typeof flag === "string");
  return set.length === 0 ? "" : paint(style, "yellow", `  # ${set.join(", ")}`);
}

function description({ description: text = "" }: { description?: string }, indent: string, style: Style): string[] {
  const lines = printable(text.replaceAll("\r\n", "\n")).split("\n");
  return lines.filter((line) => line.trim() !== "").map((line) => indent + paint(style, "gray", line.trim()));
}
