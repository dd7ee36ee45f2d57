import type { Diagnostic, Diagnostics } from "../../diagnostics/diagnostic.ts";
import { fileAndLine, type Range } from "../../diagnostics/source.ts";
import { shortestLoop, cyclicComponents } from "./digraph.ts";
import { awaited, describeNode, describeOrigin, type Node } from "./graph.ts";

/** One edge of a loop: `from` waits for `to`. */
export interface Link {
  readonly from: string;
  readonly to: string;
  readonly origin: string;
  readonly range?: Range;
}

const LONGEST_LISTING = 40;
const SUMMARY = "Dependency cycle through";

export const isCycleError = ({ summary }: Diagnostic): boolean => summary.startsWith(SUMMARY);

export function cycleError(loop: readonly Link[]): Diagnostic {
  const lines = loop
    .slice(0, LONGEST_LISTING)
    .map(
      ({ from, to, origin, range }) =>
        `  ${from} waits for ${to}: ${origin}${range ? `, at ${fileAndLine(range)}` : ""}`,
    );
  if (loop.length > LONGEST_LISTING) lines.push(`  and ${loop.length - LONGEST_LISTING} more`);
  const lead = loop.length === 1 ? "It waits for itself:" : "These wait for each other, so none can go first:";
  return {
    severity: "error",
    summary: `${SUMMARY} ${loop[0]!.from}`,
    detail: [lead, ...lines, "Remove or reverse one of these edges."].join("\n"),
    range: loop.find((link) => link.range)?.range,
  };
}

/** Reports the shortest loop among each group of nodes that wait for each other. */
export function reportCycles(nodes: readonly Node[], diagnostics: Diagnostics): void {
  for (const component of cyclicComponents(nodes, awaited)) {
    const loop = shortestLoop(component, awaited);
    const links = loop.map((node, at): Link => {
      const edge = node.edges.find(({ to }) => to === loop[(at + 1) % loop.length])!;
      return { from: describeNode(node), to: describeNode(edge.to), origin: describeOrigin(edge), range: edge.range };
    });
    diagnostics.add(cycleError(links.filter((link) => link.from !== link.to || link.origin !== "its module")));
  }
}
