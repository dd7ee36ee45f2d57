import { formatResourceName, instanceId, objectId } from "../../addresses/resource.ts";
import type { BlockId, InstanceAddress, InstanceKey } from "../../addresses/resource.ts";
import type { Config, Import } from "../../config/module.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { fileAndLine, type Range } from "../../diagnostics/source.ts";
import { evaluateKey, expand, ONLY, type Each } from "../../evaluator/expansion.ts";
import { failure, type Failure } from "../../evaluator/failure.ts";
import { nodesIn, resourceNodeOf, type ImportNode, type Node } from "../../evaluator/graph/graph.ts";
import { answered } from "../../evaluator/providers/functions.ts";
import type { ResourceInstance } from "../../evaluator/resource-instance.ts";
import { evaluate } from "../../lang/evaluate.ts";
import type { Scope } from "../../lang/scope.ts";
import type { Connection } from "../../objects/object.ts";
import { foundObject } from "../../objects/record.ts";
import { importObject } from "../../objects/refresh.ts";
import type { ImportKey, RemoteObject } from "../../providers/provider.ts";
import { getOrAdd } from "../../values/maps.ts";
import { numberValue } from "../../values/value.ts";
import type { Pass } from "../pass.ts";
import { importKeyOf } from "./import-key.ts";

export interface Wanted extends ImportKey {
  readonly address: InstanceAddress;
  readonly range?: Range;
}

/** What the `import` blocks ask for. Each is evaluated when its resource is first planned. */
export class Imports {
  readonly #wanted = new Map<string, Wanted>();
  readonly #nodes = new Map<BlockId, ImportNode>();
  readonly #evaluated = new Map<Node, Promise<boolean>>();

  constructor(private readonly pass: Pass) {
    const { importing, graph } = pass.request;
    for (const { id, edges } of graph.resources.values())
      for (const { to } of edges) if (to.kind === "import") this.#nodes.set(id, to);
    if (importing) this.#wanted.set(instanceId(importing.address), importing);
  }

  async take({ node, id }: ResourceInstance): Promise<Wanted | Failure | undefined> {
    if (this.pass.request.mode === "normal") {
      const imports = this.#nodes.get(node.id);
      if (imports && !(await this.#evaluate(imports))) return failure(id);
    }
    return this.#wanted.get(id);
  }

  /** Fetches the object, and puts it into the prior state. */
  async read(instance: ResourceInstance, connection: Connection, wanted: Wanted): Promise<RemoteObject | undefined> {
    const { providers, listener, diagnostics } = this.pass.request;
    const handle = instance.handle(connection);
    const current = await providers.limitRead(connection.address.source, () =>
      importObject(handle, wanted, listener, diagnostics),
    );
    if (current) this.pass.results.objects.set(instance.id, foundObject(handle, current));
    return current;
  }

  /** An import whose instance does not exist would otherwise be dropped in silence. */
  async reportMissingTargets(): Promise<void> {
    const { request, evaluator, results, targeting } = this.pass;
    for (const node of request.mode === "normal" ? nodesIn(request.graph, request.graph.root) : []) {
      if (node.kind === "import" && evaluator.root.values.has(node.name)) await this.#evaluate(node);
    }
    const complete = results.deferred.length === 0 && results.unplanned.length === 0 && !request.diagnostics.hasErrors;
    for (const [id, { address, range }] of this.#wanted) {
      if (!complete || results.instances.has(id) || !targeting.wants(address) || results.objects.has(objectId(address)))
        continue;
      request.diagnostics.error(
        "Configuration for import target does not exist",
        `The configuration has no instance ${id}.`,
        range,
      );
    }
  }

  #evaluate(node: ImportNode): Promise<boolean> {
    return getOrAdd(this.#evaluated, node, async () => {
      let sound = true;
      for (const block of node.blocks) sound = (await this.#register(block)) && sound;
      return sound;
    });
  }

  async #register(block: Import): Promise<boolean> {
    const { diagnostics, graph, providers } = this.pass.request;
    const { root } = this.pass.evaluator;
    const instances = await answered(() => instancesOf(block, root.scope(), diagnostics));
    for (const each of instances ?? []) {
      const scope = root.scope(each);
      const address = await addressOf(block, graph.root, scope, diagnostics);
      const source = address && resourceNodeOf(graph, address)?.provider.source;
      const schema = source && providers.packageOf(source).schema.identity?.(block.to.type);
      const key = address && (await answered(() => importKeyOf(block, schema, scope, diagnostics)));
      if (!address || !key) return false;
      const earlier = this.#wanted.get(instanceId(address))?.range;
      this.#wanted.set(instanceId(address), { address, ...key, range: block.range });
      if (!earlier) continue;
      diagnostics.error(
        "Duplicate import",
        `The block at ${fileAndLine(earlier)} imports to ${instanceId(address)} too.`,
        block.range,
      );
      return false;
    }
    return instances !== undefined;
  }
}

/** Unlike a resource, an import block takes a list too. */
function instancesOf({ forEach }: Import, scope: Scope, diagnostics: Diagnostics): Each[] | undefined {
  if (!forEach) return [ONLY];
  const value = evaluate(forEach, scope, diagnostics);
  if ((value.kind === "tuple" || value.kind === "list") && !value.marks) {
    return value.items.map((eachValue, key) => ({ key, eachKey: numberValue(key), eachValue }));
  }
  const instances = expand({ kind: "for_each", expression: forEach }, scope, false, diagnostics);
  return instances === "unknown" ? undefined : instances;
}

async function addressOf(
  { to }: Import,
  root: Config,
  scope: Scope,
  diagnostics: Diagnostics,
): Promise<InstanceAddress | undefined> {
  const module: { name: string; key: InstanceKey }[] = [];
  let config = root;
  for (const { name, key: expression } of to.module) {
    config = config.children.get(name)!;
    const key = expression && (await evaluateKey(expression, config.parent!.call.repetition, scope, diagnostics));
    if (expression && key === undefined) return undefined;
    module.push({ name, key });
  }
  const { repetition } = config.module.resources.get(formatResourceName(to))!;
  const key = to.key && (await evaluateKey(to.key, repetition, scope, diagnostics));
  return to.key && key === undefined ? undefined : { module, mode: to.mode, type: to.type, name: to.name, key };
}
