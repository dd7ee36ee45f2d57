import { didYouMean } from "../../diagnostics/suggest.ts";
import { problem, type Problem } from "../../values/problem.ts";
import type { Value } from "../../values/value.ts";
import { invoke } from "./call.ts";
import { LISTS } from "./collections/lists.ts";
import { MAPS } from "./collections/maps.ts";
import { QUERIES } from "./collections/queries.ts";
import { RANGE } from "./collections/range.ts";
import { SETS } from "./collections/sets.ts";
import type { CallContext } from "./context.ts";
import { CONVERSION } from "./conversion.ts";
import { CRYPTO } from "./crypto.ts";
import type { Definition } from "./definition.ts";
import { BYTES } from "./encodings/bytes.ts";
import { CHARSET_TEXT } from "./encodings/charsets.ts";
import { CSV } from "./encodings/csv.ts";
import { JSON_TEXT } from "./encodings/json.ts";
import { YAML } from "./encodings/yaml/index.ts";
import { FILES } from "./files/index.ts";
import { PATHS } from "./files/paths.ts";
import { CIDR } from "./network/cidr.ts";
import { NUMERIC } from "./numeric.ts";
import { SENSITIVITY } from "./sensitivity.ts";
import { TEMPLATES } from "./templates.ts";
import { FORMAT } from "./text/format.ts";
import { REGEX } from "./text/regex.ts";
import { STRINGS } from "./text/strings.ts";
import { TIME } from "./time/index.ts";

const FAMILIES = [
  BYTES,
  CHARSET_TEXT,
  CIDR,
  CONVERSION,
  CRYPTO,
  CSV,
  FILES,
  FORMAT,
  JSON_TEXT,
  LISTS,
  MAPS,
  NUMERIC,
  PATHS,
  QUERIES,
  RANGE,
  REGEX,
  SENSITIVITY,
  SETS,
  STRINGS,
  TEMPLATES,
  TIME,
  YAML,
];

export const FUNCTIONS: ReadonlyMap<string, Definition> = new Map(FAMILIES.flatMap((family) => Object.entries(family)));

const REMOVED = new Map([
  ["list", 'list() is no longer a function; write tolist(["a", "b"]) in place of list("a", "b")'],
  ["map", 'map() is no longer a function; write tomap({ a = "b" }) in place of map("a", "b")'],
]);

/** True for the removed functions too: calling one says what replaced it. */
export function hasFunction(name: string): boolean {
  return FUNCTIONS.has(name) || REMOVED.has(name);
}

/** The functions that can be called, without `try`, `can` and `reduce`, which are the evaluator's. */
export function functionNames(): string[] {
  return [...FUNCTIONS.keys()].sort();
}

/** A problem whose path starts with an index is about that argument. No message holds a sensitive value. */
export function callFunction(name: string, args: readonly Value[], context: CallContext): Value | Problem {
  const definition = FUNCTIONS.get(name);
  if (definition) return invoke(name, definition, args, context);
  return problem(REMOVED.get(name) ?? `there is no function named "${name}".${didYouMean(name, FUNCTIONS.keys())}`);
}
