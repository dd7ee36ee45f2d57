// The `show -json` of OpenTofu, Terraform or cairn, as something to review.
import { parsePattern } from "../../addresses/parse.ts";
import { blockId, blockOf, objectId, type ObjectAddress } from "../../addresses/resource.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import type { Change, Deferred } from "../../plan/plan.ts";
import { secretsOfPlan } from "../../render/diff/change.ts";
import { isJsonArray, parseJson, type Json, type JsonObject } from "../../values/encodings/json-text.ts";
import type { Subject } from "../review/subject.ts";
import { invocationsFrom } from "./actions.ts";
import { inferCauses, type Item } from "./causes.ts";
import { changeFrom, hasSecrets, outputChangeFrom, pathOf } from "./changes.ts";
import { fieldsOf, itemsOf, NotAPlan, textOf } from "./json-shapes.ts";
import { blockLinks } from "./links.ts";
import { checksFrom, remarksFrom, statedCauses } from "./remarks.ts";

const ADVICE = 'Give a plan that cairn saved, or what "tofu show -json PLAN" prints.';

export function subjectFromJson(bytes: Buffer, name: string, diagnostics: Diagnostics): Subject | undefined {
  try {
    return subjectOf(checked(textIn(bytes)));
  } catch (error) {
    if (!(error instanceof NotAPlan)) throw error;
    diagnostics.error("Cannot use the plan file", `${name} ${error.message}`);
    return undefined;
  }
}

/** PowerShell redirects output as UTF-16, behind a byte order mark. */
function textIn(bytes: Buffer): string {
  return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8").decode(bytes);
}

function checked(text: string): JsonObject {
  let json: JsonObject;
  try {
    json = fieldsOf(parseJson(text));
  } catch {
    throw new NotAPlan(
      `${/^\s*\{/.test(text) ? "is cut off, or is not one JSON document" : "is not a plan"}. ${ADVICE}`,
    );
  }
  const version = textOf(json.format_version);
  if (version !== undefined && Number.parseInt(version) > 1) {
    throw new NotAPlan(`has format version ${version}, which is newer than the 1.x that this cairn reads.`);
  }
  const hasChanges =
    json.resource_changes === undefined ? json.planned_values !== undefined : isJsonArray(json.resource_changes);
  if (version === undefined || !hasChanges) throw new NotAPlan(`is JSON, but not a plan. ${ADVICE}`);
  return json;
}

function subjectOf(json: JsonObject): Subject {
  const [changeItems, driftItems] = [itemsOf(json.resource_changes), itemsOf(json.resource_drift)];
  const [changes, drift] = [changeItems.map(changeFrom), driftItems.map(changeFrom)];
  const links = blockLinks(json);
  const itemsFrom = (all: readonly Change[], items: readonly Json[]): Item[] =>
    all.map((change, at) => ({ change, sides: fieldsOf(fieldsOf(items[at]).change) }));
  const { each, ...causes } =
    statedCauses(json) ?? inferCauses(json, itemsFrom(changes, changeItems), itemsFrom(drift, driftItems), links);
  // A copy would build the values.
  for (const [at, change] of changes.entries()) Object.assign(change, each[at]);
  const invocations = invocationsFrom(json);
  for (const change of invocations.size > 0 ? changes : [])
    Object.assign(change, { invocations: invocations.get(objectId(change.address)) });
  const incomplete = {
    address: "the plan",
    diagnostics: [{ severity: "error", summary: "Planning failed, so changes are missing", detail: "" } as const],
  };
  return {
    plan: {
      mode: "normal",
      changes,
      drift,
      invoked: invocations.get(undefined),
      outputChanges: Object.entries(fieldsOf(json.output_changes)).map(([name, change]) =>
        outputChangeFrom(name, change),
      ),
      relevantAttributes: itemsOf(json.relevant_attributes)
        .map(fieldsOf)
        .map(({ resource, attribute }) => ({ resource: textOf(resource) ?? "", path: pathOf(attribute) })),
      deferred: itemsOf(json.deferred_changes).flatMap(deferredFrom),
      unplanned: json.errored === true ? [incomplete] : [],
      schemas: new Map(),
      checks: checksFrom(json),
      ...causes,
      ...remarksFrom(json),
    },
    secrets: secretsOfPlan({
      changes: [...changeItems, ...driftItems].filter(hasSecrets).map(changeFrom),
      invoked: [...invocations.values()].flat(),
    }),
    operations: undefined,
    ...linksAmong([...changes, ...drift], links),
  };
}

function deferredFrom(json: Json): Deferred[] {
  const { reason, resource_change: change, cairn } = fieldsOf(json);
  const address = parsePattern(textOf(fieldsOf(change).address) ?? "");
  const detail = textOf(fieldsOf(cairn).detail) ?? (textOf(reason) ?? "unknown").replaceAll("_", " ");
  return address ? [{ address, reason: "deferred_prereq", detail }] : [];
}

function linksAmong(
  changes: readonly Change[],
  links: ReadonlyMap<string, ReadonlySet<string>>,
): Pick<Subject, "dependenciesOf" | "dependentsOf"> {
  const addresses = changes.map(({ address }) => address);
  const blockName = (address: ObjectAddress): string => blockId(blockOf(address));
  const blocks = addresses.map(blockName);
  return {
    dependenciesOf({ address }) {
      const own = links.get(blockName(address));
      return addresses.filter((_other, at) => own?.has(blocks[at]!));
    },
    dependentsOf({ address }) {
      const own = blockName(address);
      return addresses.filter((_other, at) => links.get(blocks[at]!)?.has(own));
    },
  };
}
