import { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { sourceText } from "../../diagnostics/source.ts";
import { asNative } from "../../syntax/json/forms.ts";
import type { Block, Body } from "../../syntax/tree.ts";
import { Content } from "../content.ts";
import { bodyOf, piecesOf, type Piece } from "../pieces.ts";
import { keywordOf } from "../static-forms.ts";

const MERGED = ["resource", "data", "ephemeral", "module", "variable", "output", "provider", "function", "action"];

const GUARDS = ["depends_on", "lifecycle.precondition", "lifecycle.postcondition"];

/** By type of block. A later file could silently switch off a guard or an ordering with these. */
const REFUSED: Readonly<Record<string, readonly string[]>> = {
  resource: GUARDS,
  data: GUARDS,
  ephemeral: GUARDS,
  module: ["depends_on"],
  output: ["depends_on", "precondition"],
  variable: ["validation"],
};

function identify({ type, labels, body }: Block): string {
  const shape = { name: type, arguments: ["alias"], open: true };
  const alias = type === "provider" ? new Content(body, shape, new Diagnostics()).string("alias") : undefined;
  return JSON.stringify([type, alias, ...labels.map(({ name }) => name)]);
}

/** Merges the blocks of override files into those that they name. `locals` and the settings are not its business. */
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
    if (type === "locals" || type === "terraform" || type === "language") continue;
    if (!MERGED.includes(type)) {
      diagnostics.error(
        `Cannot override "${type}" blocks`,
        "Move it to a file that is not an override file.",
        headerRange,
      );
      continue;
    }
    const id = identify(override);
    const at = positions.get(id);
    if (at !== undefined) blocks[at] = { ...blocks[at]!, body: merge(blocks[at]!, override.body, diagnostics) };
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

function merge({ type, body }: Block, override: Body, diagnostics: Diagnostics): Body {
  const pieces = piecesOf(body, diagnostics);
  for (const [name, piece] of piecesOf(override, diagnostics)) {
    const inert = whyInert(type, name, piece, pieces.get(name), diagnostics);
    if (inert) diagnostics.warn("This override has no effect", `${inert} Change the block itself.`, piece.range);
    else if (REFUSED[type]?.includes(name)) {
      diagnostics.error("Unsupported override", `An override file cannot set ${name}.`, piece.range);
    } else pieces.set(name, piece);
  }
  return bodyOf(pieces, body.range);
}

/** OpenTofu passes over these without a word. To honour one would change objects that it leaves alone. */
function whyInert(
  type: string,
  name: string,
  piece: Piece,
  base: Piece | undefined,
  diagnostics: Diagnostics,
): string | undefined {
  const fixed = type === "provider" ? ["for_each"] : ["lifecycle.enabled", "lifecycle.replace_triggered_by"];
  if (fixed.includes(name)) return `An override file does not change ${name}.`;
  const ignoring = name === "lifecycle.ignore_changes";
  const [written, earlier] = [piece.attributes[0]?.expression, base?.attributes[0]?.expression];
  const isEmpty = (written?.kind === "tuple" || written?.kind === "object") && written.items.length === 0;
  if (isEmpty && (ignoring || name === "depends_on" || (type === "module" && name === "providers"))) {
    return `An override file does not empty ${name}.`;
  }
  const ignoresAll = ignoring && earlier && keywordOf(asNative(earlier, diagnostics)) === "all";
  return ignoresAll ? "An override file does not narrow ignore_changes = all." : undefined;
}
