// Arbitrary values for fast-check, each of a type that was chosen first.
import fc from "fast-check";
import { parseNumber } from "../../internal/values/numbers/number-text.ts";
import { setValue } from "../../internal/values/set.ts";
import { BOOL, NUMBER, objectOf, STRING, tupleOf } from "../../internal/values/type.ts";
import * as values from "../../internal/values/value.ts";

const FEW = { maxLength: 3 };
const keys = fc.constantFrom("a", "b", "", "10", "9", "é", "😀", "__proto__", "constructor");

const { types } = fc.letrec((tie) => ({
  types: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(STRING, NUMBER, BOOL),
    fc.record({ kind: fc.constantFrom("list", "set", "map"), element: tie("types") }, { noNullPrototype: true }),
    fc.array(tie("types"), FEW).map(tupleOf),
    fc.array(fc.tuple(keys, tie("types")), FEW).map((attributes) => objectOf(attributes)),
  ),
}));

function knownOf(type, holes) {
  const inner = (member) => valuesOf(member, holes);
  switch (type.kind) {
    case "string":
      return fc.string({ unit: "grapheme" }).map(values.stringValue);
    case "number":
      return fc
        .tuple(fc.bigInt(-(2n ** 70n), 2n ** 70n), fc.constantFrom(0, 0, -1, -20, 5))
        .map(([digits, power]) => values.numberValue(parseNumber(`${digits}e${power}`)));
    case "bool":
      return fc.boolean().map(values.boolValue);
    case "list":
      return fc.array(inner(type.element), FEW).map((items) => values.listValue(type.element, items));
    case "set":
      return fc.array(inner(type.element), FEW).map((items) => setValue(type.element, items));
    case "map":
      return fc.array(fc.tuple(keys, inner(type.element)), FEW).map((all) => values.mapValue(type.element, all));
    case "tuple":
      return fc.tuple(...type.elements.map(inner)).map(values.tupleValue);
    default: {
      const attributes = Array.from(type.attributes, ([name, member]) => fc.tuple(fc.constant(name), inner(member)));
      return fc.tuple(...attributes).map((all) => values.objectValue(all));
    }
  }
}

/** Each of `holes` makes a value of a type that may stand in for a known one. */
function valuesOf(type, holes) {
  return fc.oneof({ weight: 8, arbitrary: knownOf(type, holes) }, ...holes.map((hole) => fc.constant(hole(type))));
}

export const knownValues = types.chain((type) => valuesOf(type, [values.nullValue]));
export const partlyKnownValues = types.chain((type) => valuesOf(type, [values.nullValue, values.unknownValue]));
