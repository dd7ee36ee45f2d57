import { printable } from "../diagnostics/safe-text.ts";
import type { GraphDrawing } from "../plan/results.ts";

export function toDot({ nodes, edges }: GraphDrawing): string {
  const statements = [
    'rankdir = "RL"',
    "node [shape = box]",
    ...nodes.map(dotString),
    ...edges.map(({ from, to, label, inCycle }) => {
      const attributes = label && ` [label = ${dotString(label)}${inCycle ? ', color = "red"' : ""}]`;
      return `${dotString(from)} -> ${dotString(to)}${attributes ?? ""}`;
    }),
  ];
  return `digraph {\n${statements.map((statement) => `  ${statement};\n`).join("")}}\n`;
}

export function toMermaid({ nodes, edges }: GraphDrawing): string {
  const names = new Set([...nodes, ...edges.flatMap(({ from, to }) => [from, to])]);
  const ids = new Map(Array.from(names, (name, at) => [name, `n${at}`]));
  const statements = [
    ...Array.from(ids, ([name, id]) => `${id}[${mermaidString(name)}]`),
    ...edges.map(({ from, to, label, inCycle }) => {
      const arrow = `${inCycle ? "==>" : "-->"}${label ? `|${mermaidString(label)}|` : ""}`;
      return `${ids.get(from)} ${arrow} ${ids.get(to)}`;
    }),
  ];
  return `flowchart RL\n${statements.map((statement) => `  ${statement}\n`).join("")}`;
}

/** Graphviz reads backslash escapes and HTML entities in a label. */
function dotString(text: string): string {
  return `"${printable(text).replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n").replaceAll("&", "&amp;")}"`;
}

/** Mermaid reads HTML, Markdown, icons and directives in a label, so all but harmless characters become entities. */
const MERMAID_SYNTAX = /[^\p{L}\p{N} .,/()[\]_:-]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|:(?!\d)|(?<=\])\(/gu;

function mermaidString(text: string): string {
  return `"${printable(text).replace(MERMAID_SYNTAX, (character) => `#${character.codePointAt(0)};`)}"`;
}
