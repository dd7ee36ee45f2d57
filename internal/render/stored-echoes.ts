// The secrets that providers echoed into a state, for whatever prints values from it.
import type { BlockSchema } from "../schema/schema.ts";
import type { StateObject } from "../state/state.ts";
import { markedPaths } from "../values/marks.ts";
import { SENSITIVE } from "../values/value.ts";
import { echoedSecrets, maskEchoes, maskOutputLikeInput, type Versions } from "./diff/echoes.ts";
import type { Secrets } from "./diff/secrets.ts";
import { storedValue } from "./stored-value.ts";

export type SchemaOfObject = (object: StateObject) => BlockSchema | undefined;

export const holdsSecret = ({ sensitivePaths }: StateObject): boolean => sensitivePaths.length > 0;

/** Only the objects that may be the source of an echo, so that the others need no schema and no decoding. */
export function secretHolders(objects: Iterable<StateObject>, schemaOf: SchemaOfObject): Versions[] {
  return [...objects].filter(holdsSecret).map((object) => {
    const schema = schemaOf(object);
    return { values: [storedValue(object, schema)], schema };
  });
}

export function secretsOfState(objects: Iterable<StateObject>, schemaOf: SchemaOfObject): Secrets {
  return echoedSecrets(secretHolders(objects, schemaOf));
}

/** The objects with each echo marked as sensitive, so that whatever is computed from one is sensitive too. */
export function withEchoesMarked(objects: readonly StateObject[], schemaOf: SchemaOfObject): StateObject[] {
  const secrets = secretsOfState(objects, schemaOf);
  return objects.map((object) => {
    if (secrets.isEmpty && !holdsSecret(object)) return object;
    const value = storedValue(object, schemaOf(object));
    const masked = maskEchoes(maskOutputLikeInput(value, [value]), secrets);
    return { ...object, sensitivePaths: markedPaths(masked, SENSITIVE) };
  });
}
