import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { evaluate, evaluateConstant } from "../../lang/evaluate.ts";
import { referencesIn } from "../../lang/references.ts";
import type { Scope } from "../../lang/scope.ts";
import type { Block, Expression } from "../../syntax/tree.ts";
import { formatNumber } from "../../values/numbers/number-text.ts";
import { isSequence, type Value } from "../../values/value.ts";
import { Content, nameOf, type Shape } from "../content.ts";
import type { Rollout } from "../module.ts";
import { readTargets } from "../static-forms.ts";

const SHAPE: Shape = { name: "a rollout block", arguments: ["resources", "batch", "max_failures"] };

export function readRollout(block: Block, diagnostics: Diagnostics): Rollout {
  const content = new Content(block.body, SHAPE, diagnostics);
  const range = block.headerRange;
  const list = content.required("resources");
  if (list?.kind === "tuple" && list.items.length === 0)
    diagnostics.error("Invalid resources", "Name at least one resource or module call.", list.range);
  const rollout: Rollout = {
    name: nameOf(block, diagnostics),
    range,
    resources: readTargets(list, "resources", diagnostics),
    batch: content.required("batch"),
    maxFailures: content.optional("max_failures"),
  };
  paceOf(rollout, 0, undefined, diagnostics);
  return rollout;
}

export interface Pace {
  /** How many members each batch takes. The last one repeats. */
  readonly sizes: readonly number[];
  readonly maxFailures: number;
}

/** For a rollout of so many members. Without a scope, whatever needs one gets its most careful value. */
export function paceOf(rollout: Rollout, members: number, scope: Scope | undefined, diagnostics: Diagnostics): Pace {
  const amountsIn = (expression: Expression | undefined, name: string, rule: Rule): number[] => {
    if (!expression || (!scope && referencesIn(expression).length > 0)) return [rule.least];
    const errors = diagnostics.errorsSeen;
    const value = scope ? evaluate(expression, scope, diagnostics) : evaluateConstant(expression, diagnostics);
    const items = rule.takesList && isSequence(value) && !value.marks ? value.items : [value];
    const amounts = items.flatMap((item) => amountOf(item, members, rule.least) ?? []);
    if (amounts.length > 0 && amounts.length === items.length) return amounts;
    const detail = `${name} is ${rule.form}. It must be known during the plan, and must not be sensitive.`;
    if (diagnostics.errorsSeen === errors) diagnostics.error(`Invalid ${name}`, detail, expression.range);
    return [rule.least];
  };
  const [maxFailures = 0] = amountsIn(rollout.maxFailures, "max_failures", MAX_FAILURES);
  return { sizes: amountsIn(rollout.batch, "batch", BATCH), maxFailures };
}

interface Rule {
  readonly least: number;
  readonly takesList?: boolean;
  readonly form: string;
}

const BATCH: Rule = {
  least: 1,
  takesList: true,
  form: 'a whole number from 1, a percentage up to 100, or a list of these, as in [1, "25%"]',
};
const MAX_FAILURES: Rule = { least: 0, form: 'a whole number from 0, or a percentage up to 100, as in "10%"' };

/** A percentage is rounded down, so that no more than that share is ever affected. */
function amountOf(value: Value, members: number, least: number): number | undefined {
  const text = value.kind === "number" ? formatNumber(value.value) : value.kind === "string" ? value.value : "";
  if (value.marks || !/^\d+$|^\d+(\.\d+)?%$/.test(text)) return undefined;
  const number = Number.parseFloat(text);
  if (!text.endsWith("%")) return number >= least ? Math.min(number, Number.MAX_SAFE_INTEGER) : undefined;
  if (number > 100 || (number === 0 && least > 0)) return undefined;
  return Math.max(least, Math.floor((members * number) / 100));
}
