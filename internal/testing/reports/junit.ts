// A suite's result as JUnit XML, in the form that Terraform writes.
import { isError, type Diagnostic } from "../../diagnostics/diagnostic.ts";
import { printable } from "../../diagnostics/safe-text.ts";
import { renderDiagnostics } from "../../render/text/diagnostic.ts";
import { PLAIN } from "../../render/text/style.ts";
import { countOf, type FileResult, type RunResult, type SuiteResult } from "../results.ts";

/** XML cannot hold most control characters, nor half a surrogate pair, even as a reference. */
function escaped(text: string, special: RegExp): string {
  const legal = printable(text.toWellFormed()).replace(/[\ufffe\uffff]/g, "\ufffd");
  return legal.replace(special, (character) => `&#${character.charCodeAt(0)};`);
}

type Attributes = Readonly<Record<string, string | number | undefined>>;

/** Its content is text, or the lines of the elements in it. */
function element(name: string, attributes: Attributes, content: string | readonly string[]): string[] {
  const pairs = Object.entries(attributes).flatMap(([key, value]) =>
    value === undefined ? [] : [` ${key}="${escaped(String(value), /[&<>"\n\t]/g)}"`],
  );
  const start = `<${name}${pairs.join("")}`;
  if (content.length === 0) return [`${start}/>`];
  if (typeof content === "string") return [`${start}>${escaped(content, /[&<>]/g)}</${name}>`];
  return [`${start}>`, ...content.map((line) => `  ${line}`), `</${name}>`];
}

export function toJunit({ files }: SuiteResult): string {
  return ['<?xml version="1.0" encoding="UTF-8"?>', ...element("testsuites", {}, files.flatMap(suiteOf)), ""].join(
    "\n",
  );
}

function suiteOf({ path, runs: own, diagnostics }: FileResult): string[] {
  // A reader of the report must not take a file that has left objects behind for a success.
  const cleanup: RunResult = { name: "(cleanup)", status: "error", diagnostics, milliseconds: 0 };
  const runs = diagnostics.some(isError) ? [...own, cleanup] : own;
  const counts = { skipped: countOf(runs, "skip"), failures: countOf(runs, "fail"), errors: countOf(runs, "error") };
  const cases = runs.flatMap((run) => {
    const { name, began, milliseconds } = run;
    const time =
      began === undefined
        ? {}
        : { time: milliseconds / 1000, timestamp: new Date(began).toISOString().replace(/\.\d+/, "") };
    return element("testcase", { name, classname: path, ...time }, verdictOf(run));
  });
  return element("testsuite", { name: path, tests: runs.length, ...counts }, cases);
}

function verdictOf({ status, diagnostics }: RunResult): string[] {
  const text = renderDiagnostics(diagnostics, PLAIN);
  const message = (part: keyof Pick<Diagnostic, "summary" | "detail">): Attributes => ({
    message: diagnostics.find(isError)?.[part],
  });
  switch (status) {
    case "pass":
      return text === "" ? [] : element("system-err", {}, text);
    case "fail":
      return element("failure", message("detail"), text);
    case "error":
      return element("error", message("summary"), text);
    case "skip":
      return element("skipped", { message: "An earlier error or an interruption ended the file." }, text);
  }
}
