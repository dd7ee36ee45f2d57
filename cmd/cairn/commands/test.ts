import { writeFileSync } from "node:fs";
import { counted } from "../../../internal/lang/wording.ts";
import { causeIn, pathIn } from "../../../internal/platform/files/relative.ts";
import { JsonView } from "../../../internal/render/json/stream/view.ts";
import { JsonReport } from "../../../internal/testing/reports/json.ts";
import { toJunit } from "../../../internal/testing/reports/junit.ts";
import { TextReport, type Report } from "../../../internal/testing/reports/text.ts";
import { cleanUp, runTests } from "../../../internal/testing/run-tests.ts";
import type { Command, Invocation } from "../command.ts";
import { MESSAGE_FLAGS, POLICY_FLAG, TEST_DIRECTORY_FLAG, VARIABLE_FLAGS } from "../flags.ts";

export const test: Command = {
  description:
    "A run applies for real, unless it only plans or its providers are mocked, and what it made is destroyed afterwards. The folder's own state is never used.",
  streams: true,
  flags: {
    filter: { value: "FILE", help: "Run only this test file. May repeat." },
    ...TEST_DIRECTORY_FLAG,
    verbose: { help: "Show each run's plan or state." },
    json: { help: "Write a stream of JSON messages." },
    "junit-xml": { value: "FILE", help: "Also write the results to this file, as JUnit XML." },
    cleanup: { help: "Run no test, and destroy what earlier ones have left behind." },
    parallelism: {
      value: "N",
      help: "How many operations, and how many test files, run at once. The default is 10.",
    },
    ...VARIABLE_FLAGS,
    ...POLICY_FLAG,
    ...MESSAGE_FLAGS,
    "cloud-run": { value: "SOURCE", unsupported: "tests run on this machine." },
  },
  async run(invocation) {
    const { args, context, diagnostics } = invocation;
    const junit = args.text("junit-xml");
    if (args.on("cleanup")) return runCleanup(invocation);
    const report = reportOf(invocation);
    const settings = { verbose: args.on("verbose") };
    const result = await invocation.perform((run) =>
      runTests(run, settings, {
        found(files) {
          invocation.showDiagnostics();
          report.found?.(files);
        },
        fileBegan: (path) => report.fileBegan?.(path),
        runEnded: (path, ended) => report.runEnded?.(path, ended),
        fileEnded: (ended) => report.fileEnded?.(ended),
      }),
    );
    if (!result) return 1;
    try {
      if (junit !== undefined) writeFileSync(pathIn(context.directory, junit), toJunit(result));
    } catch (error) {
      diagnostics.error(`Cannot write ${junit}`, causeIn(context.directory, junit ?? "", error));
    }
    invocation.showDiagnostics();
    report.ended(result);
    return result.status === "pass" && !diagnostics.hasErrors ? 0 : 1;
  },
};

function reportOf(invocation: Invocation): Report {
  const { view, terminal, context } = invocation;
  if (view instanceof JsonView) return new JsonReport((message) => view.send(message), context.secrets);
  return new TextReport(terminal.out, (diagnostics) => invocation.show(diagnostics), terminal.style, context.secrets);
}

async function runCleanup(invocation: Invocation): Promise<void> {
  const { args, view, diagnostics } = invocation;
  const [other] = args.inOrder("filter", "junit-xml", "verbose");
  if (other)
    return diagnostics.error("Conflicting flags", `-cleanup runs no test, so it cannot go with -${other.name}.`);
  const states = await invocation.perform(cleanUp);
  invocation.showDiagnostics();
  if (diagnostics.hasErrors) return;
  view.note(states ? `Destroyed what was left in ${counted(states, "state")}.` : "No test has left anything behind.");
}
