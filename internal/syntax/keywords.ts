import { FALSE, NULL, TRUE, type Value } from "../values/value.ts";
import type { Expression } from "./tree.ts";

/** The same in native syntax and in JSON. */
export const KEYWORDS: ReadonlyMap<string, Value> = new Map<string, Value>([
  ["true", TRUE],
  ["false", FALSE],
  ["null", NULL],
]);

export const isNull = (expression: Expression): boolean =>
  expression.kind === "literal" && expression.value.kind === "null";
