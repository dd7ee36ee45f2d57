// What plan JSON says beside the changes: the checks, and in cairn's own the causes, the renames and the warnings.
import type { ObjectId } from "../../addresses/resource.ts";
import { isRootCauseKind, type RootCause } from "../../plan/causes.ts";
import type { Plan } from "../../plan/plan.ts";
import type { CheckResult, CheckStatus } from "../../state/state.ts";
import type { Json, JsonObject } from "../../values/encodings/json-text.ts";
import type { Caused } from "./causes.ts";
import { locationFrom } from "./changes.ts";
import { fieldsOf, itemsOf, textOf, textsOf } from "./json-shapes.ts";

const objectsOf = (json: Json | undefined): JsonObject[] => itemsOf(json).map(fieldsOf);
const idOf = (json: Json | undefined): ObjectId => (textOf(json) ?? "") as ObjectId;
const statusOf = (json: Json | undefined): CheckStatus =>
  json === "pass" || json === "fail" || json === "error" ? json : "unknown";

export function checksFrom(json: JsonObject): CheckResult[] {
  return objectsOf(json.checks).map(({ address, status, instances }) => {
    const { kind, to_display: block } = fieldsOf(address);
    return {
      kind: kind === "resource" || kind === "var" || kind === "check" ? kind : "output",
      block: textOf(block) ?? "",
      status: statusOf(status),
      instances: objectsOf(instances).map((instance) => ({
        address: textOf(fieldsOf(instance.address).to_display) ?? "",
        status: statusOf(instance.status),
        messages: objectsOf(instance.problems).map(({ message }) => textOf(message) ?? ""),
      })),
    };
  });
}

export function remarksFrom(json: JsonObject): Pick<Plan, "renames" | "warnings"> {
  const { renames, warnings } = fieldsOf(json.cairn);
  return {
    renames: objectsOf(renames).map(({ from, to, implied, objects }) => ({
      from: idOf(from),
      to: idOf(to),
      implied: implied ? objectsOf(implied).map((move) => ({ from: idOf(move.from), to: idOf(move.to) })) : undefined,
      objects: objectsOf(objects).map((pair) => [idOf(pair.from), idOf(pair.to)] as const),
    })),
    warnings: objectsOf(warnings).map(({ summary, detail, address, location }) => ({
      summary: textOf(summary) ?? "",
      detail: textOf(detail) ?? "",
      address: textOf(address),
      location: locationFrom(location),
    })),
  };
}

/** Nothing unless cairn wrote the JSON. */
export function statedCauses(json: JsonObject): ({ readonly each: Caused[] } & Pick<Plan, "rootCauses">) | undefined {
  const roots = objectsOf(fieldsOf(json.cairn).root_causes);
  if (roots.length === 0) return undefined;
  const each = objectsOf(json.resource_changes).map(({ caused_by: causes, cairn }): Caused => {
    const { root_cause: root, is_root: isRoot, differences } = fieldsOf(cairn);
    return {
      causedBy: textsOf(causes).map(idOf),
      rootCause: isRoot === true && typeof root === "number" ? root : undefined,
      differences: objectsOf(differences).map(({ attribute, location, fed_by: names }) => ({
        attribute: textOf(attribute) ?? "",
        location: locationFrom(location),
        fedBy: textsOf(names),
      })),
    };
  });
  const rootCauses = roots.map(({ kind, subject, location, set_by: setBy, uncertain }): RootCause => ({
    kind: isRootCauseKind(kind) ? kind : "unknown",
    subject: textOf(subject) ?? "",
    location: locationFrom(location),
    setBy: textOf(setBy),
    uncertain: uncertain === true || undefined,
  }));
  return { each, rootCauses };
}
