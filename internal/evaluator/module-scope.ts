import { formatModule, type BlockId, type InstanceKey, type ModuleInstance } from "../addresses/resource.ts";
import type { Config } from "../config/module.ts";
import { rootOf } from "../config/tree.ts";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import type { FunctionContext } from "../lang/functions/context.ts";
import type { ModuleFunctions, Scope } from "../lang/scope.ts";
import type { Reference } from "../syntax/tree.ts";
import { getOrAdd } from "../values/maps.ts";
import { withMarks } from "../values/marks.ts";
import { EPHEMERAL, FALSE, stringValue, TRUE, UNKNOWN, type Value } from "../values/value.ts";
import { ONLY, type Each } from "./expansion.ts";
import type { Node, ResourceNode } from "./graph/graph.ts";
import { referentOf, type ContextName } from "./graph/referent.ts";
import type { ProviderFunctions } from "./providers/functions.ts";

/** What expressions can see of the world outside the configuration. */
export interface ExpressionContext {
  readonly functions: FunctionContext;
  /** The folder that cairn was started in, before `-chdir`. */
  readonly startDirectory: string;
  readonly workspace: string;
  /** Functions such as `uuid()` then give values as in an apply, though it is none. */
  readonly inConsole?: boolean;
}

/** `terraform.applying` differs between a plan and its apply, so it is ephemeral, and no stored value can rest on it. */
export function applyingValue({ functions, inConsole }: ExpressionContext): Value {
  return withMarks(functions.applying && !inConsole ? TRUE : FALSE, EPHEMERAL);
}

/** One instance of a module, with the values that are settled in it so far. */
export class ModuleScope {
  readonly address: ModuleInstance;
  readonly id: string;
  readonly functions: ModuleFunctions;
  /** By node name. */
  readonly values = new Map<string, Value>();
  /** The instances of each module call, once it is expanded. */
  readonly children = new Map<string, ReadonlyMap<InstanceKey, ModuleScope>>();

  constructor(
    readonly config: Config,
    readonly expressionContext: ExpressionContext,
    readonly providerFunctions: ProviderFunctions,
    readonly parent?: ModuleScope,
    public each: Each = ONLY,
  ) {
    this.address = parent ? [...parent.address, { name: config.parent!.call.name, key: each.key }] : [];
    this.id = formatModule(this.address);
    this.functions = { own: config.module.functions, provider: (name) => providerFunctions.find(config.module, name) };
  }

  /** Where an edge from this instance leads: to itself, to an ancestor, or to each instance of a child. */
  instancesOf({ config }: Node): Iterable<ModuleScope> {
    if (config.parent?.config === this.config) return this.children.get(config.parent.call.name)?.values() ?? [];
    return [this.enclosing(config)];
  }

  /** This instance or the ancestor that is an instance of `config`. */
  enclosing(config: Config): ModuleScope {
    return this.config === config ? this : this.parent!.enclosing(config);
  }

  /** This instance and all that have been expanded below it, parents first. */
  descendants(): ModuleScope[] {
    const all: ModuleScope[] = [this];
    for (const scope of all)
      for (const call of scope.children.values()) for (const child of call.values()) all.push(child);
    return all;
  }

  /** For an expression in one instance of a block. All that it refers to must be settled. `own` names `self` too. */
  scope(each: Each = ONLY, self?: Value, own?: Node): Scope {
    return new BlockScope(this, each, self, own);
  }

  /** For the arguments of the call that made this instance. */
  callerScope(): Scope {
    return this.parent!.scope(this.each);
  }
}

const WHERE: Partial<Record<ContextName, string>> = {
  "count.index": "in a block that sets count",
  "each.key": "in a block that sets for_each",
  "each.value": "in a block that sets for_each",
  self: "in a postcondition, a provisioner or a connection",
};

class BlockScope implements Scope {
  constructor(
    private readonly module: ModuleScope,
    private readonly each: Each,
    private readonly self: Value | undefined,
    private readonly own: Node | undefined,
  ) {}

  get functions(): FunctionContext {
    return this.module.expressionContext.functions;
  }

  get moduleFunctions(): ModuleFunctions {
    return this.module.functions;
  }

  resolve(reference: Reference, diagnostics: Diagnostics): { value: Value; steps: number } | undefined {
    const referent = referentOf(reference, this.module.config, diagnostics);
    if (!referent) return undefined;
    const { steps } = referent;
    if (referent.kind !== "context") {
      // A value is missing only for a provisional evaluation.
      const value = referent.node === this.own?.name ? this.self : this.module.values.get(referent.node);
      return { value: value ?? UNKNOWN, steps };
    }
    const value = this.#context(referent.name);
    if (value) return { value, steps };
    const { name } = referent;
    diagnostics.error(`${name} is not available here`, `${name} has a value only ${WHERE[name]}.`, reference.range);
    return undefined;
  }

  #context(name: ContextName): Value | undefined {
    const { config, expressionContext } = this.module;
    switch (name) {
      case "count.index":
        return this.each.countIndex;
      case "each.key":
        return this.each.eachKey;
      case "each.value":
        return this.each.eachValue;
      case "self":
        return this.self;
      case "path.module":
        return stringValue(config.module.directory);
      case "path.root":
        return stringValue(rootOf(config).module.directory);
      case "path.cwd":
        return stringValue(expressionContext.startDirectory);
      case "terraform.workspace":
      case "tofu.workspace":
        return stringValue(expressionContext.workspace);
      case "terraform.applying":
      case "tofu.applying":
        return applyingValue(expressionContext);
    }
  }
}

/** A set of resource blocks, each in some instances of its module. */
export class ScopedBlocks {
  /** The module instances in or below which the block is a member. */
  readonly #scopes = new Map<BlockId, Set<ModuleScope>>();

  get size(): number {
    return this.#scopes.size;
  }

  add(block: BlockId, module: ModuleScope | undefined): void {
    const scopes = getOrAdd(this.#scopes, block, () => new Set());
    for (let scope = module; scope; scope = scope.parent) scopes.add(scope);
  }

  /** As seen from one module instance, which cannot see into another instance of a module that holds both. */
  has({ id, config: { path } }: ResourceNode, from: ModuleScope): boolean {
    let shared = from;
    while (shared.parent && !shared.config.path.every((name, at) => path[at] === name)) shared = shared.parent;
    return this.#scopes.get(id)?.has(shared) ?? false;
  }
}
