import { existsSync } from "node:fs";
import { join } from "node:path";
import type { StacksPlan } from "../../../internal/plan/stacks-plan.ts";
import { stackTable } from "../../../internal/render/stacks.ts";
import { Follower } from "../../../internal/workers/follower.ts";
import type { Summary } from "../../../internal/workers/history.ts";
import { RepositoryOnWorkers } from "../../../internal/workers/repository.ts";
import { Runs } from "../../../internal/workers/runs.ts";
import type { Command, Invocation } from "../command.ts";
import { INPUT_FLAG, MESSAGE_FLAGS, TEMPORAL_FLAGS, VARIABLE_FLAGS } from "../flags.ts";
import { OUTPUT_FLAGS } from "../planning.ts";
import { applyAll, planAll, repositoryCall, repositoryOf } from "../stacks.ts";
import { leaveOnHangup, temporalOf } from "../temporal.ts";
import { clearReport, conclude } from "./apply.ts";

export const attach: Command = {
  description:
    "It shows the run from its start, opens a review that still waits, and ends as the first command would have.",
  operands: ["ID"],
  flags: {
    ...TEMPORAL_FLAGS,
    "auto-approve": { help: "Approve a plan that still waits, without a review." },
    report: { value: "FILE", help: "For an apply, write what became of each resource, as JSON." },
    out: { value: "FILE", help: "For a plan, save it to this file." },
    "detailed-exitcode": { help: "For a plan, exit with 2 when there is something to do." },
    var: { ...VARIABLE_FLAGS["var"], help: "Give the passphrase of a run that is encrypted. May repeat." },
    ...OUTPUT_FLAGS,
    ...INPUT_FLAG,
    ...MESSAGE_FLAGS,
  },
  streams: true,
  begin: clearReport,
  async run(invocation) {
    const { args, diagnostics } = invocation;
    const { checkout } = repositoryOf(invocation);
    const runs = await Runs.connect(temporalOf(invocation), checkout, diagnostics);
    try {
      const run = await runs?.attach(args.operands[0] ?? "", args.text("store"), repositoryCall(invocation));
      if (!run) return 1;
      if (!(run instanceof Follower)) return showSummary(run, invocation);
      if (!fits(run, invocation)) return 1;
      leaveOnHangup(invocation);
      const show = (plan: StacksPlan): Promise<void> => {
        invocation.showDiagnostics();
        return invocation.view.stacksPlan(plan);
      };
      const repository = new RepositoryOnWorkers(checkout, { attached: run, show });
      if (run.input.kind === "plan") return await planAll(invocation, repository);
      return await conclude(await applyAll(invocation, args.on("auto-approve"), undefined, repository), invocation);
    } finally {
      await runs?.close();
    }
  },
};

/** Reports flags that this run cannot answer. It is then left as it is. */
function fits({ input: { kind, stacks } }: Follower, invocation: Invocation): boolean {
  const { args, context, diagnostics } = invocation;
  for (const { name } of args.inOrder(...(kind === "plan" ? ["report", "auto-approve"] : ["out", "detailed-exitcode"])))
    diagnostics.error(`-${name} does not fit this run`, `The run is ${kind === "plan" ? "a plan" : "an apply"}.`);
  if (kind === "apply" && !args.on("auto-approve") && !invocation.ask)
    diagnostics.error(
      "Nobody can approve the plan",
      "Under -input=false, TF_INPUT=0 or -json, no question is asked. Add -auto-approve.",
    );
  if (
    args.text("out") !== undefined &&
    !stacks.every(({ directory }) => existsSync(join(context.directory, directory)))
  )
    diagnostics.error(
      "-out needs the run's repository",
      "A saved plan is encrypted as each stack's folder says. Attach at the top of it.",
    );
  return !diagnostics.hasErrors;
}

function showSummary({ ok, stacks }: Summary, { args, view, diagnostics }: Invocation): number {
  const rows = stacks.map(({ name, status, counts }) => {
    const done = counts && `: ${counts.add} added, ${counts.change} changed, ${counts.destroy} destroyed`;
    return [name, `${status}${done ?? ""}`] as const;
  });
  view.note(
    [
      "The run has ended, and its details have been removed from the store.",
      ...stackTable(rows).map((line) => `  ${line}`),
    ].join("\n"),
  );
  for (const { name } of args.inOrder("report", "out", "detailed-exitcode"))
    diagnostics.error(`It is too late for -${name}`, "Only the summary is left.");
  if (!ok) diagnostics.error("The run did not succeed", "Plan again to see what is left to do.");
  return diagnostics.hasErrors ? 1 : 0;
}
