// Marks are stripped for a provider call and restored where they were. A provider that copies a secret to another
// attribute therefore hands it back unmarked, and from there it flows on unmarked. This finds such copies.
import type { BlockSchema } from "../../schema/schema.ts";
import { sameContent } from "../../values/equality.ts";
import { hasSensitive, markedPaths, markPaths, secretsIn, withMarks } from "../../values/marks.ts";
import { formatNumber } from "../../values/numbers/number-text.ts";
import { attributeStep, childAt } from "../../values/path.ts";
import { mapChildren } from "../../values/transform.ts";
import { attributeOf, childrenOf, isMapping, SENSITIVE, type Value } from "../../values/value.ts";
import { isSecret } from "./pair.ts";
import { Secrets } from "./secrets.ts";

/** The versions of one object, such as before and after a change. */
export interface Versions {
  readonly values: readonly Value[];
  readonly schema: BlockSchema | undefined;
}

/** The secrets that came back unmarked in any of the objects. Whatever holds one is masked, wherever it is. */
export function echoedSecrets(objects: Iterable<Versions>): Secrets {
  const echoed = new Secrets();
  for (const { values, schema } of objects) {
    if (!values.some(hasSensitive)) continue;
    const own = new Secrets(values.flatMap((value) => secretsIn(value)));
    for (const [name, value] of values.flatMap((each) => (isMapping(each) ? [...each.entries] : []))) {
      // What a provider cannot set has come from the configuration, with the marks that it should have.
      const attribute = schema?.attributes.get(name);
      if (attribute && !attribute.computed && !attribute.nested) continue;
      for (const secret of unmarkedSecrets(value, own)) echoed.add(secret);
    }
  }
  return echoed;
}

function unmarkedSecrets(value: Value, secrets: Secrets): string[] {
  if (isSecret(value)) return [];
  if (value.kind === "string") return secrets.foundIn(value.value);
  if (value.kind === "number") return secrets.foundIn(formatNumber(value.value));
  const keys = value.kind === "map" ? [...value.entries.keys()].flatMap((key) => secrets.foundIn(key)) : [];
  return keys.concat([...childrenOf(value)].flatMap((child) => unmarkedSecrets(child, secrets)));
}

/** Marks whatever holds one of the secrets. Where `counterpart` is marked, a diff masks both sides already. */
export function maskEchoes(value: Value, secrets: Secrets, counterpart?: Value): Value {
  if (isSecret(counterpart)) return value;
  if (secrets.isEmpty || unmarkedSecrets(value, secrets).length === 0) return value;
  const inKey = value.kind === "map" && [...value.entries.keys()].some((key) => secrets.foundIn(key).length > 0);
  if (inKey || value.kind === "string" || value.kind === "number") return withMarks(value, SENSITIVE);
  return mapChildren(value, (child, step) =>
    // Elements are paired by content and not by position, so one may well be drawn alone.
    maskEchoes(child, secrets, counterpart && isMapping(value) ? childAt(counterpart, step) : undefined),
  );
}

/** `terraform_data` gives its `input` back as `output`. Marking that by place also covers what is too short to find. */
export function maskOutputLikeInput(object: Value, versions: readonly Value[]): Value {
  const output = attributeOf(object, "output");
  if (!output) return object;
  const paths = versions.flatMap((version) => {
    const input = attributeOf(version, "input");
    return input && hasSensitive(input) && sameContent(input, output) ? markedPaths(input, SENSITIVE) : [];
  });
  const below = paths.map((path) => [attributeStep("output"), ...path]);
  return markPaths(object, below, SENSITIVE);
}
