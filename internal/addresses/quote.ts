import { NOTHING_TO_ESCAPE } from "../diagnostics/safe-text.ts";

const ESCAPES = new Map([
  ['"', '\\"'],
  ["\\", "\\\\"],
  ["\n", "\\n"],
  ["\r", "\\r"],
  ["\t", "\\t"],
  ["${", "$${"],
  ["%{", "%%{"],
]);

function escape(text: string): string {
  const code = text.codePointAt(0)!;
  const digits = code.toString(16);
  return ESCAPES.get(text) ?? (code > 0xffff ? `\\U${digits.padStart(8, "0")}` : `\\u${digits.padStart(4, "0")}`);
}

/** The HCL string literal for `text`. It holds printable characters only. */
export function quote(text: string): string {
  if (NOTHING_TO_ESCAPE.test(text)) return `"${text}"`;
  return `"${text.replace(/["\\]|[$%]\{|(?! )[\p{C}\p{Z}]/gu, escape)}"`;
}
