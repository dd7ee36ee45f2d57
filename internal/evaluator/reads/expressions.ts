// What an expression reads. Keys are evaluated, and nothing else is: a reference counts whether or not its value is used.
import type { Config } from "../../config/module.ts";
import { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { forEachElement } from "../../lang/elements.ts";
import { evaluate } from "../../lang/evaluate.ts";
import { referencesIn, usesIn, type Loop, type Use } from "../../lang/references.ts";
import { withVariable, type Scope } from "../../lang/scope.ts";
import { asTemplate } from "../../syntax/json/forms.ts";
import type { Expression, For, ObjectLiteral, Splat, Step } from "../../syntax/tree.ts";
import { getOrAdd } from "../../values/maps.ts";
import { isMapping, isSequence, objectValue, UNKNOWN, type Value } from "../../values/value.ts";
import { nodeNamed, type Graph, type Node } from "../graph/graph.ts";
import { referentOf } from "../graph/referent.ts";
import type { ModuleScope } from "../module-scope.ts";
import { isDivisible, isRepeatable, KEYS, type ElementPath } from "./divisible.ts";
import type { Source, Sources } from "./source.ts";

/** Where an expression is evaluated. */
export interface Place {
  /** What holds the expression. */
  readonly node: Node;
  readonly module: ModuleScope;
  /** Where its names are declared: for a module's argument, in the caller. */
  readonly names: ModuleScope;
  readonly scope: Scope;
  /** The variables of the `for` that it is one element of. */
  readonly bound?: readonly (string | undefined)[];
}

/** What can be told of a reference's keys without evaluating them. */
interface Keys {
  /** As far as they can be followed. */
  readonly steps: readonly Step[];
  readonly isComplete: boolean;
  /** The loops whose variables they use, outermost first. */
  readonly loops: readonly Loop[];
  /** The other names that they use, such as `each`. */
  readonly roots: ReadonlySet<string>;
}

/** Each item of an object that is followed counts all the others, so a larger one is read as a whole. */
const MOST_ITEMS = 64;

const knownKeys = new WeakMap<Use, Keys>();
const knownUses = new WeakMap<Expression, readonly Use[]>();

function keysOf(use: Use, config: Config): Keys {
  return getOrAdd(knownKeys, use, () => {
    const { reference, steps: computed } = use;
    const all = [...reference.steps.slice(referentOf(reference, config, new Diagnostics())?.steps), ...computed];
    const end = all.findIndex((step) => step.kind === "index" && !isRepeatable(step.key, config));
    const steps = end === -1 ? all : all.slice(0, end);
    const roots = new Set(steps.flatMap((step) => (step.kind === "index" ? rootsOf(step.key) : [])));
    const loops: Loop[] = [];
    for (let { loop } = use; loop; loop = loop.outer) {
      if (![loop.keyName, loop.valueName].map((name) => name !== undefined && roots.delete(name)).includes(true))
        continue;
      loops.unshift(loop);
      for (const root of rootsOf(loop.collection)) roots.add(root);
    }
    return { steps, isComplete: end === -1, loops, roots };
  });
}

const rootsOf = (expression: Expression): string[] => referencesIn(expression).map(({ root }) => root);

/** Whether the instances of a block may read different things through it. */
export function variesByInstance(use: Use, config: Config): boolean {
  const { roots } = keysOf(use, config);
  return roots.has("each") || roots.has("count");
}

/** Nothing for a key that is unknown, or whose marks forbid showing what it picked. */
function textOfKey(key: Value): string | undefined {
  if (key.marks) return undefined;
  if (key.kind === "number") return typeof key.value === "number" ? String(key.value) : undefined;
  return key.kind === "string" ? key.value : undefined;
}

function bind(scope: Scope, { keyName, valueName, isBlock }: Omit<Loop, "outer">, key: Value, value: Value): Scope {
  if (isBlock) return withVariable(scope, valueName, objectValue(Object.entries({ key, value })));
  return withVariable(keyName === undefined ? scope : withVariable(scope, keyName, key), valueName, value);
}

/** By the key that each has in the result of a `for`: its key and its value in the collection. */
type Elements = ReadonlyMap<string, readonly [Value, Value]>;

export class ExpressionReads {
  /** A mistake is reported where the expression is evaluated. Here it only widens what is read. */
  readonly #ignored = new Diagnostics();
  readonly #elements = new Map<Source, Elements | null>();

  constructor(
    private readonly graph: Graph,
    private readonly sources: Sources,
    /** What one element of a node's value rests on. */
    private readonly pick: (node: Node, module: ModuleScope, path: ElementPath) => Source,
  ) {}

  keyOf(expression: Expression, scope: Scope, config: Config): string | undefined {
    return isRepeatable(expression, config) ? textOfKey(this.#value(expression, scope)) : undefined;
  }

  /** What one reference reads, where `rest` leads on into its value. */
  ofUse(use: Use, place: Place, rest: ElementPath = []): Source[] {
    const { names, scope, bound } = place;
    const referent = referentOf(use.reference, names.config, this.#ignored);
    if (!referent || referent.kind === "context") return [];
    const node = nodeNamed(this.graph, names.config, referent.node);
    if (!isDivisible(node, this.graph)) return [this.sources.whole(node, names)];
    const keys = keysOf(use, names.config);
    const follow = (inner: Scope): Source => this.pick(node, names, this.#path(keys, inner, rest));
    if (keys.loops.length === 0) return [follow(scope)];

    const trace = (): Source[] => {
      const found = this.#iterations(keys.loops, scope, names.config)?.map(follow);
      return found?.length ? [...new Set(found)] : [this.sources.whole(node, names)];
    };
    const varies = variesByInstance(use, names.config) || bound?.some((name) => name && keys.roots.has(name));
    return varies ? trace() : [this.sources.part(node, names, use, trace)];
  }

  /** What one element of an expression's value reads. The expression must be repeatable. */
  ofElement(expression: Expression, path: ElementPath, place: Place): Source[] {
    return (path.length > 0 ? this.#follow(expression, path, place) : undefined) ?? [this.ofWhole(expression, place)];
  }

  ofWhole(expression: Expression, place: Place): Source {
    return this.sources.part(place.node, place.module, expression, () => this.#ofAll([expression], place));
  }

  #ofAll(expressions: readonly (Expression | undefined)[], place: Place): Source[] {
    const found: Source[] = [];
    for (const expression of expressions) {
      for (const use of expression ? getOrAdd(knownUses, expression, usesIn) : []) {
        if (!place.bound?.includes(use.reference.root)) for (const source of this.ofUse(use, place)) found.push(source);
      }
    }
    return found;
  }

  /** Nothing for an expression that may mix its elements, as a function or a conditional does. */
  #follow(expression: Expression, path: ElementPath, place: Place): Source[] | undefined {
    switch (expression.kind) {
      case "parentheses":
        return this.#follow(expression.inner, path, place);
      case "json-string":
        return this.#follow(asTemplate(expression, this.#ignored), path, place);
      case "template":
        return expression.bare && expression.parts[0] ? this.#follow(expression.parts[0], path, place) : undefined;
      case "reference":
      case "access": {
        if (expression.kind === "access" && expression.source.kind !== "reference") return undefined;
        const [first, ...inKeys] = getOrAdd(knownUses, expression, usesIn);
        return first && this.ofUse(first, place, path).concat(...inKeys.map((use) => this.ofUse(use, place)));
      }
      case "splat":
        return this.#followSplat(expression, path, place);
      case "object":
        return this.#followObject(expression, path, place);
      case "for":
        return this.#followFor(expression, path, place);
      default:
        return undefined;
    }
  }

  #followSplat({ source, each }: Splat, path: ElementPath, place: Place): Source[] | undefined {
    const kind = source.kind === "reference" ? this.#value(source, place.scope).kind : undefined;
    if (kind !== "tuple" && kind !== "list") return undefined;
    return [...this.ofElement(source, path.slice(0, 1), place), ...this.#ofAll([each], place)];
  }

  /** The items that are not picked still count, since an order is often written that way. */
  #followObject({ items }: ObjectLiteral, [name, ...rest]: ElementPath, place: Place): Source[] | undefined {
    if (rest.length === 0 || items.length > MOST_ITEMS) return undefined;
    const names = items.map(({ key }) => this.keyOf(key, place.scope, place.names.config));
    if (names.includes(undefined)) return undefined;
    return items.flatMap(({ key, value }, at) => [
      ...this.#ofAll([key], place),
      ...this.ofElement(value, names[at] === name ? rest : [], place),
    ]);
  }

  #followFor(loop: For, [name]: ElementPath, place: Place): Source[] | undefined {
    const { collection, key, condition, value, keyName, valueName } = loop;
    const inside = (elementKey: Value, element: Value): Place => ({
      ...place,
      scope: bind(place.scope, loop, elementKey, element),
      bound: [keyName, valueName],
    });
    // The keys and the filter of all elements decide where each one ends up.
    const deciding = this.sources.part(place.node, place.module, loop.range, () => {
      const needsValues = [key, condition].some((part) => part && rootsOf(part).includes(valueName));
      return [
        ...this.ofElement(collection, needsValues ? [] : [KEYS], place),
        ...this.#ofAll([key, condition], inside(UNKNOWN, UNKNOWN)),
      ];
    });
    const elements = getOrAdd(this.#elements, deciding, () => this.#elementsOf(loop, place));
    if (name === KEYS) return [deciding];
    const found = name === undefined ? undefined : elements?.get(name);
    const from = found && textOfKey(found[0]);
    if (!found || from === undefined) return undefined;
    return [deciding, ...this.ofElement(collection, [from], place), ...this.#ofAll([value], inside(...found))];
  }

  #elementsOf(loop: For, { scope }: Place): Elements | null {
    const collection = this.#value(loop.collection, scope);
    if (loop.grouped || collection.marks || !(isSequence(collection) || isMapping(collection))) return null;
    const elements = new Map<string, readonly [Value, Value]>();
    let isSure = true;
    forEachElement(collection, (key, element) => {
      if (!isSure) return;
      const inner = bind(scope, loop, key, element);
      const passes = loop.condition && this.#value(loop.condition, inner);
      if (passes?.kind === "bool" && !passes.marks && !passes.value) return;
      const name = loop.key ? textOfKey(this.#value(loop.key, inner)) : String(elements.size);
      if (name === undefined || (passes && (passes.kind !== "bool" || passes.marks))) isSure = false;
      else elements.set(name, [key, element]);
    });
    return isSure ? elements : null;
  }

  /** A scope for each turn of nested loops, whatever their filters say. Nothing if one of them cannot be told. */
  #iterations(loops: readonly Loop[], outermost: Scope, config: Config): Scope[] | undefined {
    let scopes = [outermost];
    for (const loop of loops) {
      const inner: Scope[] = [];
      for (const scope of scopes) {
        const collection = isRepeatable(loop.collection, config) ? this.#value(loop.collection, scope) : UNKNOWN;
        if (collection.marks || !(isSequence(collection) || isMapping(collection))) return undefined;
        forEachElement(collection, (key, element) => inner.push(bind(scope, loop, key, element)));
      }
      scopes = inner;
    }
    return scopes;
  }

  #path({ steps, isComplete }: Keys, scope: Scope, rest: ElementPath): ElementPath {
    const path: string[] = [];
    for (const step of steps) {
      const key = step.kind === "attribute" ? step.name : textOfKey(this.#value(step.key, scope));
      if (key === undefined) return path;
      path.push(key);
    }
    return isComplete && rest.length > 0 ? [...path, ...rest] : path;
  }

  #value(expression: Expression, scope: Scope): Value {
    return evaluate(expression, scope, this.#ignored);
  }
}
