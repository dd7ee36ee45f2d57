// Lists and literals, as text for a person.
import { printable } from "../diagnostics/safe-text.ts";
import { counted } from "../lang/wording.ts";
import { formatNumber } from "../values/numbers/number-text.ts";
import type { BoolValue, NumberValue, StringValue } from "../values/value.ts";

/** Text from outside, made to stay on its line. */
export function oneLine(text: string): string {
  return printable(text).replaceAll("\n", "\\n");
}

export function clipped(text: string, longest: number): string {
  if (text.length <= longest) return text;
  return `${text.slice(0, longest).toWellFormed()}... (${counted(text.length - longest, "more character")})`;
}

/** Cut in the middle, since a chain of errors ends in its cause. */
export function abridged(text: string, longest: number): string {
  if (text.length <= longest) return text;
  const head = Math.floor(longest / 3);
  return `${text.slice(0, head).toWellFormed()} ... ${text.slice(head - longest).toWellFormed()}`;
}

/** As in `a, b and 3 more`. */
export function listed(names: readonly string[], most: number): string {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}

const NEEDS_ESCAPE = /["\\]|(?! )[\p{C}\p{Z}]/gu;

const ESCAPES = new Map([
  ['"', '\\"'],
  ["\\", "\\\\"],
  ["\x07", "\\a"],
  ["\b", "\\b"],
  ["\f", "\\f"],
  ["\n", "\\n"],
  ["\r", "\\r"],
  ["\t", "\\t"],
  ["\v", "\\v"],
]);

function escape(character: string): string {
  const code = character.codePointAt(0)!;
  const [letter, digits] = code < 0x80 ? ["x", 2] : code <= 0xffff ? ["u", 4] : ["U", 8];
  return ESCAPES.get(character) ?? `\\${letter}${code.toString(16).padStart(digits, "0")}`;
}

/** A string as OpenTofu shows it to a person, which is with Go's escapes and not HCL's. All of it is printable. */
export function quoted(text: string): string {
  return `"${text.replace(NEEDS_ESCAPE, escape)}"`;
}

export function literal(value: StringValue | NumberValue | BoolValue): string {
  if (value.kind === "string") return quoted(value.value);
  return value.kind === "number" ? formatNumber(value.value) : String(value.value);
}

/** A key, in quotes unless it is a plain name. */
export function keyName(key: string): string {
  return /^[\p{L}_][\p{L}\p{N}_-]*$/u.test(key) ? key : quoted(key);
}
