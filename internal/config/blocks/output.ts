import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { evaluateConstant } from "../../lang/evaluate.ts";
import { readTypeConstraint } from "../../lang/type-constraint.ts";
import type { Block } from "../../syntax/tree.ts";
import { Content, nameOf, type Shape } from "../content.ts";
import type { Output } from "../module.ts";
import { readTargets } from "../static-forms.ts";
import { readConditions } from "./meta-arguments.ts";

const SHAPE: Shape = {
  name: "an output block",
  arguments: ["value", "type", "description", "sensitive", "ephemeral", "deprecated", "depends_on"],
  blocks: { precondition: [] },
};

export function readOutput(block: Block, diagnostics: Diagnostics): Output {
  const content = new Content(block.body, SHAPE, diagnostics);
  const range = block.headerRange;
  const type = content.optional("type");
  return {
    name: nameOf(block, diagnostics),
    range,
    expression: content.required("value") ?? { kind: "invalid", range },
    constraint: type && readTypeConstraint(type, diagnostics, evaluateConstant),
    description: content.string("description"),
    deprecated: content.deprecated(),
    sensitive: content.bool("sensitive") ?? false,
    ephemeral: content.bool("ephemeral") ?? false,
    dependsOn: readTargets(content.notNull("depends_on"), "depends_on", diagnostics),
    preconditions: readConditions(content.all("precondition"), diagnostics),
  };
}
