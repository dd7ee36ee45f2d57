// Lists and literals, as text for a person.
import { printable, quoted } from "../diagnostics/safe-text.ts";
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

export function literal(value: StringValue | NumberValue | BoolValue): string {
  if (value.kind === "string") return quoted(value.value);
  return value.kind === "number" ? formatNumber(value.value) : String(value.value);
}

/** A key, in quotes unless it is a plain name. */
export function keyName(key: string): string {
  // As in `quoted`, most text is spared the slower pattern.
  return /^[A-Za-z_][\w-]*$/.test(key) || /^[\p{L}_][\p{L}\p{N}_-]*$/u.test(key) ? key : quoted(key);
}
