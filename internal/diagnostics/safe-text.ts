/** Control characters but tab and newline, and the marks that reorder text on screen. */
const UNPRINTABLE = /(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Spells out whatever a terminal would act on instead of showing. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, escaped);
}

/** A JSON string as Go writes it, which also escapes what would end a script element or a line of JavaScript. */
export function quoteJson(text: string): string {
  return JSON.stringify(text).replace(/[<>&\u2028\u2029]/g, escaped);
}

export const REDACTED = "(sensitive value)";

/** Shorter secrets would mask parts of ordinary words, and give themselves away by it. */
const SHORTEST_SECRET = 4;

function formsOf(secret: string): string[] {
  const quoted = [JSON.stringify(secret), quoteJson(secret)].map((form) => form.slice(1, -1));
  return [secret, ...quoted, ...secret.split("\n")]
    .map((form) => form.trim())
    .filter((form) => form.length >= SHORTEST_SECRET);
}

/** Masks secrets in text that another program wrote, also where it quoted them. Two that overlap get one mask. */
export function redact(text: string, secrets: Iterable<string>): string {
  const found: { start: number; end: number }[] = [];
  for (const form of new Set([...secrets].flatMap(formsOf))) {
    for (let start = text.indexOf(form); start >= 0; start = text.indexOf(form, start + form.length)) {
      found.push({ start, end: start + form.length });
    }
  }
  let masked = "";
  let passed = 0;
  for (const { start, end } of found.sort((a, b) => a.start - b.start)) {
    if (start >= passed) masked += text.slice(passed, start) + REDACTED;
    passed = Math.max(passed, end);
  }
  return masked + text.slice(passed);
}
