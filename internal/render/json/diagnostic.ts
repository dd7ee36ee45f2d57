import { isError, type Diagnostic } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/source.ts";
import type { Json } from "../../values/encodings/json-text.ts";

export function diagnosticToJson({ severity, summary, detail, address, stack, range, values = [] }: Diagnostic): Json {
  return {
    severity,
    summary,
    detail,
    address,
    stack,
    range: range && rangeToJson(range),
    snippet: range && snippet(range, values),
  };
}

/** `validate -json`. */
export function validationToJson(diagnostics: readonly Diagnostic[]): Json {
  const errors = diagnostics.filter(isError).length;
  return {
    format_version: "1.0",
    valid: errors === 0,
    error_count: errors,
    warning_count: diagnostics.length - errors,
    diagnostics: diagnostics.map(diagnosticToJson),
  };
}

function rangeToJson({ file, start, end }: Range): Json {
  return { filename: file.name, start: { ...file.position(start) }, end: { ...file.position(end) } };
}

/** The whole lines of the range. The highlight counts UTF-8 bytes. */
function snippet({ file, start, end }: Range, values: NonNullable<Diagnostic["values"]>): Json {
  const [first, last] = [file.lineOf(start), file.lineOf(end)];
  const from = file.lineStart(first);
  const bytesBefore = (offset: number): number =>
    Buffer.byteLength(file.text.slice(from, offset).replaceAll("\r\n", "\n"));
  return {
    context: file.blockAt(start) ?? null,
    code: Array.from({ length: last - first + 1 }, (_, at) => file.lineText(first + at)).join("\n"),
    start_line: first,
    highlight_start_offset: bytesBefore(start),
    highlight_end_offset: bytesBefore(end),
    values: values.map(({ expression, value }) => ({ traversal: expression, statement: `is ${value}` })),
  };
}
