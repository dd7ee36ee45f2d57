import { compareStrings } from "../../addresses/order.ts";
import { printable, REDACTED, quoted } from "../../diagnostics/safe-text.ts";
import type { StateOutput } from "../../state/state.ts";
import { unmarkDeep } from "../../values/marks.ts";
import { describeType, isCollection, isPrimitive, type Type } from "../../values/type.ts";
import { EPHEMERAL, isSequence, SENSITIVE, type Mapping, type Sequence, type Value } from "../../values/value.ts";
import { KNOWN_AFTER_APPLY } from "../diff/value.ts";
import { literal, oneLine } from "../prose.ts";
import type { Style } from "./style.ts";

/** A value as `console` and `output NAME` print it, without a final newline. */
export function renderValue(value: Value): string {
  return render(value, "");
}

/** A line of `name = value` for each output. */
export function renderOutputs(outputs: ReadonlyMap<string, StateOutput>, { showSensitive }: Style): string {
  const shown = ({ value, sensitive }: StateOutput): string =>
    showSensitive ? renderValue(unmarkDeep(value)) : sensitive ? "<sensitive>" : renderValue(value);
  return [...outputs]
    .sort(([a], [b]) => compareStrings(a, b))
    .map(([name, output]) => `${oneLine(name)} = ${shown(output)}\n`)
    .join("");
}

function render(value: Value, indent: string): string {
  if (value.kind === "unknown") return KNOWN_AFTER_APPLY;
  if (value.marks & SENSITIVE) return REDACTED;
  if (value.marks & EPHEMERAL) return "(ephemeral value)";
  switch (value.kind) {
    case "null":
      return typedNull(value.type);
    case "string":
      return value.value.includes("\n") ? heredoc(value.value, indent) : literal(value);
    case "number":
    case "bool":
      return literal(value);
    case "tuple":
    case "object":
      return collection(value, indent);
    default:
      return `to${value.kind}(${collection(value, indent)})`;
  }
}

function typedNull(type: Type): string {
  if (isPrimitive(type)) return `to${type.kind}(null)`;
  if (!isCollection(type)) return type.kind === "dynamic" ? "null" : `null /* ${type.kind} */`;
  return `to${type.kind}(null) /* of ${type.element.kind === "dynamic" ? "dynamic" : describeType(type.element)} */`;
}

function collection(value: Sequence | Mapping, indent: string): string {
  const inner = `${indent}  `;
  const [open, close] = isSequence(value) ? "[]" : "{}";
  const lines = isSequence(value)
    ? value.items.map((item) => `${inner}${render(item, inner)},\n`)
    : Array.from(value.entries, ([key, item]) => `${inner}${quoted(key)} = ${render(item, inner)}\n`);
  return lines.length === 0 ? `${open}${close}` : `${open}\n${lines.join("")}${indent}${close}`;
}

function heredoc(text: string, indent: string): string {
  const lines = text.split("\n");
  const taken = new Set(lines.map((line) => line.trim()));
  let delimiter = "EOT";
  while (taken.has(delimiter)) delimiter += "_";
  // A carriage return that ends a line hides nothing.
  const body = lines.map((line) => (line.endsWith("\r") ? `${printable(line.slice(0, -1))}\r` : printable(line)));
  return [`<<${indent === "" ? "" : "-"}${delimiter}`, ...body, delimiter].join(`\n${indent}`);
}
