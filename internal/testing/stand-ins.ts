// Which of a test file's providers, mocks and overrides stand in for what, in one run.
import { formatProvider, HOST_PROVIDER, type ProviderAddress, type ProviderSource } from "../addresses/provider.ts";
import { quote } from "../addresses/quote.ts";
import { covers, formatPattern, formatResourceName, instanceId, isInside } from "../addresses/resource.ts";
import type { InstanceAddress, ModuleInstance } from "../addresses/resource.ts";
import { providerKey } from "../config/blocks/provider.ts";
import type { Config } from "../config/module.ts";
import { providerSourceOf } from "../config/providers.ts";
import type { Override, RunBlock, Substitute, TestFile, TestProvider, Timing } from "../config/tests/test-file.ts";
import { configAt, configsOf } from "../config/tree.ts";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { fileAndLine } from "../diagnostics/source.ts";
import { didYouMean } from "../diagnostics/suggest.ts";
import type { StandIns } from "../evaluator/context.ts";
import { expand, ONLY } from "../evaluator/expansion.ts";
import { failure, type Failure } from "../evaluator/failure.ts";
import { nodesOf, type Graph } from "../evaluator/graph/graph.ts";
import type { ModuleScope } from "../evaluator/module-scope.ts";
import { decodeBody } from "../lang/decode.ts";
import { evaluate } from "../lang/evaluate.ts";
import { withVariable, type Scope } from "../lang/scope.ts";
import type { ProviderPool } from "../providers/pool.ts";
import type { Provider, ProviderMessage } from "../providers/provider.ts";
import { EMPTY_BLOCK, type BlockSchema } from "../schema/schema.ts";
import { getOrAdd, groupBy } from "../values/maps.ts";
import { secretsIn, unmarkDeep } from "../values/marks.ts";
import { describeProblem } from "../values/problem.ts";
import { isMapping, isWhollyKnown, NULL, objectValue, type Value } from "../values/value.ts";
import { MockProvider } from "./mock-provider.ts";
import { objectionsTo } from "./mock-values.ts";

/** The test file's providers that a run gets, under the names that its module knows them by. */
export function providersOf(file: TestFile, block: RunBlock): TestProvider[] {
  if (!block.providers) return [...file.providers.values()];
  return block.providers.flatMap(({ inChild, inParent }) => {
    const provider = file.providers.get(providerKey(inParent.localName, inParent.alias));
    return provider ? [{ ...provider, name: inChild.localName, alias: inChild.alias }] : [];
  });
}

/** A root module that only calls others need not declare their providers. */
export function sourceOf(root: Config, localName: string): ProviderSource {
  const declaring = configsOf(root).find(({ module }) => module.requiredProviders.has(localName)) ?? root;
  return providerSourceOf(declaring.module, localName);
}

interface Chosen {
  readonly substitute?: Substitute;
  readonly during?: Timing;
}

/** What is known without evaluating anything. */
export class Substitutions {
  /** The run's before the file's. */
  readonly overrides: readonly Override[];
  /** Those among them that name a module. */
  readonly modules: readonly Override[];
  readonly #providers = new Map<string, TestProvider>();
  readonly #byResource: ReadonlyMap<string, readonly Override[]>;

  constructor(
    readonly file: TestFile,
    readonly block: RunBlock,
    root: Config,
  ) {
    this.overrides = [...block.overrides, ...file.overrides];
    this.#byResource = groupBy(this.overrides, ({ target: { resource } }) =>
      resource ? formatResourceName(resource) : "",
    );
    this.modules = this.#byResource.get("") ?? [];
    for (const provider of providersOf(file, block)) {
      const address = { module: [], source: sourceOf(root, provider.name), alias: provider.alias };
      this.#providers.set(formatProvider(address), provider);
    }
  }

  provider({ module, source, alias }: ProviderAddress): TestProvider | undefined {
    const named = this.#providers.get(formatProvider({ module, source, alias }));
    if (named || source !== HOST_PROVIDER) return named;
    // A fleet has many configurations, and one that a test forgot must not reach its machine.
    const plain = this.#providers.get(formatProvider({ module: [], source }));
    return plain?.mock ? plain : undefined;
  }

  /** Nothing for an instance that its real provider manages. An action has no `address`. */
  choose(provider: ProviderAddress, address: InstanceAddress | undefined): Chosen | undefined {
    const { mock } = this.provider(provider) ?? {};
    if (!address) return mock && {};
    const names = ({ target }: Override): boolean => covers(target, address);
    const substitute =
      this.#byResource.get(formatResourceName(address))?.find(names) ??
      mock?.overrides.find(names) ??
      mock?.types.find(({ mode, type }) => mode === address.mode && type === address.type);
    return (mock ?? substitute) && { substitute, during: substitute?.during ?? mock?.during };
  }

  /** Whether the run may do anything that outlasts the process. Provisioners run even for a mock. */
  changesRealThings(graph: Graph, isStateOnly: (source: ProviderSource) => boolean): boolean {
    if (this.block.command === "plan") return false;
    const acts = nodesOf(graph).some((node) => node.kind === "action" && !this.choose(node.providerAddress, undefined));
    return (
      acts ||
      [...graph.resources.values()].some(({ resource, config, providerAddress }) => {
        const address = { ...resource, key: undefined, module: config.path.map((name) => ({ name, key: undefined })) };
        if (resource.mode !== "managed" || this.modules.some(({ target }) => covers(target, address))) return false;
        if (resource.provisioners.length > 0) return true;
        return !isStateOnly(providerAddress.source) && !this.choose(providerAddress, address);
      })
    );
  }
}

/** The same with the values, for the engine. */
export class RunStandIns implements StandIns {
  readonly #values = new Map<Substitute, Value>();
  /** The values of the run's last apply, by module instance. */
  appliedValues: ReadonlyMap<string, ReadonlyMap<string, Value>> = new Map();

