// Entries as HCL. The formatter lays it out afterwards.
import { quote } from "../addresses/quote.ts";
import { isIdentifier } from "../syntax/native/characters.ts";
import { formatNumber } from "../values/numbers/number-text.ts";
import { isMapping, isSequence, type Value } from "../values/value.ts";
import { asDocument, isBlock, isWritten, type Choice, type Entry } from "./entries.ts";

export interface Wording {
  readonly choice: Choice;
  /** The name of the variable that stands for a secret. */
  variableFor(entry: Entry): string;
  /** The expression to write in place of a string, if there is one. */
  referenceFor?(text: string, entry: Entry): string | undefined;
}

/** A longer list gets a line for each item. */
const LONGEST_LIST = 80;

/** Whole lines, with a blank one before each block that follows something. */
export function bodyText(entries: readonly Entry[], wording: Wording): string {
  const parts = entries
    .filter((entry) => isWritten(entry, wording.choice))
    .flatMap((entry) =>
      isBlock(entry)
        ? (entry.inner?.bodies ?? []).map(({ label, entries: inner }) => {
            const header = label === undefined ? entry.name : `${entry.name} ${quote(label)}`;
            return `\n${header} ${braced(bodyText(inner, wording))}\n`;
          })
        : `${entry.name} = ${argumentText(entry, wording)}\n`,
    );
  return parts.join("").trimStart();
}

export const braced = (lines: string): string => (lines === "" ? "{}" : `{\n${lines}}`);

function argumentText(entry: Entry, wording: Wording): string {
  const { value, secret, document, inner } = entry;
  if (secret) return `var.${wording.variableFor(entry)}`;
  const stringText = (text: string): string => wording.referenceFor?.(text, entry) ?? quote(text);
  if (document && wording.choice.has(asDocument(entry))) return `jsonencode(${valueText(document, stringText)})`;
  if (!inner) return (value.kind === "string" ? heredoc(value.value) : undefined) ?? valueText(value, stringText);
  const objects = inner.bodies.map(({ label, entries }) => {
    const written = entries.map((each) => ({ ...each, name: keyText(each.name) }));
    return (label === undefined ? "" : `${keyText(label)} = `) + braced(bodyText(written, wording));
  });
  if (inner.nesting === "map") return braced(objects.map((line) => `${line}\n`).join(""));
  return inner.nesting === "single" ? objects.join("") : listText(objects);
}

function valueText(value: Value, stringText: (text: string) => string): string {
  if (isSequence(value)) return listText(value.items.map((item) => valueText(item, stringText)));
  if (isMapping(value))
    return braced(
      Array.from(value.entries, ([key, item]) => `${keyText(key)} = ${valueText(item, stringText)}\n`).join(""),
    );
  if (value.kind === "string") return stringText(value.value);
  if (value.kind === "number") return formatNumber(value.value);
  return value.kind === "bool" ? String(value.value) : "null";
}

function listText(items: readonly string[]): string {
  const line = items.join(", ");
  const fits = items.length === 1 || (line.length <= LONGEST_LIST && !line.includes("\n"));
  return fits ? `[${line}]` : `[\n${items.map((item) => `${item},\n`).join("")}]`;
}

/** An object that starts with `for` would be read as a loop. */
const keyText = (key: string): string => (isIdentifier(key) && !/^(for|null|true|false)$/.test(key) ? key : quote(key));

/** For whole lines that an editor shows as they are, and leaves so. */
function heredoc(text: string): string | undefined {
  const isPlain = !/(?![ \t\n])[\p{C}\p{Z}]|[ \t]$|^\s*EOT$/mu.test(text);
  if (!isPlain || !text.endsWith("\n") || !text.trim().includes("\n")) return undefined;
  return `<<EOT\n${text.replace(/([$%])\{/g, "$1$1{")}EOT`;
}
