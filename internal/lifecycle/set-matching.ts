// A set's elements have no index or key, so a configured one is paired with a prior one by content.
import type { BlockSchema } from "../schema/schema.ts";
import { sameContent } from "../values/equality.ts";
import { groupBy } from "../values/maps.ts";
import { attributeStep, childAt, type Path, type PathStep } from "../values/path.ts";
import { attributeOf, isMapping, NULL, type Value } from "../values/value.ts";
import { fingerprintAt } from "./fingerprint-at.ts";
import { holdsOne, membersOf, stepsInto, type Member } from "./members.ts";

/**
 * Gives, for each of `configs` in turn, the first unclaimed prior element that differs from it only in computed
 * attributes which it leaves null.
 */
export function priorFinder(
  schema: BlockSchema,
  priors: readonly Value[],
  configs: readonly Value[],
): (config: Value) => Value | undefined {
  const paths = decisivePaths(schema, priors.filter(isMapping), configs.filter(isMapping), []);
  const keyOf = fingerprintAt(paths);
  // Each list is in reverse, so that claiming the first candidate costs nothing.
  const unclaimed = groupBy(priors.toReversed(), keyOf);
  return (config) => {
    const candidates = unclaimed.get(keyOf(config)) ?? [];
    const at = candidates.findLastIndex((prior) => couldComeFrom(schema, prior, config));
    return at < 0 ? undefined : candidates.splice(at, 1)[0];
  };
}

function couldComeFrom(schema: BlockSchema, prior: Value, config: Value): boolean {
  if (!isMapping(prior)) return true;
  for (const [name, member] of membersOf(schema)) {
    const [before, given] = [attributeOf(prior, name) ?? NULL, attributeOf(config, name)];
    if (!given || !(sameContent(before, given) || memberCouldComeFrom(member, before, given))) return false;
  }
  return true;
}

/** As in OpenTofu, an inner set must be equal, while an inner list or map may have gained elements. */
function memberCouldComeFrom({ attribute, nested }: Member, prior: Value, config: Value): boolean {
  if (nested?.nesting === "set" || config.type.kind === "set") return false;
  if (attribute && config.kind === "null") return attribute.computed === true;
  if (!nested) return false;
  if (holdsOne(nested)) return couldComeFrom(nested.block, prior, config);
  return stepsInto(prior).every(([step, object]) => {
    const given = childAt(config, step);
    return given !== undefined && couldComeFrom(nested.block, object, given);
  });
}

/** The places where any matching pair of these elements is equal. Grouping by them spares trying every pair. */
function decisivePaths(schema: BlockSchema, priors: readonly Value[], configs: readonly Value[], at: Path): Path[] {
  if (priors.length === 0 || !priors.every(isMapping) || !configs.every(isMapping)) return [];
  const down = (values: readonly Value[], step: PathStep): Value[] => values.map((each) => childAt(each, step) ?? NULL);
  return [...membersOf(schema)].flatMap(([name, { attribute, nested }]) => {
    const member = attributeStep(name);
    const [before, given, path] = [down(priors, member), down(configs, member), [...at, member]];
    if (attribute?.computed && given.some(({ kind }) => kind === "null")) return [];
    if (!nested || nested.nesting === "set") return [path];
    if (holdsOne(nested)) return decisivePaths(nested.block, before, given, path);
    const smallest = before.map(stepsInto).reduce((a, b) => (b.length < a.length ? b : a));
    return smallest.flatMap(([step]) =>
      decisivePaths(nested.block, down(before, step), down(given, step), [...path, step]),
    );
  });
}
