import type { BlockSchema } from "../schema/schema.ts";
import { sameContent } from "../values/equality.ts";
import { groupBy } from "../values/maps.ts";
import { compareNumbers, type Num } from "../values/numbers/number.ts";
import { attributeStep, childAt, type Path } from "../values/path.ts";
import { problem, under, type Problem } from "../values/problem.ts";
import { describeType, isCollection, type Type } from "../values/type.ts";
import { attributeOf, isMapping, isSequence, isWhollyKnown, NULL } from "../values/value.ts";
import type { Bound, Refinements, SetValue, Value } from "../values/value.ts";
import { fingerprintAt } from "./fingerprint-at.ts";
import { normalizeLegacy } from "./legacy.ts";
import { membersOf, stepsInto } from "./members.ts";

/**
 * Where `actual` is not something that `planned` could have turned into: known values must stay, and unknown ones
 * keep to their type and refinements. `actual` may still hold unknown values. No message quotes a value.
 */
export function checkCompatible(schema: BlockSchema, planned: Value, actual: Value): Problem[] {
  if (sameContent(planned, actual)) return [];
  if (!isMapping(planned) || !isMapping(actual)) return checkValue(planned, actual);
  const [expected, found] = [normalizeLegacy(schema, planned), normalizeLegacy(schema, actual)];
  const all: Problem[] = [];
  membersOf(schema).forEach(({ attribute }, name) => {
    const problems = checkValue(attributeOf(expected, name) ?? NULL, attributeOf(found, name) ?? NULL);
    // The keys inside a sensitive attribute are secrets too.
    const told = attribute?.sensitive ? problems.slice(0, 1).map(({ message }) => problem(message)) : problems;
    for (const each of told) all.push(under(attributeStep(name), each));
  });
  return all;
}

export function checkValue(planned: Value, actual: Value): Problem[] {
  if (planned === actual || planned.type.kind === "dynamic") return [];
  if (planned.kind === "unknown") return checkUnknown(planned.type, planned.refinements ?? {}, actual);
  if (actual.kind === "unknown") return [problem("it was known, but is now unknown")];
  if (planned.kind === "null") return actual.kind === "null" ? [] : [problem("it was null, but now has a value")];
  if (actual.kind === "null") return [problem("it had a value, but is now null")];
  if (planned.kind !== actual.kind) return [typeProblem(planned.type, actual.type)];
  if (planned.kind === "set" && actual.kind === "set") return checkSet(planned, actual);
  if (isSequence(planned) || isMapping(planned)) return checkChildren(planned, actual);
  return sameContent(planned, actual) ? [] : [problem("its value has changed")];
}

function typeProblem(planned: Type, actual: Type): Problem {
  return problem(`its type has changed from ${describeType(planned)} to ${describeType(actual)}`);
}

function checkChildren(planned: Value, actual: Value): Problem[] {
  const kept = stepsInto(planned).flatMap(([step, child]) => {
    const now = childAt(actual, step);
    return (now ? checkValue(child, now) : [problem("it has vanished")]).map((each) => under(step, each));
  });
  const added = stepsInto(actual).filter(([step]) => !childAt(planned, step));
  return [...kept, ...added.map(([step]) => problem("it has appeared", [step]))];
}

function checkUnknown(type: Type, refinements: Refinements, actual: Value): Problem[] {
  if (!conforms(actual.type, type)) return [typeProblem(type, actual.type)];
  const broken = brokenPromise(refinements, actual);
  return broken === undefined ? [] : [problem(broken)];
}

/** A dynamic part on either side may still turn out to be anything. */
function conforms(actual: Type, wanted: Type): boolean {
  if (actual === wanted || wanted.kind === "dynamic" || actual.kind === "dynamic") return true;
  if (actual.kind !== wanted.kind) return false;
  if (isCollection(actual) && isCollection(wanted)) return conforms(actual.element, wanted.element);
  const partsOf = (type: Type): ReadonlyMap<string | number, Type> =>
    type.kind === "object" ? type.attributes : new Map(type.kind === "tuple" ? type.elements.entries() : []);
  const [has, needs] = [partsOf(actual), partsOf(wanted)];
  return has.size === needs.size && [...needs].every(([at, part]) => has.has(at) && conforms(has.get(at)!, part));
}

function brokenPromise(refinements: Refinements, actual: Value): string | undefined {
  const { notNull, prefix = "", lower, upper, minLength = 0, maxLength = Infinity } = refinements;
  if (actual.kind === "null") return notNull ? "it was certain to have a value, but is now null" : undefined;
  if (actual.kind === "string") return actual.value.startsWith(prefix) ? undefined : "it does not start as planned";
  if (actual.kind === "number") {
    return isPast(actual.value, lower, -1) || isPast(actual.value, upper, 1) ? "it is out of its range" : undefined;
  }
  if (!isSequence(actual) && !isMapping(actual)) return undefined;
  const most = isSequence(actual) ? actual.items.length : actual.entries.size;
  const fewest = actual.kind === "set" && !isWhollyKnown(actual) ? 1 : most;
  return most < minLength || fewest > maxLength ? "its length is out of its range" : undefined;
}

function isPast(value: Num, bound: Bound | undefined, direction: 1 | -1): boolean {
  if (!bound) return false;
  const order = compareNumbers(value, bound.value) * direction;
  return order > 0 || (order === 0 && !bound.inclusive);
}

/** Elements that held unknown values may merge, so each needs a counterpart, but not one of its own. */
function checkSet(planned: SetValue, actual: SetValue): Problem[] {
  if (sameContent(planned, actual)) return [];
  if (actual.items.length > planned.items.length) {
    return [problem(`it had ${planned.items.length} elements, but now has ${actual.items.length}`)];
  }
  const unexplained = new Set(actual.items);
  let vanished = false;
  for (const { paths, items } of byKnownPaths(planned.items)) {
    const keyOf = fingerprintAt(paths);
    const candidates = groupBy(actual.items, keyOf);
    for (const [key, alike] of groupBy(items, keyOf)) {
      const found = candidates.get(key) ?? [];
      const fits = (item: Value, now: Value): boolean => checkValue(item, now).length === 0;
      vanished ||= alike.some((item) => !found.some((now) => fits(item, now)));
      for (const now of found) if (alike.some((item) => fits(item, now))) unexplained.delete(now);
    }
  }
  if (vanished) return [problem("a planned element has vanished or changed")];
  return unexplained.size > 0 ? [problem("an element has appeared that was not planned")] : [];
}

/** Elements that are known in the same places can look up their counterparts by what they hold there. */
function byKnownPaths(items: readonly Value[]): { paths: Path[]; items: Value[] }[] {
  const groups = groupBy(items, (item) => JSON.stringify(knownPaths(item, [])));
  return Array.from(groups.values(), (group) => ({ paths: knownPaths(group[0]!, []), items: group }));
}

function knownPaths(value: Value, at: Path): Path[] {
  if (isSettled(value)) return [at];
  return value.kind === "set" ? [] : stepsInto(value).flatMap(([step, child]) => knownPaths(child, [...at, step]));
}

function isSettled(value: Value): boolean {
  if (value.kind === "unknown" || value.type.kind === "dynamic") return false;
  return stepsInto(value).every(([, child]) => isSettled(child));
}
