// Marks are taken off for a provider call and put back where they were. A provider that copies a secret to another
// attribute therefore hands it back unmarked, and from there it flows on unmarked. This finds such copies.
import { isDeepStrictEqual } from "node:util";
import type { BlockSchema } from "../schema/schema.ts";
import type { State, StateObject } from "../state/state.ts";
import { isJsonArray } from "../values/encodings/json-text.ts";
import { sameContent } from "../values/equality.ts";
import { hasSensitive, markedPaths, markPaths } from "../values/marks.ts";
import { attributeStep } from "../values/path.ts";
import { foundUnmarked, searchFor, textsIn, type Secrets } from "../values/secrets.ts";
import { attributeOf, isMapping, SENSITIVE, stringValue, type Value } from "../values/value.ts";
import { storedValue } from "./stored-value.ts";

/** A shorter secret, such as the name of a region, is likely to stand in a data source by chance. */
const SHORTEST_READ_BACK = 12;

/** A field of an instance in the state. A provider owns the private data, and other engines pass over this. */
const COMPUTED_FIELD = "cairn_masked";

export type SchemaOfObject = (object: StateObject) => BlockSchema | undefined;

/** Learns the secrets of one object, and its copies of them. `versions` are such as before and after a change. */
export function learnObject(secrets: Secrets, versions: readonly Value[], schema: BlockSchema | undefined): void {
  if (!versions.some(hasSensitive)) return;
  for (const version of versions) secrets.learn(version);
  for (const version of versions) {
    const output = attributeOf(markOutputLikeInput(version, versions), "output");
    if (output && output !== attributeOf(version, "output")) secrets.addCopies(textsIn(output, "marked"));
  }
  const suspects = versions
    .flatMap((version) => setByProvider(version, schema))
    .filter((value) => secrets.mayHoldNewCopy(value));
  if (suspects.length === 0) return;
  const own = versions.flatMap((version) => textsIn(version, "marked"));
  // A provider may also take a secret out of the longer string that it was given.
  const wanted = searchFor([...own, ...own.flatMap((text) => secrets.knownIn(stringValue(text)))]);
  for (const value of suspects) secrets.addCopies(foundUnmarked(value, wanted));
}

/** What a provider cannot set has come from the configuration, with the marks that it should have. */
function setByProvider(object: Value, schema: BlockSchema | undefined): Value[] {
  return [...(isMapping(object) ? object.entries : [])].flatMap(([name, value]) => {
    const attribute = schema?.attributes.get(name);
    return !attribute || attribute.computed || attribute.nested ? [value] : [];
  });
}

/** The same for stored objects. Only those that hold a secret are decoded, and need a schema. */
export function learnStored(secrets: Secrets, objects: Iterable<StateObject>, schemaOf?: SchemaOfObject): void {
  for (const object of objects) {
    secrets.addCopies(notedCopies(object));
    secrets.addComputed(notedComputed(object));
    if (!holdsSecret(object)) continue;
    const schema = schemaOf?.(object);
    learnObject(secrets, [storedValue(object, schema)], schema);
  }
}

export const holdsSecret = ({ sensitivePaths }: StateObject): boolean => sensitivePaths.length > 0;

/** The objects with each copy marked as sensitive, so that whatever is computed from one is sensitive too. */
export function withCopiesMarked(
  secrets: Secrets,
  objects: readonly StateObject[],
  schemaOf: SchemaOfObject,
): StateObject[] {
  learnStored(secrets, objects, schemaOf);
  return objects.map((object) => {
    if (!secrets.hasCopies && !holdsSecret(object)) return object;
    const marked = markObjectCopies(secrets, storedValue(object, schemaOf(object)));
    return { ...object, sensitivePaths: markedPaths(marked, SENSITIVE) };
  });
}

/** One version of an object for display, with a mark on each copy. */
export function markObjectCopies(
  secrets: Secrets,
  version: Value,
  versions: readonly Value[] = [version],
  counterpart?: Value,
): Value {
  return secrets.markCopies(markOutputLikeInput(version, versions), counterpart);
}

/** `terraform_data` gives its `input` back as `output`. Marking that by place also covers what is too short to find. */
function markOutputLikeInput(object: Value, versions: readonly Value[]): Value {
  const output = attributeOf(object, "output");
  if (!output || !versions.some(hasSensitive)) return object;
  const paths = versions.flatMap((version) => {
    const input = attributeOf(version, "input");
    return input && hasSensitive(input) && sameContent(input, output) ? markedPaths(input, SENSITIVE) : [];
  });
  const below = paths.map((path) => [attributeStep("output"), ...path]);
  return markPaths(object, below, SENSITIVE);
}

/**
 * The private data of a data source, which no provider uses: the copies that it holds. Nothing else in a state tells
 * which outputs of another state were sensitive.
 */
export function noteOfCopies(secrets: Secrets, value: Value, schema: BlockSchema): string | undefined {
  learnObject(secrets, [value], schema);
  // It may read back a secret that it was not given, such as the content of a file that a resource wrote.
  const readBack = setByProvider(value, schema).flatMap((attribute) => secrets.knownIn(attribute));
  secrets.addCopies(readBack.filter(({ length }) => length >= SHORTEST_READ_BACK));
  const copies = secrets.copiesIn(value);
  return copies.length === 0 ? undefined : noteOf(copies);
}

/**
 * Later commands show what functions made of the copies without computing it, so each object notes what it holds of
 * that. One object with a secret also notes what the outputs hold. Gives the objects whose note must change.
 */
export function withComputedNoted(
  secrets: Secrets,
  { objects, outputs }: Pick<State, "objects" | "outputs">,
): StateObject[] {
  const inOutputs = secrets.computedIn(Array.from(outputs.values(), ({ value }) => value));
  const sources =
    inOutputs.length > 0 ? [...objects].filter(([, each]) => holdsSecret(each) || notedCopies(each).length > 0) : [];
  const [keeper] = sources.map(([id]) => id).sort();
  const changed: StateObject[] = [];
  for (const [id, object] of objects) {
    if (!secrets.hasComputed && !object.extra) continue;
    const own = secrets.computedIn([storedValue(object, undefined)]);
    const note = [...new Set(id === keeper ? [...own, ...inOutputs] : own)].sort();
    if (isDeepStrictEqual(note, notedComputed(object))) continue;
    changed.push({ ...object, extra: { ...object.extra, [COMPUTED_FIELD]: note.length > 0 ? note : undefined } });
  }
  return changed;
}

function notedComputed({ extra }: StateObject): string[] {
  const note = extra?.[COMPUTED_FIELD];
  return isJsonArray(note) ? note.filter((text) => typeof text === "string") : [];
}

function noteOf(copies: readonly string[]): string {
  return Buffer.from(JSON.stringify({ copies: [...new Set(copies)].sort() })).toString("base64");
}

function notedCopies(object: StateObject): string[] {
  if (object.address.mode !== "data" || object.private === undefined) return [];
  try {
    const { copies } = JSON.parse(Buffer.from(object.private, "base64").toString()) as { copies: unknown[] };
    return copies.filter((copy) => typeof copy === "string");
  } catch {
    // Another tool wrote it.
    return [];
  }
}
