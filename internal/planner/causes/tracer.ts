// Follows references through variables, locals and outputs, to the changes, the drift and the inputs behind them.
import {
  formatKey,
  formatModulePath,
  formatResourceName,
  inStackId,
  within,
  type InstanceKey,
  type ObjectId,
} from "../../addresses/resource.ts";
import type { Repetition } from "../../config/module.ts";
import { piecesOf, type Pieces } from "../../config/pieces.ts";
import { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { ONLY, type Each } from "../../evaluator/expansion.ts";
import { nodeNamed, type ResourceNode } from "../../evaluator/graph/graph.ts";
import { nodeNames, referentOf } from "../../evaluator/graph/referent.ts";
import type { ModuleScope } from "../../evaluator/module-scope.ts";
import { storedValue } from "../../objects/record.ts";
import type { RootCause } from "../../plan/causes.ts";
import { doesSomething, isReplace, locationOf } from "../../plan/plan.ts";
import type { Reference } from "../../syntax/tree.ts";
import { getOrAdd } from "../../values/maps.ts";
import { attributeOf, NULL, numberValue, stringValue } from "../../values/value.ts";
import type { Pass } from "../pass.ts";
import { differs, differsAt } from "./differences.ts";
import { trace, traceBody } from "./expressions.ts";
import {
  ANY,
  elementOf,
  Frame,
  KEYS,
  partKey,
  partOf,
  TRIGGERS,
  WHOLE,
  type Part,
  type Surroundings,
} from "./frame.ts";
import type { Found, Shared } from "./origins.ts";

/** What may be spent on telling one element's origins from another's: so much in all, and so much for each object. */
const STEPS = 200_000;
const STEPS_PER_OBJECT = 20;

const isKeyed = (repetition: Repetition | undefined): boolean =>
  repetition !== undefined && repetition.kind !== "enabled";

/** The instances of a module share their causes, so these are named without keys. */
export const nameIn = ({ config }: ModuleScope, name: string): string => within(formatModulePath(config.path), name);

export class Tracer implements Surroundings {
  readonly #shared = new Map<ModuleScope, Map<string, Shared>>();
  readonly #frames = new Map<ModuleScope, Map<string, Frame>>();
  readonly #pieces = new Map<ResourceNode, Pieces>();
  readonly ignored = new Diagnostics();
  /** One allowance is for going through collections, and the other for parts of named values. */
  #steps: number;
  #parts: number;

  constructor(private readonly pass: Pass) {
    this.#steps = this.#parts = STEPS + STEPS_PER_OBJECT * pass.results.planned.size;
  }

  affords(steps: number): boolean {
    if (steps > this.#steps) return false;
    this.#steps -= steps;
    return true;
  }

  piecesOf(node: ResourceNode): Pieces {
    return getOrAdd(this.#pieces, node, () => piecesOf(node.resource.body, this.ignored));
  }

  /** For the expressions of `name` that are outside any instance. */
  frame(module: ModuleScope, name: string): Frame {
    const frames = getOrAdd(this.#frames, module, () => new Map());
    return getOrAdd(frames, name, () => this.#newFrame(module, nameIn(module, name), ONLY));
  }

  resourceFrame({ resource }: ResourceNode, module: ModuleScope, key: InstanceKey): Frame {
    const [name, { repetition }] = [formatResourceName(resource), resource];
    return this.#instanceFrame(module, name, repetition, this.#eachOf(module, name, repetition, key));
  }

  /** For the expressions of one instance of the block or call `name`. */
  #instanceFrame(
    module: ModuleScope,
    name: string,
    repetition: Repetition | undefined,
    each: Each,
    owner = name,
  ): Frame {
    if (!repetition) return this.frame(module, owner);
    const [outer, frame] = [this.frame(module, name), this.#newFrame(module, nameIn(module, owner), each)];
    // An instance's key never changes, and in a set that is its value too.
    if (each.eachValue === each.eachKey) return frame;
    return frame.bind("each", ([field, ...rest], found) => {
      if (field === "value") trace(repetition.expression, outer, [String(each.key), ...rest], found);
    });
  }

  reference(reference: Reference, { module }: Frame, whole: Part, found: Found): void {
    const referent = referentOf(reference, module.config, this.ignored);
    if (!referent || referent.kind === "context") return;
    const part = whole.slice(referent.steps);
    if (referent.kind === "call") return this.#call(module, referent.call.name, part, found);
    const node = nodeNamed(this.pass.request.graph, module.config, referent.node);
    if (node.kind === "resource") return this.block(node, module, part, found);
    const explore = (used: Part, into: Found): void => {
      if (node.kind === "local") trace(node.local.expression, this.frame(module, node.name), used, into);
      else if (node.kind === "variable") this.#variable(module, node.variable.name, used, into);
    };
    found.shared.push(this.#share(module, node.name, part, explore, nameIn(module, node.name)));
  }

  /** A part of what a reference to a whole resource block gives. */
  block(node: ResourceNode, module: ModuleScope, part: Part, found: Found): void {
    const { repetition, mode } = node.resource;
    if (mode === "ephemeral") return;
    const resource = within(module.id, formatResourceName(node.resource));
    if (!isKeyed(repetition)) return this.#instance(node, module, resource as ObjectId, undefined, part, found);
    const [key = ANY, ...rest] = part;
    if (typeof key === "string") {
      const own = repetition?.kind === "count" ? Number(key) : key;
      return this.#instance(node, module, (resource + formatKey(own)) as ObjectId, own, rest, found);
    }
    const explore = ([first = ANY, ...below]: Part, into: Found): void => {
      const inner: Part = first === KEYS || first === TRIGGERS ? [first] : below;
      const { results, stored } = this.pass;
      const addresses = [
        ...results.byAddress.under(resource).map(({ change }) => change.address),
        ...stored.under(resource).map(({ address }) => address),
      ];
      for (const each of new Set(addresses.map((address) => address.key))) {
        const id = (resource + formatKey(each)) as ObjectId;
        this.#instance(node, module, id, each, inner, into);
      }
    };
    found.shared.push(this.#share(module, node.name, part, explore));
  }

  /** Looks into a part of a named value once. */
  #share(
    module: ModuleScope,
    key: string,
    wanted: Part,
    explore: (part: Part, found: Found) => void,
    name?: string,
  ): Shared {
    const shared = getOrAdd(this.#shared, module, () => new Map());
    const keyOf = (part: Part): string => `${key}\0${partKey(part)}`;
    const part = wanted.length === 0 || shared.has(keyOf(wanted)) || this.#parts-- > 0 ? wanted : WHOLE;
    return getOrAdd(shared, keyOf(part), () => ({ name, explore: (found: Found) => explore(part, found) }));
  }

  #newFrame(module: ModuleScope, owner: string, each: Each): Frame {
    const scope = module.scope(each);
    // Without the providers' functions, which would have to be waited for.
    const { functions } = scope;
    const moduleFunctions = { own: module.functions.own };
    return new Frame(this, module, owner, { functions, moduleFunctions, resolve: (...args) => scope.resolve(...args) });
  }

  #variable(module: ModuleScope, name: string, part: Part, found: Found): void {
    const { parent, config, each, address } = module;
    const call = config.parent?.call;
    const argument = call?.inputs.get(name)?.expression;
    if (parent && call && argument) {
      const frame = this.#instanceFrame(
        parent,
        `module.${call.name}`,
        call.repetition,
        each,
        `module.${call.name}.${name}`,
      );
      return trace(argument, frame, part, found);
    }
    const upstream = parent ? undefined : this.pass.request.upstream?.variables.get(name);
    if (upstream) return void found.candidates.push({ cause: { kind: "stack", subject: upstream }, depth: 0 });
    const [declared, whole] = [config.module.variables.get(name), module.values.get(nodeNames.variable(name))];
    const subject = nameIn(module, nodeNames.variable(name));
    const cause: RootCause = {
      kind: parent ? "edit" : "variable",
      subject,
      location: declared && locationOf(declared.range),
    };
    // That a module's default has changed is less likely than anything written in a block.
    found.candidates.push({ cause, depth: parent ? address.length + 1 : 0, value: whole && partOf(whole, part) });
  }

  #call(module: ModuleScope, name: string, part: Part, found: Found): void {
    const repetition = module.config.module.calls.get(name)?.repetition;
    const instances = module.children.get(name);
    const [key = ANY, ...rest] = part;
    if (!repetition || !isKeyed(repetition)) return this.#outputs(instances?.get(undefined), part, found);
    const one = typeof key === "string" ? instances?.get(repetition.kind === "count" ? Number(key) : key) : undefined;
    if (one && rest[0] !== KEYS) return this.#outputs(one, rest, found);
    const explore = ([first, ...below]: Part, into: Found): void => {
      trace(repetition.expression, this.frame(module, `module.${name}`), [KEYS], into.selector);
      if (first !== KEYS) for (const child of instances?.values() ?? []) this.#outputs(child, below, into);
    };
    found.shared.push(this.#share(module, nodeNames.call(name), typeof key === "string" ? [KEYS] : part, explore));
  }

  #outputs(module: ModuleScope | undefined, [key = ANY, ...rest]: Part, found: Found): void {
    if (!module || key === KEYS) return;
    const { outputs } = module.config.module;
    for (const name of typeof key === "string" ? [key] : outputs.keys()) {
      const [output, own] = [outputs.get(name), nodeNames.output(name)];
      if (!output) continue;
      const explore = (part: Part, into: Found): void => trace(output.expression, this.frame(module, own), part, into);
      found.shared.push(this.#share(module, own, rest, explore, nameIn(module, name)));
    }
  }

  #instance(node: ResourceNode, module: ModuleScope, id: ObjectId, key: InstanceKey, part: Part, found: Found): void {
    const { planned, drift } = this.pass.results;
    const change = planned.get(id)?.change;
    const action = change && doesSomething(change) ? change.action : "no-op";
    if (part.at(-1) === TRIGGERS && action !== "update" && !isReplace(action)) return;
    if (action === "create" || action === "delete" || action === "forget") return void found.changes.push(id);
    if (part[0] === KEYS) return;
    if (action === "read" || (action !== "no-op" && typeof part[0] !== "string")) return void found.changes.push(id);
    if (node.resource.mode === "data") {
      const explore = (used: Part, into: Found): void => this.#data(node, module, id, key, used, into);
      return void found.shared.push(this.#share(module, id, part, explore, node.id));
    }
    const stored = drift.get(id)?.before;
    if (!change || (action === "no-op" && !stored)) return;
    const explore = (used: Part, into: Found): void => {
      // Where the plan only undoes drift, its readers see what they saw before.
      if (stored && used.at(-1) !== TRIGGERS && !differsAt(stored, change.after, used)) return;
      if (differsAt(change.before, change.after, used)) into.changes.push(id);
      else if (stored) into.candidates.push({ cause: { ...causeAt("drift", node), subject: id }, depth: 0 });
    };
    found.shared.push(this.#share(module, id, part, explore));
  }

  /** The state has a data source's last result, and in that its last arguments. */
  #data(node: ResourceNode, module: ModuleScope, id: ObjectId, key: InstanceKey, part: Part, found: Found): void {
    const { moved, request } = this.pass;
    const { resource } = node;
    const [object, schema] = [moved.objects.get(id), request.providers.schemaOf(node.provider.source, resource)];
    const block = module.values.get(node.name) ?? NULL;
    const now = (key === undefined ? block : elementOf(block, String(key))) ?? NULL;
    const before = object && schema && storedValue(object, schema);
    if (before && !differsAt(before, now, part)) return;
    const frame = this.resourceFrame(node, module, key);
    const changed = [...this.piecesOf(node)].filter(
      ([argument]) => !before || differs(attributeOf(before, argument), attributeOf(now, argument)),
    );
    for (const [, piece] of changed) traceBody(piece, frame, found);
    const [stack, [field, output]] = [this.pass.results.upstream.get(id), part];
    const subject = stack && inStackId(stack, field === "outputs" && typeof output === "string" ? output : "");
    const cause: RootCause = subject && before ? { kind: "stack", subject } : causeAt(before ? "data" : "added", node);
    if (!before || changed.length === 0) found.candidates.push({ cause, depth: 0 });
  }

  #eachOf(module: ModuleScope, name: string, repetition: Repetition | undefined, key: InstanceKey): Each {
    if (!repetition || key === undefined) return ONLY;
    if (typeof key === "number") return { key, countIndex: numberValue(key) };
    const frame = this.frame(module, name);
    const all = frame.once(repetition, () => frame.attempt(repetition.expression));
    const eachKey = stringValue(key);
    return { key, eachKey, eachValue: (all && attributeOf(all, key)) ?? eachKey };
  }
}

export function causeAt(kind: RootCause["kind"], { id, resource }: ResourceNode): RootCause {
  return { kind, subject: id, location: locationOf(resource.range) };
}
