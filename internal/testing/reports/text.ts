import type { Diagnostic } from "../../diagnostics/diagnostic.ts";
import { oneLine } from "../../render/prose.ts";
import { planText } from "../../render/text/plan.ts";
import { renderState } from "../../render/text/state.ts";
import { paint, type Color, type Style } from "../../render/text/style.ts";
import type { Write } from "../../render/view.ts";
import type { Secrets } from "../../values/secrets.ts";
import {
  countOf,
  type FileResult,
  type RunResult,
  type Status,
  type SuiteResult,
  type TestListener,
} from "../results.ts";

/** Tells of a suite as it goes. */
export interface Report extends TestListener {
  ended(result: SuiteResult): void;
}

/** As in OpenTofu, a person is told of an error as of a failure. */
export const wordFor = (status: Status): string => (status === "error" ? "fail" : status);

export function summaryOf({ status, files }: SuiteResult): string {
  const runs = files.flatMap((file) => file.runs);
  const [failed, skipped] = [countOf(runs, "fail") + countOf(runs, "error"), countOf(runs, "skip")];
  const counts = `${countOf(runs, "pass")} passed, ${failed} failed${skipped > 0 ? `, ${skipped} skipped` : ""}.`;
  return `${status === "pass" ? "Success!" : "Failure!"} ${counts}`;
}

const COLORS: Readonly<Record<Status, Color>> = { pass: "green", fail: "red", error: "red", skip: "gray" };

export class TextReport implements Report {
  constructor(
    private readonly out: Write,
    private readonly show: (diagnostics: readonly Diagnostic[]) => void,
    private readonly style: Style,
    private readonly secrets: Secrets,
  ) {}

  fileBegan(path: string): void {
    this.out(`${oneLine(path)}... in progress\n`);
  }

  runEnded(_path: string, { name, status, shown, diagnostics }: RunResult): void {
    const { style, secrets } = this;
    this.out(`  run "${name}"... ${this.#word(status)}\n`);
    if (shown && "plan" in shown) this.out(`${[...planText(shown.plan, { style, concise: false })].join("")}\n`);
    else if (shown) this.out(`\n${renderState(shown.state, shown.schemas, secrets, style)}\n`);
    this.#show(diagnostics);
  }

  fileEnded({ path, status, diagnostics }: FileResult): void {
    this.#show(diagnostics);
    this.out(`${oneLine(path)}... ${this.#word(status)}\n`);
  }

  ended(result: SuiteResult): void {
    this.out(`\n${paint(this.style, result.status === "pass" ? "green" : "red", summaryOf(result))}\n`);
  }

  #show(diagnostics: readonly Diagnostic[]): void {
    if (diagnostics.length === 0) return;
    this.show(diagnostics);
    this.out("\n");
  }

  #word(status: Status): string {
    return paint(this.style, COLORS[status], wordFor(status));
  }
}
