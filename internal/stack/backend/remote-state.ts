import { formatKey, type InstanceAddress } from "../../addresses/resource.ts";
import { Diagnostics, isError } from "../../diagnostics/diagnostic.ts";
import { didYouMean } from "../../diagnostics/suggest.ts";
import { learnStored } from "../../lifecycle/copies.ts";
import type { RemoteOutputs, RemoteStateRequest } from "../../providers/builtin/remote-state.ts";
import type { BackendSettings } from "../../state/backend.ts";
import type { BackendKind } from "../../state/backends/kinds.ts";
import { Options } from "../../state/backends/options.ts";
import type { Place } from "../../state/backends/places.ts";
import type { State } from "../../state/state.ts";
import { convert } from "../../values/convert.ts";
import type { Json } from "../../values/encodings/json-text.ts";
import { valueToJson } from "../../values/encodings/json.ts";
import { problem, type Problem } from "../../values/problem.ts";
import { Secrets, textsIn } from "../../values/secrets.ts";
import { formatType } from "../../values/type.ts";
import { isMapping } from "../../values/value.ts";
import { realPath } from "../files.ts";
import type { RunContext, UpstreamState } from "../run.ts";
import { openBackend } from "./current.ts";
import { argumentType, backendKind, unknownKey, withoutUnset } from "./settings.ts";

/** The root outputs of another state, for `terraform_remote_state`. */
export async function readRemoteState(
  request: RemoteStateRequest,
  context: RunContext,
): Promise<RemoteOutputs | Problem> {
  const diagnostics = new Diagnostics();
  const kind = backendKind(request.backend, diagnostics);
  const settings = kind && settingsOf(request, kind);
  if (settings && "kind" in settings) return settings;

  const upstream = settings && (await upstreamAt(settings, request.workspace, context));
  if (upstream) {
    context.secrets.addCopies(upstream.secrets);
    return upstream;
  }

  const codec = context.encryption.settled?.remote?.(nameOf(request.address));
  const backend = settings && (await openBackend(settings, context, diagnostics, codec));
  const stored = await backend?.read(request.workspace, diagnostics);
  if (stored?.exists) {
    context.secrets.addCopies(secretsInOutputs(stored.state));
    return { values: new Map(Array.from(stored.state.outputs, ([name, { value }]) => [name, value])) };
  }
  return problem(
    diagnostics.all.find(isError)?.detail ??
      `The ${request.backend} backend holds no state for the workspace "${request.workspace}".`,
  );
}

/** Rejects where the settings lack something. */
export async function placeOf(
  { type, config }: BackendSettings,
  workspace: string,
  context: RunContext,
): Promise<Place> {
  const locator = (await import("../../state/backends/places.ts")).LOCATORS[type];
  if (!locator) throw new Error(`cairn does not support the backend "${type}"`);
  const place = await locator.locate(new Options(config, context), workspace);
  // A link gives one file two names.
  return type === "local" ? { ...place, key: realPath(context.directory, place.key) } : place;
}

async function upstreamAt(
  settings: BackendSettings,
  workspace: string,
  context: RunContext,
): Promise<UpstreamState | undefined> {
  if (!context.upstream?.size) return undefined;
  // What is wrong with the settings is for the backend to say.
  const place = await placeOf(settings, workspace, context).catch(() => undefined);
  return place && context.upstream.get((await import("../../state/backends/places.ts")).placeId(place));
}

/** As a `remote_state_data_source` block names it: `network`, `network[0]` or `app["eu"].network`. */
function nameOf({ module, name, key }: InstanceAddress): string {
  return [...module, { name, key }].map((step) => step.name + formatKey(step.key)).join(".");
}

/** They come unmarked, as in OpenTofu, so that a root output or a `for_each` may take them. */
export function secretsInOutputs({ objects, outputs }: State): string[] {
  const theirs = new Secrets();
  learnStored(theirs, objects.values());
  return [...outputs.values()].flatMap(({ value, sensitive }) => (sensitive ? textsIn(value) : theirs.copiesIn(value)));
}

/** A backend passes over an argument of another type than its own, and would then read the wrong state. */
export function settingsOf(
  { backend: type, config }: Pick<RemoteStateRequest, "backend" | "config">,
  { schema }: BackendKind,
): BackendSettings | Problem {
  const json: Record<string, Json> = {};
  for (const [name, given] of isMapping(config) ? config.entries : []) {
    if (given.kind === "null") continue;
    const wanted = argumentType(schema, name);
    if (!wanted)
      return problem(`The ${type} backend has no argument "${name}".${didYouMean(name, schema.attributes.keys())}`);
    const value = convert(given, wanted);
    if (value.kind === "problem") return problem(`"${name}" takes a value of type ${formatType(wanted)}.`);
    const unknown = unknownKey(name, given, wanted);
    if (unknown) return problem(unknown);
    json[name] = valueToJson(value);
  }
  return { type, config: withoutUnset(json) };
}
