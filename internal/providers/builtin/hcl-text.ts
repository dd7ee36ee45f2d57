// Known values as HCL, laid out as the formatter would.
import { quote } from "../../addresses/quote.ts";
import { isIdentifier } from "../../syntax/native/characters.ts";
import { countGraphemes } from "../../values/graphemes.ts";
import { formatNumber } from "../../values/numbers/number-text.ts";
import type { Value } from "../../values/value.ts";

export function expressionText(value: Value): string {
  return indented(unindented(value));
}

/** One `name = value` for each entry. */
export function argumentsText(entries: ReadonlyMap<string, Value>): string {
  return indented(assignments(entries));
}

function unindented(value: Value): string {
  switch (value.kind) {
    case "null":
    case "unknown":
      return "null";
    case "bool":
      return String(value.value);
    case "number":
      return formatNumber(value.value);
    case "string":
      return quote(value.value);
    case "list":
    case "set":
    case "tuple":
      return `[${value.items.map(unindented).join(", ")}]`;
    case "map":
    case "object":
      return value.entries.size === 0 ? "{}" : `{\n${assignments(value.entries)}}`;
  }
}

/** Equals signs line up over each run of one-line values. */
function assignments(entries: ReadonlyMap<string, Value>): string {
  const runs: { name: string; text: string }[][] = [[]];
  for (const [key, item] of entries) {
    const row = { name: isIdentifier(key) ? key : quote(key), text: unindented(item) };
    if (row.text.includes("\n")) runs.push([row], []);
    else runs.at(-1)!.push(row);
  }
  const lines = runs.flatMap((run) => {
    const width = run.reduce((widest, { name }) => Math.max(widest, countGraphemes(name)), 0);
    return run.map(({ name, text }) => `${name}${" ".repeat(width - countGraphemes(name))} = ${text}\n`);
  });
  return lines.join("");
}

/** A line that opens brackets, however many, indents what follows by one level until they are all closed. */
function indented(text: string): string {
  const levels: number[] = [];
  const lines = text.split("\n").map((line) => {
    const brackets = line.replace(/"(?:[^"\\]+|\\.)*"|[^[\]{}]/g, "");
    let opened = 2 * brackets.replace(/[\]}]/g, "").length - brackets.length;
    while (opened < 0) {
      const left = levels.pop()! + opened;
      if (left > 0) levels.push(left);
      opened = Math.min(left, 0);
    }
    const shown = "  ".repeat(levels.length) + line;
    if (opened > 0) levels.push(opened);
    return shown;
  });
  return lines.join("\n");
}
