import { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { sourceText } from "../../diagnostics/source.ts";
import type { Block, Body } from "../../syntax/tree.ts";
import { Content } from "../content.ts";
import { overlay, piecesOf } from "../pieces.ts";

const MERGED = ["resource", "data", "ephemeral", "module", "variable", "output", "provider", "function"];

/** A later file could silently switch off a guard or an ordering with these. */
const FINAL = ["depends_on", "validation", "precondition", "postcondition"];

function identify({ type, labels, body }: Block): string {
  const shape = { name: type, arguments: ["alias"], open: true };
  const alias = type === "provider" ? new Content(body, shape, new Diagnostics()).string("alias") : undefined;
  return JSON.stringify([type, alias, ...labels.map(({ name }) => name)]);
}

/** Merges the blocks of override files into those that they name. `locals` and `terraform` are not its business. */
export function applyOverrides(
  primary: readonly Block[],
  overrides: readonly Block[],
  diagnostics: Diagnostics,
): Block[] {
  const blocks = [...primary];
  if (overrides.length === 0) return blocks;
  const positions = new Map(blocks.map((block, at) => [identify(block), at]));
  for (const override of overrides) {
    const { type, headerRange } = override;
    if (type === "locals" || type === "terraform") continue;
    if (!MERGED.includes(type)) {
      diagnostics.error(
        `Cannot override "${type}" blocks`,
        "Move it to a file that is not an override file.",
        headerRange,
      );
      continue;
    }
    refuseFinal(override.body, diagnostics);
    const id = identify(override);
    const at = positions.get(id);
    if (at !== undefined) blocks[at] = { ...blocks[at]!, body: overlay(blocks[at]!.body, override.body, diagnostics) };
    // A provider's default configuration exists without a block.
    else if (id === JSON.stringify(["provider", undefined, override.labels[0]!.name]))
      positions.set(id, blocks.push(override) - 1);
    else {
      const detail = `An override file can only change what another file declares, and none has ${sourceText(headerRange)}.`;
      diagnostics.error(`Missing ${type} to override`, detail, headerRange);
    }
  }
  return blocks;
}

function refuseFinal(body: Body, diagnostics: Diagnostics): void {
  for (const [name, { blocks, range }] of piecesOf(body, diagnostics)) {
    if (FINAL.includes(name)) diagnostics.error("Unsupported override", `An override file cannot set ${name}.`, range);
    if (name === "lifecycle") for (const block of blocks) refuseFinal(block.body, diagnostics);
  }
}
