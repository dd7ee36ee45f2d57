// What a module says of the engines that can run it: the `language` block, and `required_version`.
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { LANGUAGE_VERSION } from "../../diagnostics/version.ts";
import { asNative } from "../../syntax/json/forms.ts";
import type { Block, Expression } from "../../syntax/tree.ts";
import { Content, type Shape } from "../content.ts";
import { itemsOf, keywordOf } from "../static-forms.ts";
import { openEnded, readConstraint, satisfies } from "../version-constraint.ts";

const SHAPE: Shape = {
  name: "a language block",
  arguments: ["edition", "experiments"],
  blocks: { compatible_with: [] },
};

/** Its other names belong to other software. */
const COMPATIBLE_WITH: Shape = { name: "a compatible_with block", arguments: ["opentofu"], open: true };

const EDITION = "tofu2024";

export function checkLanguage(blocks: readonly Block[], diagnostics: Diagnostics): void {
  for (const { body } of blocks) {
    const content = new Content(body, SHAPE, diagnostics);
    refuseExperiments(content, diagnostics);
    const edition = content.optional("edition");
    if (edition && keywordOf(asNative(edition, diagnostics)) !== EDITION) {
      diagnostics.error("Unsupported language edition", `The only one is: edition = ${EDITION}`, edition.range);
    }
    const compatible = content.one("compatible_with");
    const version = compatible && new Content(compatible.body, COMPATIBLE_WITH, diagnostics).optional("opentofu");
    if (version) checkVersion(version, diagnostics);
  }
}

/** In a `.tf` file it speaks of Terraform's versions, so there only its form is checked. */
export function checkRequiredVersion(expression: Expression, diagnostics: Diagnostics): void {
  if (/\.tofu(\.json)?$/.test(expression.range.file.name)) checkVersion(expression, diagnostics);
  else readConstraint(expression, diagnostics);
}

export function refuseExperiments(content: Content, diagnostics: Diagnostics): void {
  for (const { range } of itemsOf(content.notNull("experiments"), "experiments", diagnostics)) {
    diagnostics.error("Language experiments are not supported", "Remove it from experiments.", range);
  }
}

function checkVersion(expression: Expression, diagnostics: Diagnostics): void {
  const constraint = readConstraint(expression, diagnostics);
  if (constraint === undefined || satisfies(LANGUAGE_VERSION, openEnded(constraint))) return;
  const detail = `cairn answers as OpenTofu ${LANGUAGE_VERSION}, which does not match "${constraint}".`;
  diagnostics.error("Unsupported language version", detail, expression.range);
}
