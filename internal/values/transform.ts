import { withMarks } from "./marks.ts";
import { attributeStep, indexStep, keyStep, type PathStep } from "./path.ts";
import { setValue } from "./set.ts";
import { isWhollyKnown, listValue, mapValue, nullValue, sortedObjectValue, tupleValue, type Value } from "./value.ts";

/** Rebuilds a value around new children. A collection's children must keep sharing one type. */
export function mapChildren(value: Value, change: (child: Value, step: PathStep) => Value): Value {
  switch (value.kind) {
    case "list":
    case "set":
    case "tuple": {
      const items = value.items.map((item, at) => change(item, indexStep(at)));
      if (value.kind === "tuple") return withMarks(tupleValue(items), value.marks);
      const build = value.kind === "list" ? listValue : setValue;
      return withMarks(build(items[0]?.type ?? value.type.element, items), value.marks);
    }
    case "map": {
      const entries = Array.from(value.entries, ([key, item]) => [key, change(item, keyStep(key))] as const);
      return withMarks(mapValue(entries[0]?.[1].type ?? value.type.element, entries), value.marks);
    }
    case "object": {
      const entries = new Map<string, Value>();
      value.entries.forEach((item, name) => entries.set(name, change(item, attributeStep(name))));
      return withMarks(sortedObjectValue(entries, value.type), value.marks);
    }
    default:
      return value;
  }
}

export function unknownAsNull(value: Value): Value {
  if (isWhollyKnown(value)) return value;
  return value.kind === "unknown" ? withMarks(nullValue(value.type), value.marks) : mapChildren(value, unknownAsNull);
}
