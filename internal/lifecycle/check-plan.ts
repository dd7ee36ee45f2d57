import type { BlockSchema } from "../schema/schema.ts";
import { sameContent } from "../values/equality.ts";
import { attributeStep, childAt } from "../values/path.ts";
import { problem, under, type Problem } from "../values/problem.ts";
import { attributeOf, isWhollyKnown, NULL, type Value } from "../values/value.ts";
import { holdsOne, membersOf, objectsIn, stepsInto, type Member, type Nested } from "./members.ts";
import { withoutWriteOnly } from "./write-only.ts";

/** Where a provider's plan departs from the configuration further than it may. No message quotes a value. */
export function checkPlanned(schema: BlockSchema, prior: Value, config: Value, planned: Value): Problem[] {
  return checkObject(schema, prior, withoutWriteOnly(schema, config), planned);
}

const partOf = (object: Value, name: string): Value => attributeOf(object, name) ?? NULL;

function checkObject(schema: BlockSchema, prior: Value, config: Value, planned: Value): Problem[] {
  if (sameContent(config, planned)) return [];
  const absent = checkPresence(config, planned);
  if (absent) return [absent];
  const problems: Problem[] = [];
  membersOf(schema).forEach((member, name) => {
    const found = checkMember(member, partOf(prior, name), partOf(config, name), partOf(planned, name));
    found.forEach((each) => problems.push(under(attributeStep(name), each)));
  });
  return problems;
}

/** For two values that differ: the problem when either is null or unknown. */
function checkPresence(config: Value, planned: Value): Problem | undefined {
  if (config.kind === "null") return problem("it is planned, but the configuration does not have it");
  if (config.kind === "unknown") return problem("it is planned as known, but its configuration is not known yet");
  if (planned.kind === "null") return problem("it is configured, but planned as null");
  return planned.kind === "unknown" ? problem("it is configured, but planned as unknown") : undefined;
}

function checkMember({ attribute, nested }: Member, prior: Value, config: Value, planned: Value): Problem[] {
  // By keeping the prior value, a provider says that the configured one means the same.
  const mayKeep = attribute && !attribute.writeOnly && config.kind !== "null" && prior.kind !== "null";
  if ((mayKeep && sameContent(prior, planned)) || sameContent(config, planned)) return [];
  if (attribute?.writeOnly) return [problem("it is write-only, so it must be planned as null")];
  if (attribute && config.kind === "null") {
    return attribute.computed ? [] : [problem("a value is planned, but it is neither configured nor computed")];
  }
  if (!nested) return [problem("the planned value is neither the configured nor the prior one")];
  if (holdsOne(nested)) return checkObject(nested.block, prior, config, planned);
  const absent = checkPresence(config, planned);
  if (absent) return [absent];
  if (nested.nesting !== "set") return checkElements(nested, prior, config, planned);
  return attribute ? checkSetSize(nested, config, planned) : checkSetOfBlocks(nested, planned);
}

function countProblem(configured: number, planned: number): Problem {
  return problem(`the configuration has ${configured} of them, but the plan has ${planned}`);
}

function checkElements({ block }: Nested, prior: Value, config: Value, planned: Value): Problem[] {
  const [given, found] = [stepsInto(config), stepsInto(planned)];
  if (given.length !== found.length) return [countProblem(given.length, found.length)];
  return given.flatMap(([step, object]) =>
    checkObject(block, childAt(prior, step) ?? NULL, object, childAt(planned, step) ?? NULL).map((each) =>
      under(step, each),
    ),
  );
}

/** A planned element may mix configured and prior values, so a set's elements cannot be paired up and compared. */
function checkSetSize(nested: Nested, config: Value, planned: Value): Problem[] {
  const [given, found] = [objectsIn(nested, config).length, objectsIn(nested, planned).length];
  // Elements that hold unknown values may turn out to be one and the same.
  const fewest = (set: Value, size: number): number => (isWhollyKnown(set) ? size : 1);
  return fewest(config, given) > found || fewest(planned, found) > given ? [countProblem(given, found)] : [];
}

/** OpenTofu does not count the blocks of a set, and providers rely on that. */
function checkSetOfBlocks(nested: Nested, planned: Value): Problem[] {
  const hasUnknown = objectsIn(nested, planned).some(({ kind }) => kind === "unknown");
  return hasUnknown ? [problem("a block is planned as unknown, which only its attributes may be")] : [];
}
