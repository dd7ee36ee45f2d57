import type { InstanceKey } from "../addresses/resource.ts";
import type { Repetition } from "../config/module.ts";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { evaluate } from "../lang/evaluate.ts";
import type { Scope } from "../lang/scope.ts";
import type { Expression } from "../syntax/tree.ts";
import { convert } from "../values/convert.ts";
import { isWhole, sign } from "../values/numbers/number.ts";
import { problem, type Problem } from "../values/problem.ts";
import { BOOL, describeType, NUMBER, STRING } from "../values/type.ts";
import {
  EPHEMERAL,
  isMapping,
  isWhollyKnown,
  NULL,
  numberValue,
  objectValue,
  SENSITIVE,
  stringValue,
  tupleValue,
  UNKNOWN,
  unknownValue,
} from "../values/value.ts";
import type { Value } from "../values/value.ts";
import { answered } from "./providers/functions.ts";

/** One instance of a block, and what `count` and `each` mean in it. */
export interface Each {
  readonly key: InstanceKey;
  readonly countIndex?: Value;
  readonly eachKey?: Value;
  readonly eachValue?: Value;
}

export const ONLY: Each = { key: undefined };

/** What can be told of an instance from its key alone. */
export function eachOfKey(key: InstanceKey): Each {
  if (typeof key === "number") return { key, countIndex: numberValue(key) };
  return key === undefined ? ONLY : { key, eachKey: stringValue(key), eachValue: UNKNOWN };
}

/** The most instances that one block may have. */
const INSTANCE_LIMIT = 250_000;

/** The instances of a block in key order, or nothing after an error. Only with `defer` may they be unknown. */
export function expand(
  repetition: Repetition | undefined,
  scope: Scope,
  defer: boolean,
  diagnostics: Diagnostics,
): Instances | undefined {
  if (!repetition) return [ONLY];
  const instances = evaluateRepetition(repetition, scope, diagnostics);
  if (instances !== "unknown" || defer) return instances;
  const { kind, expression } = repetition;
  const advice =
    kind === "for_each"
      ? "Use a map whose keys are written in the configuration, and put the values that come later in its values."
      : "Derive it from values that are written in the configuration.";
  const detail = `${kind} depends on a value that is known only after apply, so cairn cannot tell which instances to plan. ${advice}`;
  diagnostics.error(`Invalid ${kind} argument`, detail, expression.range);
  return undefined;
}

/** One instance that stands for any, so that validation covers a block however many instances it will have. */
export function expandForValidation(
  repetition: Repetition | undefined,
  scope: Scope,
  diagnostics: Diagnostics,
): Each[] {
  if (repetition) evaluateRepetition(repetition, scope, diagnostics);
  if (repetition?.kind === "count") return [{ key: undefined, countIndex: unknownValue(NUMBER) }];
  return repetition?.kind === "for_each"
    ? [{ key: undefined, eachKey: unknownValue(STRING), eachValue: UNKNOWN }]
    : [ONLY];
}

/** What a reference to the whole block gives. */
export function collect(
  repetition: Repetition | undefined,
  keys: readonly InstanceKey[],
  values: readonly Value[],
): Value {
  if (repetition?.kind === "count") return tupleValue(values);
  if (repetition?.kind === "for_each") return objectValue(keys.map((key, at) => [key as string, values[at]!]));
  return values[0] ?? NULL;
}

type Instances = Each[] | "unknown";

function evaluateRepetition(
  { kind, expression }: Repetition,
  scope: Scope,
  diagnostics: Diagnostics,
): Instances | undefined {
  const errors = diagnostics.errorsSeen;
  const value = evaluate(expression, scope, diagnostics);
  if (diagnostics.errorsSeen > errors) return undefined;
  const refused = value.kind === "null" ? "null" : value.marks & EPHEMERAL ? "ephemeral" : undefined;
  const result = refused ? problem(`must not be ${refused}`) : READERS[kind](value);
  if (result === "unknown" || Array.isArray(result)) return result;
  diagnostics.error(`Invalid ${kind} argument`, `${kind} ${result.message}.`, expression.range);
  return undefined;
}

const READERS: Record<Repetition["kind"], (value: Value) => Instances | Problem> = {
  count: readCount,
  for_each: readForEach,
  enabled: readEnabled,
};

const TOO_MANY = problem(`gives more than ${INSTANCE_LIMIT} instances, which is cairn's limit for one block`);

function readCount(given: Value): Instances | Problem {
  const count = convert(given, NUMBER);
  if (count.kind === "unknown") return "unknown";
  if (count.kind !== "number" || !isWhole(count.value)) return problem("must be a whole number");
  if (sign(count.value) < 0) return problem("must not be negative");
  if (typeof count.value !== "number" || count.value > INSTANCE_LIMIT) return TOO_MANY;
  return Array.from({ length: count.value }, (_, key) => ({ key, countIndex: numberValue(key) }));
}

function readEnabled(given: Value): Instances | Problem {
  const enabled = convert(given, BOOL);
  if (given.marks & SENSITIVE) return problem("must not be sensitive, since the plan would give its value away");
  if (enabled.kind === "unknown") return "unknown";
  return enabled.kind === "bool" ? (enabled.value ? [ONLY] : []) : problem("must be true or false");
}

function readForEach(value: Value): Instances | Problem {
  if (value.marks & SENSITIVE) {
    return problem(
      "must not be sensitive, since its keys would show in every address. Use nonsensitive() on the keys alone",
    );
  }
  const { kind } = value.type;
  if (kind !== "map" && kind !== "object" && kind !== "set" && kind !== "dynamic") {
    const advice = kind === "list" || kind === "tuple" ? ". Wrap it in toset(...)" : "";
    return problem(`must be a map or a set of strings, and this is a ${describeType(value.type)}${advice}`);
  }
  if (isMapping(value)) {
    if (value.entries.size > INSTANCE_LIMIT) return TOO_MANY;
    return Array.from(value.entries, ([key, eachValue]) => ({ key, eachKey: stringValue(key), eachValue }));
  }
  if (value.kind !== "set" || !isWhollyKnown(value)) return "unknown";
  if (value.items.length > INSTANCE_LIMIT) return TOO_MANY;
  if (value.items.some((item) => item.kind === "null")) return problem("must not hold null");
  if (!value.items.every((item) => item.kind === "string")) {
    return problem(`must be a map or a set of strings, and this is a ${describeType(value.type)}`);
  }
  return value.items.map((item) => ({ key: item.value, eachKey: item, eachValue: item }));
}

/** The key in an address such as `a.b[each.key]`, of the kind that the block has. Nothing after an error. */
export async function evaluateKey(
  expression: Expression,
  repetition: Repetition | undefined,
  scope: Scope,
  diagnostics: Diagnostics,
): Promise<InstanceKey> {
  return answered(() => {
    const errors = diagnostics.errorsSeen;
    const counted = repetition?.kind === "count";
    const key = convert(evaluate(expression, scope, diagnostics), counted ? NUMBER : STRING);
    if (key.kind === "string" && !key.marks) return key.value;
    if (key.kind === "number" && !key.marks && typeof key.value === "number") return key.value;
    if (diagnostics.errorsSeen > errors) return undefined;
    const detail = `The key must be a ${counted ? "whole number" : "string"} that is known during the plan, and is neither sensitive nor ephemeral.`;
    diagnostics.error("Invalid instance key", detail, expression.range);
    return undefined;
  });
}
