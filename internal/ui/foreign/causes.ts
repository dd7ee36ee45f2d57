// The causes of changes, as far as another engine's plan JSON tells. It has the references of each argument, but no
// locals, no keys that are computed, and no places in files.
import { parseInstanceAddress, parsePattern } from "../../addresses/parse.ts";
import { blockId, blockOf, formatModule, formatModulePath, formatResource } from "../../addresses/resource.ts";
import { objectId, type InstanceKey, type ModuleInstance, type ObjectId } from "../../addresses/resource.ts";
import type { Cause, Difference, RootCause } from "../../plan/causes.ts";
import { doesSomething, isReplace, type Change, type Plan } from "../../plan/plan.ts";
import { OriginTable, union } from "../../planner/causes/origins.ts";
import { RootCauses } from "../../planner/causes/root-causes.ts";
import { stringifyJson, type Json, type JsonObject } from "../../values/encodings/json-text.ts";
import { getOrAdd } from "../../values/maps.ts";
import { selector } from "../../values/path.ts";
import { holdsTrue } from "./changes.ts";
import { fieldOf, fieldsOf, itemsOf, textOf } from "./json-shapes.ts";
import { childOf, referencesIn, rootScope, withoutKeys, type Scope } from "./links.ts";

export type Caused = Pick<Change, "causedBy" | "rootCause" | "differences">;

/** A change, with its `change` as the JSON has it. */
export interface Item {
  readonly change: Change;
  readonly sides: JsonObject;
}

interface Reading {
  readonly changes: readonly Cause[];
  readonly names: readonly string[];
}

const NOTHING: Reading = { changes: [], names: [] };

const textAt = (side: Json | undefined, name: string): string => stringifyJson(fieldOf(side, name) ?? null);

function differsIn({ before, after, after_unknown: unknown }: JsonObject, name: string): boolean {
  return holdsTrue(fieldOf(unknown, name)) || textAt(before, name) !== textAt(after, name);
}

export function inferCauses(
  json: JsonObject,
  items: readonly Item[],
  drift: readonly Item[],
  links: ReadonlyMap<string, ReadonlySet<string>>,
): { readonly each: Caused[] } & Pick<Plan, "rootCauses" | "causeGroups"> {
  const inference = new Inference(json, items, drift, links);
  const each = items.map((item) => (doesSomething(item.change) ? inference.about(item) : {}));
  return { each, rootCauses: inference.roots.all, causeGroups: inference.table.groups };
}

class Inference {
  readonly roots = new RootCauses();
  readonly table = new OriginTable();
  /** By the address of the instance, of its resource, and of its block. */
  readonly #changing = new Map<string, Item[]>();
  readonly #instances: ReadonlyMap<string, Item>;
  readonly #drift: ReadonlyMap<ObjectId, Item>;
  readonly #blocks = new Map<string, { readonly scope: Scope; readonly block: JsonObject }>();
  readonly #readings = new Map<string, Reading>();
  readonly #modules = new Set<string>();
  readonly #isFirst: boolean;

