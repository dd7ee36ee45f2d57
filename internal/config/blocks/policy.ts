import { parseWildcardPattern, type WildcardPattern } from "../../addresses/wildcards.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import type { Block, Expression } from "../../syntax/tree.ts";
import { STRING } from "../../values/type.ts";
import { constantOf, Content, nameOf, type Shape } from "../content.ts";
import type { Policy } from "../module.ts";
import { itemsOf } from "../static-forms.ts";

const POLICY: Shape = { name: "a policy block", arguments: ["match", "condition", "error_message", "severity"] };

export function readPolicy(block: Block, diagnostics: Diagnostics): Policy {
  const content = new Content(block.body, POLICY, diagnostics);
  const range = block.headerRange;
  const severity = content.string("severity") ?? "error";
  if (severity !== "error" && severity !== "warning")
    diagnostics.error("Invalid severity", 'severity is "error" or "warning".', content.optional("severity")?.range);
  const match = content.notNull("match");
  return {
    name: nameOf(block, diagnostics),
    range,
    match: match && readPatterns(match, diagnostics),
    condition: content.required("condition") ?? { kind: "invalid", range },
    errorMessage: content.required("error_message") ?? { kind: "invalid", range },
    severity: severity === "warning" ? severity : "error",
  };
}

function readPatterns(list: Expression, diagnostics: Diagnostics): Policy["match"] {
  if (list.kind === "tuple" && list.items.length === 0)
    diagnostics.error("Invalid match", "An empty list matches nothing. For every change, leave match out.", list.range);
  return itemsOf(list, "match", diagnostics).flatMap((item) => {
    const pattern = readPattern(item, diagnostics);
    return pattern ? { ...pattern, range: item.range } : [];
  });
}

function readPattern(item: Expression, diagnostics: Diagnostics): WildcardPattern | undefined {
  const errors = diagnostics.errorsSeen;
  const value = constantOf(item, "pattern", STRING, diagnostics);
  if (diagnostics.errorsSeen > errors) return undefined;
  const text = value?.kind === "string" ? value.value : "";
  const advice = /^\w+_\w+$/.test(text)
    ? `For every resource of this type, write "${text}.*".`
    : 'A pattern names managed resources, as in "aws_db_instance.*", "aws_s3_*", "module.ledger" or "module.site[*].aws_instance.web".';
  return parseWildcardPattern(text) ?? diagnostics.error("Invalid pattern", advice, item.range);
}
