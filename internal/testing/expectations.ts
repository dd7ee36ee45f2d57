// `expect_failures`: sorts the false conditions of a run into those that it wants, and errors.
import type { Condition, Config } from "../config/module.ts";
import type { RunBlock } from "../config/tests/test-file.ts";
import { Diagnostics, isError, type Diagnostic } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/source.ts";
import type { CheckResult } from "../state/state.ts";

const FALSE_CONDITION =
  /^(Invalid value for variable|(Resource|Output) \w+condition failed|Check block assertion failed)/;

/** The objects of the root module that can fail, by the ranges at which their failures are reported. */
function checkables({ module }: Config): Map<Range, string> {
  const at = (conditions: readonly Condition[], address: string): [Range, string][] =>
    conditions.map(({ condition }) => [condition.range, address]);
  return new Map([
    // A value of the wrong type never gets as far as the plan, so what is reported here is a validation.
    ...Array.from(module.variables, ([name, { range }]): [Range, string] => [range, `var.${name}`]),
    ...[...module.outputs].flatMap(([name, { preconditions }]) => at(preconditions, `output.${name}`)),
    ...[...module.checks].flatMap(([name, { asserts }]) => at(asserts, `check.${name}`)),
    ...[...module.resources].flatMap(([name, each]) => at([...each.preconditions, ...each.postconditions], name)),
  ]);
}

/**
 * The diagnostics of one run. An expected failure still stops what depends on its object, but the plan or the apply
 * goes on around it, so that assertions can look at the rest.
 */
export class Expectations extends Diagnostics {
  /** Failures are expected only of the run's own command, and so not of the plan that precedes an apply. */
  #isExpecting = false;
  #expectedErrors = 0;
  readonly #met = new Set<string>();
  readonly #checkables: ReadonlyMap<Range, string>;

  constructor(
    private readonly block: RunBlock,
    private readonly root: Config,
  ) {
    super();
    this.#checkables = checkables(root);
  }

  begin(phase: RunBlock["command"]): void {
    this.#isExpecting = phase === this.block.command;
  }

  override get errorsSeen(): number {
    return super.errorsSeen + this.#expectedErrors;
  }

  override add(diagnostic: Diagnostic): void {
    const isCheck = diagnostic.summary === "Check block assertion failed";
    const address = this.#failedObject(diagnostic);
    const range = address === undefined ? undefined : this.block.expectedFailures.get(address);
    if (address !== undefined && range && this.#isExpecting) {
      this.#met.add(address);
      if (isError(diagnostic)) this.#expectedErrors++;
    } else if (!isCheck || this.#isExpecting) super.add(diagnostic);
    if (range && !this.#isExpecting && isError(diagnostic)) {
      const detail = `${address} failed during the plan, so there was no apply for it to fail in. Add: command = plan`;
      this.warn("Expected failure while planning", detail, range);
    }
  }

  /** What is left to report once the command has ended. In a test, a `check` block that does not hold is an error. */
  conclude(checks: readonly CheckResult[], isComplete: boolean): Diagnostic[] {
    const found = new Diagnostics();
    for (const each of this.all)
      found.add(each.summary === "Check block assertion failed" ? { ...each, severity: "error" } : each);
    const isExplained = found.hasErrors;
    for (const { address, status, messages } of checks.flatMap((each) =>
      each.kind === "check" ? each.instances : [],
    )) {
      const range = this.root.module.checks.get(address.replace(/^check\./, ""))?.range;
      if (status === "pass") continue;
      if (this.block.expectedFailures.has(address)) this.#met.add(address);
      else if (status === "unknown") {
        const detail = `A plan cannot decide ${address}. Apply, or name it in expect_failures.`;
        found.error("Check block assertion known after apply", detail, range);
      } else if (!isExplained)
        found.error("Check block failed", [`${address} does not hold.`, ...messages].join("\n"), range);
    }
    for (const [address, range] of isComplete ? this.block.expectedFailures : []) {
      if (this.#met.has(address)) continue;
      const canFail = address.startsWith("policy.") || [...this.#checkables.values()].includes(address);
      const detail = canFail
        ? `${address} was expected to fail, and did not.`
        : `The module has no ${address} with a condition.`;
      found.error("Missing expected failure", detail, range);
    }
    return found.all;
  }

  #failedObject({ summary, range, address, rule }: Diagnostic): string | undefined {
    if (rule?.startsWith("policy/") && summary.endsWith(" failed")) return rule.replace("/", ".");
    if (range && FALSE_CONDITION.test(summary) && this.#checkables.has(range)) {
      const failed = this.#checkables.get(range);
      const check = failed === undefined ? undefined : this.root.module.resources.get(failed)?.check;
      return check === undefined ? failed : `check.${check}`;
    }
    // Whatever goes wrong with the data source of a check is a failure of that check.
    const scoped = address === undefined ? undefined : this.root.module.resources.get(address);
    return scoped?.check === undefined ? undefined : `check.${scoped.check}`;
  }
}
