import { formatProvider, type ProviderAddress } from "../../addresses/provider.ts";
import { blockId, type BlockId } from "../../addresses/resource.ts";
import { namesVariable } from "../../config/blocks/variable.ts";
import type { Condition, Config, Import, Relationships } from "../../config/module.ts";
import { providerSourceOf, resolveProvider } from "../../config/providers.ts";
import { configsOf, isLocal } from "../../config/tree.ts";
import { Diagnostics } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/source.ts";
import { usesIn, usesInBody, type Use } from "../../lang/references.ts";
import { asNative } from "../../syntax/json/forms.ts";
import type { Expression, Reference } from "../../syntax/tree.ts";
import { groupBy } from "../../values/maps.ts";
import { actionEdges } from "./action-edges.ts";
import { reportCycles } from "./cycles.ts";
import { nodeNamed, nodesIn, nodesOf } from "./graph.ts";
import type {
  CallNode,
  Edge,
  Graph,
  ImportNode,
  Node,
  Origin,
  Relationship,
  ResourceNode,
  VariableNode,
} from "./graph.ts";
import { nodeNames, referentOf } from "./referent.ts";
import { RelationshipResolver } from "./relationships.ts";
import { linkRollouts } from "./rollouts.ts";
import { separateValidations } from "./validations.ts";

/** Needs no provider. Reports what is undeclared, and every cycle. */
export function buildGraph(root: Config, diagnostics: Diagnostics): Graph {
  const modules = new Map(configsOf(root).map((config) => [config, declare(config)]));
  const all = nodesOf({ modules });
  const relationships = new Map<Node, Relationship[]>();
  const rollouts = new Map([...modules].flatMap(([config, nodes]) => [...linkRollouts(config, nodes, diagnostics)]));
  const graph: Graph = {
    root,
    modules,
    relationships,
    rollouts,
    resources: new Map(all.flatMap((node) => (node.kind === "resource" ? [[node.id, node]] : []))),
    providers: new Map(all.flatMap((node) => (node.kind === "provider" ? [[formatProvider(node.address), node]] : []))),
  };
  for (const node of all) new Linker(graph, node, diagnostics).link();
  for (const [config, nodes] of modules)
    new RelationshipResolver(config, nodes, rollouts, relationships, diagnostics).resolveAll();
  separateValidations(modules);
  reportCycles(nodesOf(graph), diagnostics);
  return graph;
}

function declare(config: Config): Map<string, Node> {
  const { module, path } = config;
  const nodes = new Map<string, Node>();
  const add = (node: Node): unknown => nodes.set(node.name, node);
  const base = (name: string): Pick<Node, "name" | "config" | "edges"> => ({ name, config, edges: [] });
  for (const [name, variable] of module.variables)
    add({ kind: "variable", variable, ...base(nodeNames.variable(name)) });
  for (const [name, local] of module.locals) add({ kind: "local", local, ...base(nodeNames.local(name)) });
  for (const [key, block] of module.providers) {
    const address = { module: path, source: providerSourceOf(module, block.name), alias: block.alias };
    add({ kind: "provider", block, address, ...base(nodeNames.provider(key)) });
  }
  for (const resource of module.resources.values()) {
    const id = blockId({ ...resource, module: path });
    const provider = resolveProvider(config, resource.provider);
    const providerAddress = { module: provider.config.path, source: provider.source, alias: provider.alias };
    add({ kind: "resource", resource, id, provider, providerAddress, ...base(nodeNames.resource(resource)) });
  }
  for (const [name, action] of module.actions) {
    const { config: holder, source, alias } = resolveProvider(config, action.provider);
    add({ kind: "action", action, providerAddress: { module: holder.path, source, alias }, ...base(name) });
  }
  for (const [name, call] of module.calls) {
    add({ kind: "expansion", call, ...base(nodeNames.expansion(name)) });
    for (const output of [undefined, ...config.children.get(name)!.module.outputs.keys()]) {
      add({ kind: "call", call, output, ...base(nodeNames.call(name, output)) });
    }
  }
  for (const [name, output] of module.outputs) add({ kind: "output", output, ...base(nodeNames.output(name)) });
  for (const [name, check] of module.checks) add({ kind: "check", check, ...base(nodeNames.check(name)) });
  for (const [at, blocks] of [...groupBy(module.imports, importedBlock).values()].entries())
    add({ kind: "import", blocks, ...base(nodeNames.import(at)) });
  return nodes;
}

const importedBlock = ({ to }: Import): BlockId => blockId({ ...to, module: to.module.map(({ name }) => name) });

const expressionsOf = (conditions: readonly Condition[]): Expression[] =>
  conditions.flatMap(({ condition, errorMessage }) => [condition, errorMessage]);

const keysOf = ({ dependsOn, before, notify, subscribe }: Relationships): (Expression | undefined)[] =>
  [...dependsOn, ...before, ...notify, ...subscribe].map(({ key }) => key);

/** Gives one node the edges that its expressions and its place in the module tree imply. */
class Linker {
  constructor(
    private readonly graph: Graph,
    private readonly node: Node,
    private readonly diagnostics: Diagnostics,
  ) {}

