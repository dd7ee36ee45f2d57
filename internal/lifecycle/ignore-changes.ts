import { didYouMean } from "../diagnostics/suggest.ts";
import { impliedType } from "../schema/implied-type.ts";
import type { BlockSchema } from "../schema/schema.ts";
import { withMarks } from "../values/marks.ts";
import { childAt, selector, type Path, type PathStep } from "../values/path.ts";
import { problem, type Problem } from "../values/problem.ts";
import { describeType, DYNAMIC, typesEqual, type Type } from "../values/type.ts";
import { isMapping, mapValue, nullValue, objectValue, tupleValue, withItems, type Value } from "../values/value.ts";
import { mapMembers, mapObjects } from "./members.ts";

/**
 * The configuration with prior values at the ignored paths; on a create, the configuration itself. Without a schema
 * it edits a planned value instead, where computed attributes belong.
 */
export function ignoreChanges(
  schema: BlockSchema | undefined,
  prior: Value,
  config: Value,
  ignored: "all" | readonly Path[],
): Value {
  if (prior.kind === "null" || config.kind === "null") return config;
  if (ignored === "all") return schema ? asConfiguration(schema, prior) : prior;
  return ignored.reduce<Value>((edited, path) => keepPrior(prior, edited, path), config);
}

/** A provider refuses a configuration that sets what only it may set. */
function asConfiguration(schema: BlockSchema, object: Value): Value {
  return mapMembers(schema, object, (value, { attribute, nested }) => {
    if (attribute?.computed && !attribute.optional) return nullValue(attribute.type);
    return nested ? mapObjects(nested, value, asConfiguration) : value;
  });
}

/**
 * A path counts only where both sides have it, except that its last step may name a key that one side lacks.
 * `exact` says that the way here had brackets for each map and a dot for each object, which OpenTofu needs.
 */
function keepPrior(prior: Value, config: Value, [step, ...rest]: Path, exact = true): Value {
  if (!step) return prior;
  if (rest.length === 0 && step.kind !== "index") {
    // OpenTofu takes only maps apart, and ignores all of anything else. Ignoring less could replace what it leaves alone.
    if (exact && step.kind === "key" && config.type.kind !== "map") return prior;
    return withMarks(keepPriorKey(prior, config, step.name), config.marks);
  }
  const [before, given] = [childAt(prior, step), childAt(config, step)];
  if (!before || !given) return config;
  const fitsHolder = (step.kind === "key") === (config.kind === "map");
  const kept = keepPrior(withMarks(before, prior.marks), given, rest, exact && fitsHolder);
  return kept === given ? config : withMarks(withChild(config, step, kept), config.marks);
}

function keepPriorKey(prior: Value, config: Value, name: string): Value {
  const key: PathStep = { kind: "key", name };
  const before = childAt(prior, key);
  if (config.kind === "null") {
    const isMap = prior.kind === "map" || config.type.kind === "map";
    return before && isMap ? mapValue(before.type, [[name, before]]) : config;
  }
  // As in OpenTofu, an attribute of a sensitive object stays sensitive, and an element of a map does not.
  const kept = before && config.kind === "object" ? withMarks(before, prior.marks) : before;
  // An object that did not exist has no attribute to keep: the configured one is new as a whole.
  const comparable = isMapping(prior) || (prior.kind === "null" && config.kind === "map");
  return comparable && isMapping(config) ? withChild(config, key, kept) : config;
}

/** Under a dynamic attribute the prior child may be of another type, which only a tuple or an object can hold. */
function withChild(holder: Value, step: PathStep, child: Value | undefined): Value {
  const fits = (element: Type): boolean => !child || typesEqual(child.type, element);
  if (step.kind === "index") {
    if (!child || (holder.kind !== "list" && holder.kind !== "tuple")) return holder;
    const items = holder.items.with(step.index, child);
    return holder.kind === "list" && fits(holder.type.element) ? withItems(holder, items) : tupleValue(items);
  }
  if (!isMapping(holder)) return holder;
  const entries = new Map(holder.entries);
  if (child) entries.set(step.name, child);
  else entries.delete(step.name);
  if (holder.kind === "map" && fits(holder.type.element)) return mapValue(holder.type.element, entries);
  return objectValue(entries, holder.type);
}

/** Why a path in `ignore_changes` can lead nowhere in this schema. The problem's path is the part that does exist. */
export function checkIgnoredPath(schema: BlockSchema, path: Path): Problem | undefined {
  let type: Type = impliedType(schema);
  for (const [depth, step] of path.entries()) {
    const next = typeAfter(type, step);
    if (typeof next === "string") return problem(next, path.slice(0, depth));
    type = next;
  }
  return undefined;
}

/** The type that a step leads to, or why it cannot be taken. */
function typeAfter(type: Type, step: PathStep): Type | string {
  const name = String(selector(step));
  switch (type.kind) {
    case "dynamic":
      return DYNAMIC;
    case "map":
      return type.element;
    case "object":
      return (
        type.attributes.get(name) ??
        `there is no argument, nested block or attribute named "${name}".${didYouMean(name, type.attributes.keys())}`
      );
    case "list":
    case "tuple":
      if (!/^\d+$/.test(name)) return `this is a list, so an index must follow, as in [0].${name}.`;
      if (type.kind !== "tuple") return type.element;
      return type.elements[Number(name)] ?? `this tuple has only ${type.elements.length} elements.`;
    case "set":
      return "this is a set, whose elements have no index or key. Ignore the set as a whole.";
    default:
      return `this is a ${describeType(type)}, which has nothing inside it.`;
  }
}
