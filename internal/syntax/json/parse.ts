import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import type { Range, SourceFile } from "../../diagnostics/source.ts";
import { parseNumber } from "../../values/numbers/number-text.ts";
import { numberValue } from "../../values/value.ts";
import { abandon, attempt } from "../abandon.ts";
import { KEYWORDS } from "../keywords.ts";
import { MAX_ERRORS, MAX_NESTING, TOO_DEEP } from "../limits.ts";
import { matchEnd } from "../native/characters.ts";
import type { Expression, JsonString, ObjectLiteral } from "../tree.ts";

const BLANKS = /[ \t\r\n]*/y;
const WORD = /[\w.+-]*/y;
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;

/** Reads a JSON document, keeping what `JSON.parse` loses: positions, order, repeated keys and every digit. */
export function readJson(file: SourceFile, diagnostics: Diagnostics): Expression {
  return attempt(() => new JsonReader(file, diagnostics).document()) ?? { kind: "invalid", range: file.range(0, 0) };
}

class JsonReader {
  #at = 0;
  #errors = 0;

  constructor(
    private readonly file: SourceFile,
    private readonly diagnostics: Diagnostics,
  ) {}

  document(): Expression {
    const value = this.#value(1);
    if (this.#peek() !== undefined) this.#unexpected("The file must end after its one top-level value.");
    return value;
  }

  #value(depth: number): Expression {
    const first = this.#peek();
    const start = this.#at;
    if (first === '"') return this.#string();
    if (first !== "{" && first !== "[") return this.#word();
    if (depth > MAX_NESTING) {
      this.diagnostics.error(TOO_DEEP.summary, TOO_DEEP.detail, this.file.range(start, start + 1));
      abandon();
    }
    if (first === "[") {
      const items = this.#items("]", () => this.#value(depth + 1));
      return { kind: "tuple", items, range: this.#from(start) };
    }
    const items = this.#items("}", () => this.#property(depth + 1));
    return { kind: "object", items, json: true, range: this.#from(start) };
  }

  #items<T>(closer: string, read: () => T): T[] {
    const start = this.#at++;
    const items: T[] = [];
    while (this.#peek() !== closer) {
      items.push(read());
      const next = this.#peek();
      const here = this.#here();
      if (next === ",") {
        this.#at++;
        if (this.#peek() === closer) this.#report("JSON allows no comma after the last item. Remove it.", here);
      } else if (next === '"') this.#report("Expected a comma before this item.", here);
      else if (next === undefined)
        this.#fail(`The file ends before its "${closer}".`, this.file.range(start, start + 1));
      else if (next !== closer) this.#unexpected(`Expected "," or "${closer}".`);
    }
    this.#at++;
    return items;
  }

  #property(depth: number): ObjectLiteral["items"][number] {
    if (this.#peek() !== '"') this.#unexpected("Expected a property name in double quotes.");
    const key = this.#string();
    if (this.#peek() !== ":") this.#unexpected('Expected ":" after the property name.');
    this.#at++;
    return { key, value: this.#value(depth) };
  }

  #string(): JsonString {
    const { text } = this.file;
    const start = this.#at++;
    let escaped = false;
    for (let character; (character = text[this.#at]) !== '"';) {
      if (character === undefined || character < " ") {
        this.#fail(
          'End the string with " on the same line. Write a line break as \\n, a tab as \\t.',
          this.#from(start),
        );
      }
      const end = character === "\\" ? matchEnd(ESCAPE, text, this.#at) : this.#at + 1;
      if (end === this.#at) this.#fail("This is not a JSON escape. For a backslash, write two.", this.#here());
      escaped ||= character === "\\";
      this.#at = end;
    }
    const quoted = text.slice(start, ++this.#at);
    const content = escaped ? (JSON.parse(quoted) as string).toWellFormed() : quoted.slice(1, -1);
    return { kind: "json-string", text: content, range: this.#from(start) };
  }

  #word(): Expression {
    const start = this.#at;
    this.#at = matchEnd(WORD, this.file.text, start);
    if (this.#at === start) this.#unexpected("Expected a value.");
    const word = this.file.text.slice(start, this.#at);
    const range = this.#from(start);
    const number = NUMBER.test(word) ? parseNumber(word) : undefined;
    const value = number === undefined ? KEYWORDS.get(word) : numberValue(number);
    if (value) return { kind: "literal", value, range };
    this.#report("Expected a number, true, false or null. Anything else needs double quotes.", range);
    return { kind: "invalid", range };
  }

  #peek(): string | undefined {
    this.#at = matchEnd(BLANKS, this.file.text, this.#at);
    return this.file.text[this.#at];
  }

  #from(start: number): Range {
    return this.file.range(start, this.#at);
  }

  #here(): Range {
    return this.file.range(this.#at, Math.min(this.#at + 1, this.file.text.length));
  }

  #report(detail: string, range: Range): void {
    this.diagnostics.error("Invalid JSON", detail, range);
    if (++this.#errors >= MAX_ERRORS) abandon();
  }

  #fail(detail: string, range: Range): never {
    this.#report(detail, range);
    return abandon();
  }

  #unexpected(detail: string): never {
    const next = this.#peek();
    if (next === "/" || next === "#") this.#fail('JSON has no comments. Use a property named "//".', this.#here());
    if (next === "\0") this.#fail("This looks like UTF-16. Save the file with the UTF-8 encoding.", this.#here());
    return this.#fail(next === "'" ? "JSON strings take double quotes." : detail, this.#here());
  }
}