  link(): void {
    const { node } = this;
    const { parent } = node.config;
    if (parent) this.#wait(parent.config, nodeNames.expansion(parent.call.name), "its module", parent.call.range);
    switch (node.kind) {
      case "variable":
        return this.#linkVariable(node);
      case "validation":
        return;
      case "local":
        return this.#use([node.local.expression]);
      case "output":
        this.#use(node.output.dependsOn.map(({ key }) => key));
        return this.#use([node.output.expression, ...expressionsOf(node.output.preconditions)]);
      case "check":
        return this.#use(expressionsOf(node.check.asserts));
      case "expansion":
        this.#repeat(node.call.repetition?.expression);
        return this.#use(keysOf(node.call));
      case "import":
        return this.#linkImport(node);
      case "action":
        this.#use([node.action.repetition?.expression]);
        this.#refer(usesInBody(node.action.body));
        return this.#waitForProvider(node.providerAddress, node.action.provider.range);
      case "call":
        return this.#linkCall(node);
      case "resource":
        node.edges.push(...actionEdges(node, this.graph, this.diagnostics));
        return this.#linkResource(node);
      case "provider": {
        // A mistake in a provider block counts only once something uses the provider, and evaluates it.
        const quiet = new Linker(this.graph, node, new Diagnostics());
        quiet.#repeat(node.block.forEach);
        return quiet.#refer(usesInBody(node.block.body));
      }
    }
  }

  #linkVariable({ variable, config }: VariableNode): void {
    const { parent } = config;
    const input = parent?.call.inputs.get(variable.name);
    if (input) this.#use([input.expression], parent!.config);
    if (input) this.#warnIfDeprecated(`variable "${variable.name}"`, variable.deprecated, config, input.nameRange);
    const uses = expressionsOf(variable.validations).flatMap((expression) => usesIn(expression));
    const others = uses.filter(({ reference }) => !namesVariable(reference, variable.name));
    this.#refer(others, this.node.config, { origin: "its validation" });
  }

  #linkCall({ call, output, config }: CallNode): void {
    this.#wait(config, nodeNames.expansion(call.name), "its module", call.range);
    const child = config.children.get(call.name)!;
    if (output !== undefined) {
      return this.#wait(child, nodeNames.output(output), "its contents", child.module.outputs.get(output)!.range);
    }
    for (const inner of nodesIn(this.graph, child)) {
      const aside =
        ["check", "provider", "action"].includes(inner.kind) || (inner.kind === "resource" && inner.resource.check);
      if (!aside) this.node.edges.push({ to: inner, origin: "its contents", range: call.range });
    }
  }

  #linkImport({ blocks }: ImportNode): void {
    for (const { to, expression, forEach } of blocks)
      this.#use([expression, forEach, to.key, ...to.module.map(({ key }) => key)]);
    const target = this.graph.resources.get(importedBlock(blocks[0]));
    target?.edges.push({ to: this.node, origin: "an import block", range: blocks[0].range });
  }

  #linkResource({ resource, provider, providerAddress, config }: ResourceNode): void {
    this.#refer(usesInBody(resource.body));
    this.#repeat(resource.repetition?.expression);
    this.#use([
      typeof resource.preventDestroy === "boolean" ? undefined : resource.preventDestroy,
      ...expressionsOf([...resource.preconditions, ...resource.postconditions]),
      ...keysOf(resource),
    ]);
    const provisioning = resource.provisioners.flatMap(({ body, connection }) =>
      connection ? [body, connection] : [body],
    );
    // A provisioner runs once its resource exists, so it may name that resource.
    const isOwn = ({ root, steps: [step] }: Reference): boolean =>
      !resource.repetition && root === resource.type && step?.kind === "attribute" && step.name === resource.name;
    this.#refer(provisioning.flatMap(usesInBody).filter(({ reference }) => !isOwn(reference)));
    for (const trigger of resource.replaceTriggeredBy) {
      this.#refer(usesIn(asNative(trigger, this.diagnostics)), config, { origin: "replace_triggered_by" });
    }
    const { key } = provider;
    if (key) this.#use([key.expression], key.call?.parent?.config);
    this.#waitForProvider(providerAddress, resource.provider.range);
  }

  #waitForProvider(address: ProviderAddress, range: Range): void {
    const configured = this.graph.providers.get(formatProvider(address));
    if (configured) this.node.edges.push({ to: configured, origin: "its provider", range });
  }

  #wait(config: Config, name: string, origin: Origin, range: Range): void {
    this.node.edges.push({ to: nodeNamed(this.graph, config, name), origin, range });
  }

  #use(expressions: readonly (Expression | undefined)[], config?: Config): void {
    for (const expression of expressions) if (expression) this.#refer(usesIn(expression), config);
  }

  #repeat(expression: Expression | undefined): void {
    if (expression) this.#refer(usesIn(expression), this.node.config, { repeats: true });
  }

  #refer(uses: readonly Use[], config: Config = this.node.config, detail?: Partial<Edge>): void {
    for (const use of uses) {
      const { reference } = use;
      const referent = referentOf(reference, config, this.diagnostics);
      if (!referent || referent.kind === "context") continue;
      const to = nodeNamed(this.graph, config, referent.node);
      this.node.edges.push({ to, origin: "a reference", range: reference.range, reference, use, ...detail });
      if (to.kind === "resource") this.#checkScope(to, reference.range);
      if (to.kind === "call" && to.output !== undefined) this.#checkOutput(to, to.output, reference.range);
    }
  }

  #checkScope({ resource, id }: ResourceNode, range: Range): void {
    if (resource.check === undefined || this.node.name === nodeNames.check(resource.check)) return;
    this.diagnostics.error("Reference to a scoped data source", `Only check "${resource.check}" can use ${id}.`, range);
  }

  #checkOutput({ config, call }: CallNode, output: string, range: Range): void {
    const child = config.children.get(call.name)!;
    this.#warnIfDeprecated(`output "${output}"`, child.module.outputs.get(output)?.deprecated, child, range);
  }

  #warnIfDeprecated(what: string, detail: string | undefined, declaredIn: Config, range: Range): void {
    if (detail === undefined) return;
    const deprecatedIn = isLocal(declaredIn) ? "local" : "remote";
    this.diagnostics.add({ severity: "warning", summary: `The ${what} is deprecated`, detail, range, deprecatedIn });
  }
}
