// What editors are told of the built-in functions.
import { compareStrings } from "../../addresses/order.ts";
import type { FunctionSchema, ParameterSchema } from "../../schema/schema.ts";
import { BOOL, DYNAMIC } from "../../values/type.ts";
import { value, type Definition, type Parameter } from "./definition.ts";
import { FUNCTIONS } from "./index.ts";

type Signature = Pick<Definition, "params" | "rest" | "returns">;

/** These take their arguments unevaluated, so they have no definition. */
const SPECIAL_FORMS: Readonly<Record<string, Signature>> = {
  can: { params: [value("expression")], returns: BOOL },
  convert: { params: [value("value"), value("type")], returns: DYNAMIC },
  reduce: { params: [value("list"), value("total"), value("function")], returns: DYNAMIC },
  try: { params: [], rest: value("expressions"), returns: DYNAMIC },
};

/** Each function under its own name, and under the one with `core::` in front. */
export function functionSignatures(): Map<string, FunctionSchema> {
  const all = [...FUNCTIONS, ...Object.entries(SPECIAL_FORMS)].flatMap(([name, signature]) =>
    [name, `core::${name}`].map((each) => [each, schemaOf(signature)] as const),
  );
  return new Map(all.sort(([a], [b]) => compareStrings(a, b)));
}

function schemaOf({ params, rest, returns }: Signature): FunctionSchema {
  const result = typeof returns === "function" ? DYNAMIC : returns;
  return { parameters: params.map(parameterOf), variadic: rest && parameterOf(rest), result };
}

function parameterOf({ name, type, takes }: Parameter): ParameterSchema {
  return { name, type, allowNull: takes.null === true, allowUnknown: takes.unknown === true };
}
