/** Control characters but tab and newline, and the marks that reorder text on screen. */
const UNPRINTABLE = /(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Spells out whatever a terminal would act on instead of showing. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, escaped);
}

/**
 * Printable ASCII without `"`, `\`, `$` and `%`, which neither Go nor HCL escapes. It spares most text a pattern with
 * Unicode's classes, which takes a millisecond to compile.
 */
export const NOTHING_TO_ESCAPE = /^[ !#&-[\]-~]*$/;

const GO_ESCAPES = new Map(Array.from('\x07\b\f\n\r\t\v"\\', (character, at) => [character, 'abfnrtv"\\'[at]]));

function escapedAsInGo(character: string): string {
  const code = character.codePointAt(0)!;
  const [letter, digits] = code < 0x80 ? ["x", 2] : code <= 0xffff ? ["u", 4] : ["U", 8];
  return `\\${GO_ESCAPES.get(character) ?? letter + code.toString(16).padStart(digits, "0")}`;
}

/** A string as OpenTofu shows it to a person, which is with Go's escapes and not HCL's. All of it is printable. */
export function quoted(text: string): string {
  return `"${NOTHING_TO_ESCAPE.test(text) ? text : text.replace(/["\\]|(?! )[\p{C}\p{Z}]/gu, escapedAsInGo)}"`;
}

/** A JSON string as Go writes it, which also escapes what would end a script element or a line of JavaScript. */
export function quoteJson(text: string): string {
  return JSON.stringify(text).replace(/[<>&\u2028\u2029]/g, escaped);
}

export const REDACTED = "(sensitive value)";