  constructor(
    private readonly json: JsonObject,
    items: readonly Item[],
    drift: readonly Item[],
    private readonly links: ReadonlyMap<string, ReadonlySet<string>>,
  ) {
    this.#instances = new Map(items.map((item) => [objectId(item.change.address), item]));
    this.#drift = new Map(drift.map((item) => [objectId(item.change.address), item]));
    this.#isFirst =
      drift.length === 0 && items.every(({ change }) => change.action === "create" || change.action === "read");
    for (const item of items) {
      const { address, action } = item.change;
      if (action === "no-op" || address.deposed !== undefined) continue;
      for (const name of [formatResource(address), `block ${blockId(blockOf(address))}`])
        getOrAdd(this.#changing, name, () => []).push(item);
    }
    const scopes = [rootScope(json)];
    for (const scope of scopes) {
      this.#modules.add(scope.prefix);
      for (const block of itemsOf(scope.module.resources).map(fieldsOf))
        this.#blocks.set(scope.prefix + (textOf(block.address) ?? ""), { scope, block });
      for (const name of Object.keys(fieldsOf(scope.module.module_calls))) scopes.push(childOf(scope, name));
    }
  }

  about({ change, sides }: Item): Caused {
    const { address, action, reason, importing } = change;
    const [id, name] = [objectId(address), blockId(blockOf(address))];
    const own = (kind: RootCause["kind"], subject: string = name): Caused => ({
      rootCause: this.roots.add({ kind, subject }),
    });
    const { scope, block } = this.#blocks.get(name) ?? {};
    if (address.deposed !== undefined) return own("unfinished");
    if (action === "no-op") return own(importing ? "imported" : change.previousAddress ? "moved" : "unfinished");
    if (action === "delete" || action === "forget") {
      if (reason === undefined && action === "delete") return own("destroy", "");
      if (reason === "delete_because_no_module" && block)
        return own("instances", formatModulePath(blockOf(address).module));
      const calls = blockOf(address).module.map((_, depth, path) => formatModulePath(path.slice(0, depth + 1)));
      return block
        ? own("instances")
        : own(
            "removed",
            calls.find((call) => !this.#modules.has(`${call}.`)),
          );
    }

    const isNew = action === "create" || action === "read";
    const forced = new Set(change.replacePaths.map(([step]) => step && selector(step)));
    const all = Object.entries(fieldsOf(block?.expressions))
      .filter(([attribute]) => isNew || differsIn(sides, attribute))
      .map(([attribute, expression]) => {
        const read = scope ? this.#readAll(referencesIn(expression), scope, address.module, address.key) : NOTHING;
        const isHidden =
          read.changes.length === 0 && read.names.some(isLocal) && holdsTrue(fieldOf(sides.after_unknown, attribute));
        return { attribute, names: read.names, changes: isHidden ? this.#storedCauses(name) : read.changes };
      })
      .sort((a, b) => Number(forced.has(b.attribute)) - Number(forced.has(a.attribute)));
    const deciding = isReplace(action) && forced.size > 0 ? all.filter(({ attribute }) => forced.has(attribute)) : all;
    const isOrdered = reason === "replace_by_triggers" || reason === "read_because_dependency_pending";
    const main = union(isOrdered ? [this.#storedCauses(name)] : deciding.map(({ changes }) => changes));
    const causedBy = union([main, ...all.map(({ changes }) => changes)]);
    const differences = deciding.flatMap(({ attribute, names, changes }): Difference[] =>
      isNew || changes.length > 0 ? [] : [{ attribute, fedBy: names }],
    );
    const drifted = this.#drift.get(id)?.sides;
    const isUndone = ({ attribute }: { attribute: string }): boolean =>
      drifted !== undefined && textAt(drifted.before, attribute) === textAt(sides.after, attribute);
    const root = (): Caused => {
      if (reason === "replace_because_tainted") return own("tainted");
      if (reason === "replace_by_request") return own("requested");
      if (drifted && (isNew || deciding.some(isUndone))) return own("drift", id);
      const [first] = main;
      const isReplaced = typeof first === "string" && this.#instances.get(first)?.change.action !== "create";
      if (first !== undefined && !(action === "create" && isReplaced)) return {};
      if (isNew) return this.#isFirst ? own("first", "") : own("added");
      const variables = union(deciding.map(({ names }) => names)).filter((each) => each.startsWith("var."));
      const isNewIn = (variable: string): boolean => {
        const text = textOf(fieldsOf(fieldOf(this.json.variables, variable.slice("var.".length))).value) ?? "";
        const holds = (side: Json | undefined): boolean =>
          deciding.some(({ attribute }) => textAt(side, attribute).includes(text));
        return holds(sides.after) && !holds(sides.before);
      };
      const proven = variables.find(isNewIn);
      const subject = proven ?? variables[0];
      if (subject === undefined) return own(deciding.length > 0 ? "edit" : "provider");
      return { rootCause: this.roots.add({ kind: "variable", subject, uncertain: proven === undefined || undefined }) };
    };
    return { causedBy, differences, ...root() };
  }

  /** The changes among what the state says that a block depends on, without those that the others depend on. */
  #storedCauses(block: string): readonly Cause[] {
    return getOrAdd(this.#readings, `stored ${block}`, () => {
      const changing = [...(this.links.get(block) ?? [])].filter((name) => this.#changing.has(`block ${name}`));
      const indirect = new Set(changing.flatMap((name) => [...(this.links.get(name) ?? [])]));
      const items = changing.flatMap((name) => (indirect.has(name) ? [] : (this.#changing.get(`block ${name}`) ?? [])));
      return { changes: this.table.grouped(items.map(({ change }) => objectId(change.address))), names: [] };
    }).changes;
  }

  /** Without `module`, in every instance of the module. `key` is that of the instance which reads. */
  #readAll(
    references: readonly string[],
    scope: Scope,
    module: ModuleInstance | undefined,
    key?: InstanceKey,
  ): Reading {
    const sameKey = references.some((each) => each === "count.index" || each === "each.key") ? key : undefined;
    // Each reference is followed by its own beginnings.
    const isBeginning = (each: string, at: number): boolean =>
      /^[.[]/.test(references[at - 1]?.replace(each, "") ?? "");
    const all = references
      .filter((each, at) => !isBeginning(each, at))
      .map((each) => this.#read(each, scope, module, sameKey));
    return {
      changes: this.table.grouped(union(all.map(({ changes }) => changes))),
      names: union(all.map(({ names }) => names)),
    };
  }

  #read(reference: string, scope: Scope, module: ModuleInstance | undefined, key: InstanceKey): Reading {
    const [root = "", name = "", third, fourth] = withoutKeys(reference).split(".");
    const once = (read: () => Reading): Reading =>
      getOrAdd(this.#readings, `${module ? formatModule(module) : `any ${scope.prefix}`} ${reference}`, read);
    const named = ({ changes, names }: Reading): Reading => ({
      changes,
      names: [`${scope.prefix}${root}.${name}`, ...names],
    });
    if (root === "local") return named(NOTHING);
    if (root === "var") {
      const { caller } = scope;
      if (!caller) return named(NOTHING);
      const given = referencesIn(fieldOf(caller.call.expressions, name));
      return once(() => named(this.#readAll(given, caller.scope, module?.slice(0, -1), module?.at(-1)?.key)));
    }
    if (root === "module") {
      const child = childOf(scope, name);
      const call = parsePattern(reference.slice(0, reference.length - (third?.length ?? -1) - 1))?.module[0];
      const isRepeated = child.caller?.call.count_expression ?? child.caller?.call.for_each_expression;
      const below = module && call && (call.key !== undefined || !isRepeated) ? [...module, call] : undefined;
      const outputs =
        third === undefined ? Object.values(fieldsOf(child.module.outputs)) : [fieldOf(child.module.outputs, third)];
      return once(() =>
        this.#readAll(
          outputs.flatMap((output) => referencesIn(fieldsOf(output).expression)),
          child,
          below,
        ),
      );
    }
    const attribute = root === "data" ? fourth : third;
    const end = attribute === undefined ? reference.length : reference.lastIndexOf(`.${attribute}`);
    const address = parseInstanceAddress(reference.slice(0, end));
    if (!address) return NOTHING;
    const causesAmong = (items: readonly Item[]): Reading => {
      const changed = items.filter(({ change, sides }) =>
        attribute === undefined
          ? change.action !== "update" && change.action !== "no-op"
          : change.action === "create" || differsIn(sides, attribute),
      );
      return { changes: this.table.grouped(changed.map(({ change }) => objectId(change.address))), names: [] };
    };
    const one = module && this.#instances.get(objectId({ ...address, module, key: address.key ?? key }));
    if (one) return causesAmong([one]);
    const holder = module ? formatResource({ ...address, module }) : `block ${scope.prefix}${formatResource(address)}`;
    return once(() => causesAmong(this.#changing.get(holder) ?? []));
  }
}

const isLocal = (name: string): boolean => /(^|\.)local\.[^.]*$/.test(name);
