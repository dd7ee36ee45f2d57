// Which stack needs which.
import { posix } from "node:path";
import { Diagnostics, inStack } from "../diagnostics/diagnostic.ts";
import type { Location, Range } from "../diagnostics/source.ts";
import { didYouMean } from "../diagnostics/suggest.ts";
import { cyclicComponents, leavesFirst, shortestLoop } from "../evaluator/graph/digraph.ts";
import { locationOf } from "../plan/plan.ts";
import type { Link, LinkedStack, StackDefinition } from "../plan/stacks.ts";
import { loadFolder, type Folder } from "../stack/load.ts";
import { placeId, type Place } from "../state/backends/places.ts";
import { groupBy } from "../values/maps.ts";
import { DECLARATIONS_FILE, type Declared } from "./declarations.ts";
import { findStacks, type Found } from "./find.ts";
import { withStack, type Checkout, type CommonCall } from "./open.ts";
import { remoteReads, type RemoteRead } from "./remote-reads.ts";
import { stateOf } from "./states.ts";

export interface Discovered {
  readonly stack: LinkedStack;
  readonly declared?: Declared;
  readonly folder: Folder;
}

interface Loaded extends Found {
  readonly folder: Folder;
  readonly place: Place;
  readonly isLocal: boolean;
  readonly reads: readonly RemoteRead[];
}

/**
 * The stacks, upstream first. Nothing after an error, even in one stack: what that one reads, or who reads it, might
 * otherwise go unseen. It asks nothing of a backend or a provider.
 */
export async function discover(checkout: Checkout, call: CommonCall): Promise<Discovered[] | undefined> {
  const { diagnostics } = call;
  const errors = diagnostics.errorsSeen;
  const all: Loaded[] = [];
  for (const found of findStacks(checkout, diagnostics) ?? []) {
    const loaded = await load(found, checkout, call);
    if (loaded) all.push(loaded);
  }
  if (diagnostics.errorsSeen > errors) return undefined;
  reportUndeclared(all, call);

  const byState = groupBy(all, ({ place }) => placeId(place));
  for (const sharing of byState.values()) if (sharing.length > 1) reportSharedState(sharing, diagnostics);
  const byKey = groupBy(all, ({ place }) => place.key);
  const stacks = new Map(
    all.map((loaded): [string, Discovered] => {
      const { definition, declared, folder, place, isLocal } = loaded;
      const links = linksOf(loaded, byKey, diagnostics);
      return [definition.name, { declared, folder, stack: { ...definition, stateId: placeId(place), isLocal, links } }];
    }),
  );
  const upstreamOf = ({ stack }: Discovered): Discovered[] =>
    stack.links.flatMap((link) => stacks.get(link.stack) ?? []);
  for (const component of cyclicComponents(stacks.values(), upstreamOf))
    reportCycle(shortestLoop(component, upstreamOf), diagnostics);
  return diagnostics.errorsSeen > errors ? undefined : leavesFirst(stacks.values(), upstreamOf);
}

function load(found: Found, checkout: Checkout, common: CommonCall): Promise<Loaded | undefined> {
  return withStack(checkout, found.definition, common, ({ stack, call }) =>
    stack.perform(call, async (run) => {
      const folder = await loadFolder(run);
      const state = folder && (await stateOf(found.definition, folder.config, folder.workspace, run));
      return state && { ...found, ...state, folder, reads: await remoteReads(folder, run.context, checkout) };
    }),
  );
}

/** A `-var` goes to the stacks that declare it, so only one that none declares is a mistake. */
function reportUndeclared(all: readonly Loaded[], { variables = [], diagnostics }: CommonCall): void {
  const declared = new Set(all.flatMap(({ folder }) => [...folder.config.module.variables.keys()]));
  for (const source of variables) {
    const name =
      "variable" in source ? source.variable : source.name === "var" && /^[^=\s]+(?==)/.exec(source.value)?.[0];
    if (name && !declared.has(name))
      diagnostics.error("Value for undeclared variable", `No stack declares "${name}".${didYouMean(name, declared)}`);
  }
}