  /** `diagnostics` takes what is wrong with the given values. */
  constructor(
    private readonly substitutions: Substitutions,
    private readonly scope: Scope,
    private readonly packages: ProviderPool["packages"],
    private readonly diagnostics: Diagnostics,
  ) {}

  /** Reports an override whose target or outputs do not exist. */
  checkTargets(root: Config): void {
    const { file, block, overrides } = this.substitutions;
    for (const override of overrides) {
      const { target, range } = override;
      const path = target.module.map(({ name }) => name);
      const module = configAt(root, path)?.module;
      if (!module || (target.resource && !module.resources.has(formatResourceName(target.resource)))) {
        // A file's overrides are meant for the module under test, and not for those that set the stage.
        if (block.module && !block.overrides.includes(override)) continue;
        const advice =
          module && target.resource && didYouMean(formatResourceName(target.resource), module.resources.keys());
        const detail = `The configuration has no ${formatPattern(target)}.${advice ?? ""}`;
        const severity = file.forTerraform ? "warning" : "error";
        this.diagnostics.add({ severity, summary: "Invalid override target", detail, range });
      } else if (!target.resource) {
        const given = this.#evaluate(override);
        for (const name of isMapping(given) ? given.entries.keys() : []) {
          const detail = `${formatPattern(target)} has no output "${name}".${didYouMean(name, module.outputs.keys())}`;
          if (!module.outputs.has(name)) this.diagnostics.warn("Output not found", detail, range);
        }
      }
    }
  }

  outputs(module: ModuleInstance): Value | undefined {
    const override = this.substitutions.modules.find(
      ({ target }) => target.module.length === module.length && isInside(module, target),
    );
    return override && this.#evaluate(override);
  }

  applied(root: ModuleScope): void {
    this.appliedValues = new Map(root.descendants().map(({ id, values }) => [id, values]));
  }

  mock(provider: ProviderAddress, address: InstanceAddress | undefined, pool: ProviderPool): Provider | undefined {
    const chosen = this.substitutions.choose(provider, address);
    if (!chosen) return undefined;
    const schema = (address && pool.schemaOf(provider.source, address)?.block) ?? EMPTY_BLOCK;
    const { substitute, during = this.substitutions.file.forTerraform ? "apply" : "plan" } = chosen;
    const real = pool.packageOf(provider.source);
    const given = substitute ? this.#forProvider(substitute) : NULL;
    const values = objectValue([
      ...(real.mockValues?.(formatProvider(provider)) ?? []),
      ...(isMapping(given) ? given.entries : []),
    ]);
    return new MockProvider({
      id: address ? instanceId(address) : "",
      schema,
      values,
      during,
      refreshes: real.refreshes !== undefined,
      check: (config) => (substitute ? this.#objections(substitute, schema, config, given) : []),
      validator: () => pool.unconfigured(provider.source),
    });
  }

  config(address: ProviderAddress, diagnostics: Diagnostics): ReturnType<StandIns["config"]> {
    const block = this.substitutions.provider(address);
    const schema = this.packages.get(address.source)?.schema.config;
    return block && schema && { block, value: this.#decode(block, address, schema, diagnostics) };
  }

  #decode(
    block: TestProvider,
    address: ProviderAddress,
    schema: BlockSchema,
    diagnostics: Diagnostics,
  ): Value | Failure {
    const errors = diagnostics.errorsSeen;
    const { forEach: expression, body, name, range } = block;
    const instances = expression ? expand({ kind: "for_each", expression }, this.scope, false, diagnostics) : [ONLY];
    if (!Array.isArray(instances)) return failure(formatProvider(address));
    const each = instances.find(({ key }) => !expression || key === address.key);
    if (!each) {
      const missing = address.key === undefined ? "without a key" : quote(address.key);
      diagnostics.error("Provider instance not present", `This block has no instance ${missing}.`, range);
      return failure(formatProvider(address));
    }
    const parts = objectValue([
      ["key", each.eachKey ?? NULL],
      ["value", each.eachValue ?? NULL],
    ]);
    const scope = expression ? withVariable(this.scope, "each", parts) : this.scope;
    const value = decodeBody(body, schema, `provider "${name}"`, scope, diagnostics, { allowEphemeral: true });
    return diagnostics.errorsSeen > errors ? failure(formatProvider(address)) : value;
  }

  #objections(substitute: Substitute, schema: BlockSchema, config: Value, given: Value): ProviderMessage[] {
    return objectionsTo(schema, config, given).map((objection) => ({
      severity: objection.harmless && this.substitutions.file.forTerraform ? "warning" : "error",
      summary: "Invalid mock or override value",
      detail: `The block at ${fileAndLine(substitute.range)} gives ${describeProblem(objection)}`.replace(
        /(?<!\?)$/,
        ".",
      ),
    }));
  }

  /** A provider's values have no marks, so a secret among them is remembered by its text. */
  #forProvider(substitute: Substitute): Value {
    const value = this.#evaluate(substitute);
    this.scope.functions.secrets?.addCopies(secretsIn(value));
    return unmarkDeep(value);
  }

  #evaluate(substitute: Substitute): Value {
    return getOrAdd(this.#values, substitute, ({ values }) => {
      const errors = this.diagnostics.errorsSeen;
      const value = values ? evaluate(values, this.scope, this.diagnostics) : NULL;
      if (this.diagnostics.errorsSeen > errors) return NULL;
      if (value.kind === "null" || (isMapping(value) && isWhollyKnown(value))) return value;
      this.diagnostics.error("Invalid mock or override value", "It must be an object of known values.", values?.range);
      return NULL;
    });
  }
}
