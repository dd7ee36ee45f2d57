// What can be told about the causes of one change, before the candidates of all changes are weighed together.
import { formatProvider } from "../../addresses/provider.ts";
import { blockId, blockOf, formatModule, formatModulePath, type BlockId } from "../../addresses/resource.ts";
import { formatResourceName, objectId, within, type InstanceKey, type ObjectId } from "../../addresses/resource.ts";
import type { Config, ModuleCall, Resource } from "../../config/module.ts";
import { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { blockEdges, dependenciesOf } from "../../evaluator/graph/dependencies.ts";
import type { ResourceNode } from "../../evaluator/graph/graph.ts";
import { nodeNames } from "../../evaluator/graph/referent.ts";
import type { ModuleScope } from "../../evaluator/module-scope.ts";
import type { Cause, Difference, RootCause } from "../../plan/causes.ts";
import { doesSomething, isReplace, locationOf, type Change, type OutputChange } from "../../plan/plan.ts";
import { asNative } from "../../syntax/json/forms.ts";
import { getOrAdd } from "../../values/maps.ts";
import { selector } from "../../values/path.ts";
import { attributeOf, isMapping, isWhollyKnown, NULL, stringValue, type Value } from "../../values/value.ts";
import type { Planned } from "../pass-results.ts";
import type { Pass } from "../pass.ts";
import { differingParts, differs, isUnset } from "./differences.ts";
import { trace, traceBody } from "./expressions.ts";
import { KEYS, partOf, TRIGGERS, WHOLE, type Frame, type Part } from "./frame.ts";
import { NO_ORIGINS, OriginTable, union, type Found, type Origins } from "./origins.ts";
import type { Comparison } from "./ranking.ts";
import { causeAt, nameIn, Tracer } from "./tracer.ts";

export interface Finding {
  readonly causedBy: readonly Cause[];
  /** Absent when `causedBy` accounts for the action. Otherwise it holds unless the comparisons point elsewhere. */
  readonly root?: RootCause;
  readonly comparisons?: readonly Comparison[];
  readonly differences?: readonly Difference[];
}

/** An argument that differs. */
interface Argument {
  readonly difference: Difference;
  readonly forces: boolean;
  readonly changes: readonly Cause[];
  readonly comparisons: readonly Comparison[];
}

const FIRST: RootCause = { kind: "first", subject: "" };

export class CauseFinder {
  readonly table = new OriginTable();
  readonly #tracer: Tracer;
  readonly #inUse = new Set<string>();
  readonly #awaited = new Map<string, Origins>();
  readonly #changing = new Set<BlockId>();
  readonly #readsChange = new Map<ResourceNode, boolean>();

  constructor(private readonly pass: Pass) {
    this.#tracer = new Tracer(pass);
    for (const { id, change, node } of pass.results.planned.values())
      if (doesSomething(change) || pass.results.drift.has(id))
        this.#changing.add(node?.id ?? blockId(blockOf(change.address)));
    for (const { address } of pass.moved.objects.values()) {
      if (address.mode !== "managed" || this.#inUse.has(formatModule(address.module))) continue;
      for (let depth = 0; depth <= address.module.length; depth++)
        this.#inUse.add(formatModule(address.module.slice(0, depth)));
    }
  }

  about(planned: Planned): Finding {
    const { change, node, module } = planned;
    const { action, address, importing } = change;
    const own = (kind: RootCause["kind"]): Finding => ({ causedBy: [], root: ownCause(kind, change) });
    if (address.deposed !== undefined) return own("unfinished");
    if (action === "no-op") return own(importing ? "imported" : change.previousAddress ? "moved" : "unfinished");
    if (action === "delete" || action === "forget" || !node || !module) return this.#removal(planned);
    if (action === "create" || action === "read") return this.#creation(planned, node, module);
    return this.#modification(planned, node, module);
  }

  aboutOutput({ name, before, after }: OutputChange): Finding {
    const [{ root }, subject] = [this.pass.evaluator, nodeNames.output(name)];
    const output = root.config.module.outputs.get(name);
    if (!output) return { causedBy: [], root: { kind: "removed", subject } };
    const origins = this.table.resolve((found) =>
      trace(output.expression, this.#tracer.frame(root, subject), WHOLE, found),
    );
    if (origins.changes.length > 0) return { causedBy: origins.changes };
    const edit: RootCause = { kind: "edit", subject, location: locationOf(output.range) };
    return { causedBy: [], root: edit, comparisons: [{ before, after, origins }] };
  }

  /** The arguments and the repetitions that stay as they are, going by one instance of each block. */
  unchanged(): Comparison[] {
    const comparisons: Comparison[] = [];
    const note = (value: Value, explore: (found: Found) => void): void => {
      comparisons.push({ before: value, after: value, origins: this.table.resolve(explore) });
    };
    const all = [...this.pass.results.planned.values()];
    const exists = ({ change }: Planned): boolean => change.before.kind !== "null" && change.after.kind !== "null";
    const resized = new Set(all.flatMap((planned) => (exists(planned) ? [] : [planned.node])));
    const seen = new Set<ResourceNode>();
    for (const { change, node, module } of all.filter(exists)) {
      if (!node || !module || seen.has(node)) continue;
      seen.add(node);
      const { repetition, ignoreChanges } = node.resource;
      const frame = this.#tracer.resourceFrame(node, module, change.address.key);
      // What is ignored stays the same whatever feeds it.
      const ignores = (name: string): boolean =>
        ignoreChanges === "all" || ignoreChanges.some(({ path: [step] }) => step && selector(step) === name);
      for (const [name, piece] of this.#tracer.piecesOf(node)) {
        const value = attributeOf(change.after, name) ?? NULL;
        if (!ignores(name) && !differs(attributeOf(change.before, name), value))
          note(value, (found) => traceBody(piece, frame, found));
      }
      const outer = this.#tracer.frame(module, formatResourceName(node.resource));
      const part: Part = repetition?.kind === "for_each" ? [KEYS] : WHOLE;
      if (repetition && !resized.has(node)) note(NULL, (found) => trace(repetition.expression, outer, part, found));
    }
    return comparisons;
  }

  #removal({ change, node, module }: Planned): Finding {
    const { address, reason } = change;
    if (node && module) {
      if (reason === "delete_because_wrong_repetition") return { causedBy: [], root: causeAt("instances", node) };
      return this.#repetition(module, formatResourceName(address), node.resource, address.key, false);
    }
    let scope = this.pass.evaluator.root;
    for (const [depth, { name, key }] of address.module.entries()) {
      const [call, child] = [scope.config.module.calls.get(name), scope.children.get(name)?.get(key)];
      if (child) scope = child;
      else if (call) return this.#repetition(scope, `module.${name}`, call, key, false);
      else
        return {
          causedBy: [],
          root: { kind: "removed", subject: formatModulePath(blockOf(address).module.slice(0, depth + 1)) },
        };
    }
    return { causedBy: [], root: ownCause("removed", change) };
  }

  /** Why the block or call `name` has gained or lost the instance. */
  #repetition(
    module: ModuleScope,
    name: string,
    { repetition, range }: Resource | ModuleCall,
    key: InstanceKey,
    isNew: boolean,
  ): Finding {
    const location = locationOf(repetition?.expression.range ?? range);
    const root: RootCause = { kind: "instances", subject: nameIn(module, name), location };
    if (!repetition) return { causedBy: [], root };
    const frame = this.#tracer.frame(module, name);
    const isKeyed = repetition.kind === "for_each" && typeof key === "string";
    const find = (): Origins =>
      this.table.resolve((found) => trace(repetition.expression, frame, isKeyed ? [key, KEYS] : WHOLE, found));
    const origins = isKeyed ? find() : frame.once(range, find);
    if (origins.changes.length > 0) return { causedBy: origins.changes };
    const comparison = { before: NULL, after: isKeyed && isNew ? stringValue(key) : NULL, origins };
    return {
      causedBy: [],
      root,
      comparisons: [comparison],
      differences: [{ attribute: repetition.kind, location, fedBy: origins.names }],
    };
  }

  #creation(planned: Planned, node: ResourceNode, module: ModuleScope): Finding {
    const { id, change } = planned;
    const { results } = this.pass;
    const explore = (found: Found): void =>
      traceBody(node.resource.body, this.#tracer.resourceFrame(node, module, change.address.key), found);
    const read = this.#mayReadChange(node) ? this.table.resolve(explore).changes : [];
    if (change.action === "read") {
      const causedBy = read.length > 0 ? read : this.#awaitedBy(node, module).changes;
      return causedBy.length > 0 ? { causedBy } : { causedBy, root: causeAt("edit", node) };
    }
    const causedBy = union([read, this.#notifiers(change)]);
    if (results.drift.has(id)) return { causedBy, root: ownCause("drift", change) };
    const isCreate = (cause: Cause | undefined): boolean =>
      typeof cause === "number"
        ? isCreate(this.table.groups[cause]?.[0])
        : cause !== undefined && results.planned.get(cause)?.change.action === "create";
    // That something is replaced does not bring a new object about, though the object reads it.
    const parent = causedBy.find(isCreate);
    if (parent !== undefined) return { causedBy: parent === causedBy[0] ? causedBy : union([[parent], causedBy]) };
    if (this.#inUse.size === 0) return { causedBy, root: FIRST };
    const finding = this.#whyNew(planned, node, module);
    return { ...finding, causedBy: union([finding.causedBy, causedBy]) };
  }

  /** Tracing is costly, and finds a change only in a block that this one depends on. */
  #mayReadChange(node: ResourceNode): boolean {
    return getOrAdd(this.#readsChange, node, () => dependenciesOf(node).some((block) => this.#changing.has(block)));
  }

  #whyNew({ change }: Planned, node: ResourceNode, module: ModuleScope): Finding {
    let outermost: ModuleScope | undefined;
    for (let at = module; at.parent && !this.#inUse.has(at.id); at = at.parent) outermost = at;
    const [holder, call] = [outermost?.parent ?? module, outermost?.config.parent?.call];
    const name = call ? `module.${call.name}` : formatResourceName(node.resource);
    const declaration = call ?? node.resource;
    const { repetition, range } = declaration;
    const key = outermost ? outermost.each.key : change.address.key;
    const sibling = this.pass.stored.under(within(holder.id, name))[0]?.address;
    const siblingKey = call ? sibling?.module[holder.address.length]?.key : sibling?.key;
    const own = (kind: RootCause["kind"]): Finding => ({
      causedBy: [],
      root: { kind, subject: nameIn(holder, name), location: locationOf(range) },
    });
    if (sibling && typeof siblingKey !== typeof key) return own("instances");
    // A block that had no instance may be new, or may have been switched on.
    const isSwitch = repetition?.kind === "enabled" || repetition?.expression.kind === "conditional";
    const wasThere = sibling !== undefined || isSwitch || (repetition !== undefined && holder.parent !== undefined);
    return wasThere ? this.#repetition(holder, name, declaration, key, true) : own("added");
  }

  /** The changes that put off the read of a data source whose arguments are known. */
  #awaitedBy(node: ResourceNode, module: ModuleScope): Origins {
    const changesOf = (blocks: readonly ResourceNode[]): Origins =>
      this.table.resolve((found) => {
        for (const block of blocks)
          for (const scope of instancesSeenFrom(module, block.config)) this.#tracer.block(block, scope, WHOLE, found);
      });
    return getOrAdd(this.#awaited, within(module.id, node.name), () => {
      const direct = changesOf(blockEdges(node).map(({ to }) => to));
      const { resources } = this.pass.request.graph;
      return direct.changes.length > 0
        ? direct
        : changesOf(dependenciesOf(node).flatMap((id) => resources.get(id) ?? []));
    });
  }

  #notifiers({ refreshedBy }: Change): readonly Cause[] {
    const changing = (refreshedBy as readonly ObjectId[] | undefined)?.filter((id) => {
      const change = this.pass.results.planned.get(id)?.change;
      return change && doesSomething(change);
    });
    return this.table.grouped(changing ?? []);
  }

  #modification(planned: Planned, node: ResourceNode, module: ModuleScope): Finding {
    const { id, change } = planned;
    const { reason, action, refreshedBy, importing } = change;
    const frame = this.#tracer.resourceFrame(node, module, change.address.key);
    const all = this.#arguments(planned, node, frame);
    const triggers = (found: Found): void => {
      for (const entry of node.resource.replaceTriggeredBy)
        trace(asNative(entry, new Diagnostics()), frame, [TRIGGERS], found);
    };
    const triggered = reason === "replace_by_triggers" ? this.table.resolve(triggers).changes : [];
    const signals = union([triggered, this.#notifiers(change)]);
    const forcing = all.filter(({ forces }) => forces);
    const deciding = isReplace(action) && forcing.length > 0 ? forcing : all;
    const changesOf = (list: readonly Argument[]): (readonly Cause[])[] => list.map(({ changes }) => changes);
    const main = union(
      reason === "replace_by_triggers"
        ? [signals, ...changesOf(forcing)]
        : [...changesOf(deciding), ...(deciding === all ? [signals] : [])],
    );
    const causedBy = union([main, signals, ...changesOf(all)]);
    const differences = [...forcing, ...all.filter(({ forces }) => !forces)].flatMap(({ changes, difference }) =>
      changes.length === 0 ? [difference] : [],
    );
    const own = (kind: RootCause["kind"], comparisons?: readonly Comparison[]): Finding => ({
      causedBy,
      differences,
      root: ownCause(kind, change),
      comparisons,
    });

    if (reason === "replace_because_tainted") return own("tainted");
    if (reason === "replace_by_request") return own("requested");
    if (main.length > 0) return { causedBy, differences };
    if (importing) return own("imported");
    if (deciding.length > 0)
      return own(
        "edit",
        deciding.flatMap(({ comparisons }) => comparisons),
      );
    if (refreshedBy?.length) return own("unfinished");
    return this.pass.results.drift.has(id)
      ? own("drift")
      : { ...own("provider"), ...this.#computed(change, node, module) };
  }

  #arguments({ id, change }: Planned, node: ResourceNode, frame: Frame): Argument[] {
    const { results, request } = this.pass;
    const schema = request.providers.schemaOf(node.provider.source, node.resource)?.block;
    const forced = new Set(change.replacePaths.map(([step]) => step && selector(step)));
    const stored = results.drift.get(id)?.before;
    const pieces = this.#tracer.piecesOf(node);
    const all: Argument[] = [];
    for (const [attribute, after] of isMapping(change.after) ? change.after.entries : []) {
      const [piece, forces] = [pieces.get(attribute), forced.has(attribute)];
      const before = attributeOf(change.before, attribute) ?? NULL;
      if (!piece && !forces && (isReplace(change.action) || schema?.attributes.get(attribute)?.computed)) continue;
      if (!differs(before, after) || (isReplace(change.action) && !forces && isUnset(before) && isUnset(after)))
        continue;
      const [only] = piece?.blocks.length === 0 && piece.attributes.length === 1 ? piece.attributes : [];
      const comparisons = (only ? differingParts(before, after) : [WHOLE]).map((part): Comparison => {
        const explore = (found: Found): void =>
          only ? trace(only.expression, frame, part, found) : piece && traceBody(piece, frame, found);
        const [now, origins] = [partOf(after, part) ?? NULL, this.table.resolve(explore)];
        const comparison = { before: partOf(before, part) ?? NULL, after: now, origins, isArgument: part.length === 0 };
        const isUndone = stored && !differs(partOf(stored, [attribute, ...part]), now);
        return isUndone
          ? { ...comparison, origins: { ...NO_ORIGINS, candidates: [{ cause: ownCause("drift", change), depth: 0 }] } }
          : comparison;
      });
      const changes = union(comparisons.map(({ origins }) => origins.changes));
      // An argument that is set to null, and that the provider will fill in anew.
      if (changes.length === 0 && !forces && isReplace(change.action) && !isWhollyKnown(after)) continue;
      const fedBy = union(comparisons.map(({ origins }) => origins.names));
      all.push({
        difference: { attribute, location: piece && locationOf(piece.range), fedBy },
        forces,
        changes,
        comparisons,
      });
    }
    return all;
  }

  /** Where only what the provider computes differs, its own block may say why, as with default tags. */
  #computed(
    { before, after }: Change,
    node: ResourceNode,
    module: ModuleScope,
  ): Pick<Finding, "comparisons" | "differences"> {
    const provider = this.pass.request.graph.providers.get(formatProvider(node.providerAddress));
    const changed = [...(isMapping(after) ? after.entries : [])].filter(
      ([name, value]) => isWhollyKnown(value) && differs(attributeOf(before, name), value),
    );
    const differences = changed.map(([attribute]) => ({ attribute, fedBy: [] }));
    if (!provider) return { differences };
    const frame = this.#tracer.frame(module.enclosing(provider.config), provider.name);
    const origins = frame.once(provider, () =>
      this.table.resolve((found) => traceBody(provider.block.body, frame, found)),
    );
    const comparisonOf = ([name, value]: readonly [string, Value]): Comparison => ({
      before: attributeOf(before, name) ?? NULL,
      after: value,
      origins,
    });
    return { differences, comparisons: changed.map(comparisonOf) };
  }
}

/** Each object that drifted is a cause of its own. */
function ownCause(kind: RootCause["kind"], { address, location }: Change): RootCause {
  return { kind, subject: kind === "drift" ? objectId(address) : blockId(blockOf(address)), location };
}

/** The instances of a module that one instance of another can see. */
function instancesSeenFrom(from: ModuleScope, { path }: Config): ModuleScope[] {
  let shared = from;
  while (shared.parent && !shared.config.path.every((name, at) => path[at] === name)) shared = shared.parent;
  return path
    .slice(shared.address.length)
    .reduce((scopes, name) => scopes.flatMap(({ children }) => [...(children.get(name)?.values() ?? [])]), [shared]);
}