function placeIn({ directory }: StackDefinition, range: Range): Location {
  const { file, line } = locationOf(range);
  return { file: posix.join(directory, file), line };
}

const at = ({ file, line }: Location): string => `${file}:${line}`;

function linksOf(
  { definition, declared, folder, reads }: Loaded,
  byKey: ReadonlyMap<string, readonly Loaded[]>,
  diagnostics: Diagnostics,
): Link[] {
  const report = (severity: "error" | "warning", summary: string, detail: string, range: Range): void =>
    diagnostics.add(inStack({ severity, summary, detail, range }, definition));
  const links: Link[] = [];
  for (const { place, range, outputs } of reads) {
    if ("kind" in place) {
      const detail = `${place.message.replace(/\.$/, "")}.${unsetVariables(folder)} Make it of constants, variables and locals. Or give the stack a block in ${DECLARATIONS_FILE}, whose depends_on lists the stacks that it may read: [] if none.`;
      if (!declared?.saysDependencies) report("error", "Cannot tell which state is read", detail, range);
      continue;
    }
    const candidates = byKey.get(place.key) ?? [];
    const target = candidates.find((each) => each.place.server === place.server)?.definition;
    // A stack may read its own last outputs.
    if (target && target !== definition)
      links.push({ stack: target.name, outputs, location: placeIn(definition, range) });
    else if (!target && candidates[0]) {
      const detail = `The stack ${candidates[0].definition.name} has ${place.key} too, but on a server that is spelt otherwise, so its stored outputs are read here and not its planned ones. If it is the same server, spell both alike.`;
      report("warning", "This may be the state of another stack", detail, range);
    }
  }
  const mayReadAny = reads.some(({ place }) => "kind" in place);
  const said = (declared?.links ?? []).map((link) =>
    mayReadAny && link.whole ? { ...link, outputs: undefined } : link,
  );
  return Array.from(groupBy([...links, ...said], ({ stack }) => stack).values(), (same) => ({
    ...same[0],
    outputs: same.every(({ outputs }) => outputs)
      ? [...new Set(same.flatMap(({ outputs = [] }) => outputs))]
      : undefined,
    whole: same.some(({ whole }) => whole) || undefined,
  }));
}

/** A sentence, since a value that was forgotten is the likeliest cause. */
function unsetVariables({ config, inputs }: Folder): string {
  const unset = [...config.module.variables.values()].filter(
    (variable) => !variable.default && !inputs.given(variable, new Diagnostics()),
  );
  return unset.length > 0 ? ` No value is given for ${unset.map(({ name }) => `var.${name}`).join(", ")}.` : "";
}

function reportSharedState(sharing: readonly [Loaded, ...Loaded[]], diagnostics: Diagnostics): void {
  const lines = sharing.map(({ definition, declared, folder }) => {
    const block = folder.config.module.backend;
    const places = [declared && locationOf(declared.block.range), block && placeIn(definition, block.range)];
    return `  ${definition.name}: ${places.flatMap((place) => (place ? at(place) : [])).join(", ") || "no backend block"}`;
  });
  const advice = "Each would destroy what the other makes. Give each its own key, path or workspace.";
  diagnostics.error("Two stacks have one state", [`These use ${sharing[0].place.key}:`, ...lines, advice].join("\n"));
}

function reportCycle(loop: readonly Discovered[], diagnostics: Diagnostics): void {
  const lines = loop.flatMap(({ stack }, position) => {
    const next = loop[(position + 1) % loop.length]?.stack.name;
    const link = stack.links.find((each) => each.stack === next);
    return link ? `  ${stack.name} needs ${link.stack}, at ${at(link.location)}` : [];
  });
  diagnostics.error("Cycle between stacks", [...lines, "None of them can go first."].join("\n"));
}
