// Where a resource's arguments come from, and why it waits for what it waits for.
import { covers, formatPattern, type AddressPattern } from "../addresses/resource.ts";
import { piecesOf } from "../config/pieces.ts";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { fileAndLine, type Range } from "../diagnostics/source.ts";
import { didYouMean } from "../diagnostics/suggest.ts";
import { isFailure } from "../evaluator/failure.ts";
import { blockEdges } from "../evaluator/graph/dependencies.ts";
import { describeNode, describeOrigin, type ResourceNode } from "../evaluator/graph/graph.ts";
import { touches } from "../evaluator/graph/targeting.ts";
import type { ResourceInstance } from "../evaluator/resource-instance.ts";
import { markLike } from "../objects/record.ts";
import type { Explanation } from "../plan/results.ts";
import type { Expression } from "../syntax/tree.ts";
import { attributeOf, UNKNOWN, type Value } from "../values/value.ts";
import { ownersOf } from "./claims.ts";
import { automaticEdges, keepersIn } from "./operations/claim-edges.ts";
import type { PlanRequest } from "./pass.ts";
import { findChanges } from "./plan.ts";

/** One explanation for each instance that the pattern names, or one for a block that has none yet. */
export async function explain(pattern: AddressPattern, request: PlanRequest): Promise<Explanation[] | undefined> {
  const { graph, diagnostics } = request;
  const nodes = [...graph.resources.values()].filter(({ resource, config }) =>
    touches(pattern, { ...resource, module: config.path }),
  );
  const refuse = (): undefined => {
    const name = formatPattern(pattern);
    return diagnostics.error(
      "Nothing to explain",
      `The configuration has no ${name}.${didYouMean(name, graph.resources.keys()) || ' Name a resource; "cairn console" shows any other value.'}`,
    );
  };
  if (nodes.length === 0) return refuse();
  const pass = (await findChanges(request))?.pass;
  if (!pass) return undefined;
  const keepers = keepersIn([...pass.results.planned.values()]);
  const owners = ownersOf([...pass.results.planned.values()], new Diagnostics());
  const scopes = pass.evaluator.root.descendants();

  const all: Explanation[] = [];
  for (const node of nodes) {
    const blocks = await Promise.all(
      scopes.filter(({ config }) => config === node.config).map((scope) => pass.evaluator.block(node, scope)),
    );
    const instances = blocks.flatMap((block): ResourceInstance[] =>
      isFailure(block) ? [] : [...block.instances.values()],
    );
    if (instances.length === 0) all.push(describe(node.id, node, UNKNOWN, []));
    for (const instance of instances.filter(({ address }) => covers(pattern, address))) {
      const config = await instance.config(diagnostics);
      const planned = pass.results.planned.get(instance.id);
      const automatic = (planned ? automaticEdges(planned, owners, keepers) : []).filter(
        ({ from }) => from === planned,
      );
      const waits = automatic.map(({ to, reason }) => ({ address: to.id, origin: `an automatic edge to ${reason}` }));
      all.push(describe(instance.id, node, config ? markLike(instance.schema.block, config, config) : UNKNOWN, waits));
    }
  }
  return all.length > 0 ? all : refuse();
}

function describe(address: string, node: ResourceNode, config: Value, automatic: Explanation["waits"]): Explanation {
  const { body, range } = node.resource;
  const originOf = (part: Range): string => {
    const holder = part.file.blockAt(part.start);
    return /^(defaults|append)\b/.test(holder ?? "") ? `${fileAndLine(part)}, ${holder}` : fileAndLine(part);
  };
  const settings = Array.from(piecesOf(body, new Diagnostics()), ([name, { attributes, blocks }]) => {
    const ranges = [
      ...attributes.flatMap(({ expression }) => partsOf(expression)),
      ...blocks.map(({ headerRange }) => headerRange),
    ];
    return { name, value: attributeOf(config, name) ?? UNKNOWN, origins: ranges.map(originOf) };
  });
  const waits = blockEdges(node).map(({ to, edge }) => ({
    address: describeNode(to),
    origin: describeOrigin(edge),
    place: fileAndLine(edge.range),
  }));
  return { address, place: fileAndLine(range), arguments: settings, waits: [...waits, ...automatic] };
}

function partsOf(expression: Expression): Range[] {
  return expression.kind === "append" ? [...partsOf(expression.base), expression.added.range] : [expression.range];
}
