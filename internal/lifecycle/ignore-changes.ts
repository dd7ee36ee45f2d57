import type { Diagnostic } from "../diagnostics/diagnostic.ts";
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

/** A path counts only where both sides have it, except that its last step may name a key that one side lacks. */
function keepPrior(prior: Value, config: Value, [step, ...rest]: Path): Value {
  if (!step) return prior;
  if (rest.length === 0 && step.kind === "key") {
    // OpenTofu takes only maps apart, and ignores all of anything else. Ignoring less could replace what it leaves alone.
    return config.type.kind === "map" ? withMarks(keepPriorKey(prior, config, step), config.marks) : prior;
  }
  const [before, given] = [prior, config].map((holder) =>
    suits(step, holder.type) ? childAt(holder, step) : undefined,
  );
  if (!before || !given) return config;
  const kept = keepPrior(withMarks(before, prior.marks), given, rest);
  return kept === given ? config : withMarks(withChild(config, step, kept), config.marks);
}

/** Unlike an expression, such a path needs brackets for a map and a dot for an object. */
function suits(step: PathStep, holder: Type): boolean {
  return (step.kind === "key") === (holder.kind === "map");
}

function keepPriorKey(prior: Value, config: Value, key: PathStep & { kind: "key" }): Value {
  const before = childAt(prior, key);
  if (config.kind === "null") return before ? mapValue(before.type, [[key.name, before]]) : config;
  return isMapping(prior) || prior.kind === "null" ? withChild(config, key, before) : config;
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

/**
 * Why a path in `ignore_changes` can lead nowhere in this schema. The problem's path is the part that does exist.
 * One that is only spelt wrongly gets a warning, since OpenTofu accepts it.
 */
export function checkIgnoredPath(
  schema: BlockSchema,
  path: Path,
): (Problem & Pick<Diagnostic, "severity">) | undefined {
  let type: Type = impliedType(schema);
  let misspelt: Problem | undefined;
  for (const [depth, step] of path.entries()) {
    const next = typeAfter(type, step);
    if (typeof next === "string") return { ...problem(next, path.slice(0, depth)), severity: "error" };
    if (type.kind === "map" && step.kind === "attribute")
      misspelt ??= problem(
        `This is a map, so nothing is ignored unless you write ["${step.name}"].`,
        path.slice(0, depth),
      );
    type = next;
  }
  return misspelt && { ...misspelt, severity: "warning" };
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
        `There is no argument, nested block or attribute named "${name}".${didYouMean(name, type.attributes.keys())}`
      );
    case "list":
    case "tuple":
      if (!/^\d+$/.test(name)) return `This is a list, so an index must follow, as in [0].${name}.`;
      if (type.kind !== "tuple") return type.element;
      return type.elements[Number(name)] ?? `This tuple has only ${type.elements.length} elements.`;
    case "set":
      return "This is a set, whose elements have no index or key. Ignore the set as a whole.";
    default:
      return `This is a ${describeType(type)}, which has nothing inside it.`;
  }
}
