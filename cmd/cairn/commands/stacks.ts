// The commands that show many stacks, or a saved plan of them.
import { combinePlans, withLeftOut } from "../../../internal/plan/combined.ts";
import { leftOutChanges, remainingPlan } from "../../../internal/plan/left-out.ts";
import type { GraphDrawing } from "../../../internal/plan/results.ts";
import { mapPlans, plannedStacks, type StacksPlan } from "../../../internal/plan/stacks-plan.ts";
import { formatLocation } from "../../../internal/render/causes.ts";
import { toGithubAnnotations } from "../../../internal/render/github.ts";
import { planToJson } from "../../../internal/render/json/plan.ts";
import { stacksToMarkdown } from "../../../internal/render/markdown.ts";
import { oneLine } from "../../../internal/render/prose.ts";
import { toSarif } from "../../../internal/render/sarif.ts";
import { stackTable } from "../../../internal/render/stacks.ts";
import { concernsText } from "../../../internal/render/text/plan.ts";
import { withStack } from "../../../internal/repository/open.ts";
import { policyDiagnosticsOf, type Repository } from "../../../internal/repository/repository.ts";
import { configOfPlan } from "../../../internal/stack/inspect.ts";
import { repositoryPaths } from "../../../internal/stack/validate.ts";
import { subjectOf } from "../../../internal/ui/review/subject.ts";
import { stringifyJson, type Json } from "../../../internal/values/encodings/json-text.ts";
import type { Command, Invocation } from "../command.ts";
import { STACK_SELECTION_FLAGS, VARIABLE_FLAGS } from "../flags.ts";
import { overwritesStackFile, repositoryCall, repositoryOf, saveAll } from "../stacks.ts";

export const stacks: Command = {
  description: "Each comes after those that it waits for. It reads no state, and starts no provider.",
  flags: { json: { help: "Print a JSON list." }, ...STACK_SELECTION_FLAGS, ...VARIABLE_FLAGS },
  async run(invocation) {
    const found = await repositoryOf(invocation).stacks(repositoryCall(invocation));
    if (!found) return;
    const listed = found.stacks
      .filter(({ name }) => found.selected.has(name))
      .map(({ name, directory, links }) => ({ name, directory, depends_on: links.map(({ stack }) => stack).sort() }));
    if (invocation.args.on("json")) return invocation.print(stringifyJson(listed, 2));
    const rows = listed.map(
      ({ name, depends_on: waits }) =>
        [name, waits.length > 0 ? oneLine(`waits for ${waits.join(", ")}`) : ""] as const,
    );
    invocation.print(
      stackTable(rows)
        .map((line) => line.trimEnd())
        .join("\n"),
    );
  },
};

export async function stackGraph(invocation: Invocation, reversed: boolean): Promise<GraphDrawing | undefined> {
  const found = await repositoryOf(invocation).stacks(repositoryCall(invocation));
  if (!found) return undefined;
  const drawn = found.stacks.filter(({ name }) => found.selected.has(name));
  const edges = drawn.flatMap(({ name, links }) =>
    links.map(({ stack, location }) => {
      const [from, to] = reversed ? [stack, name] : [name, stack];
      return { from, to, label: formatLocation(location) };
    }),
  );
  return {
    nodes: [...new Set([...drawn.map(({ name }) => name), ...edges.flatMap(({ from, to }) => [from, to])])],
    edges,
  };
}

export async function showStacksPlan(path: string, format: string, invocation: Invocation): Promise<void> {
  const repository = repositoryOf(invocation);
  const all = await repository.openPlan(path, invocation.call);
  if (!all) return;
  if (format === "json") return printJson(all, repository, invocation);
  if (format === "sarif" || format === "github") {
    const [results, pathOf] = [policyDiagnosticsOf(all), repositoryPaths(invocation.context)];
    return invocation.print(
      format === "sarif" ? stringifyJson(toSarif(results, pathOf), 2) : toGithubAnnotations(results, pathOf),
    );
  }
  const { length } = plannedStacks(all).flatMap(({ plan }) => leftOutChanges(plan));
  const leftOut = length > 0 ? `\nLeft out in the review: ${length}. The next plan proposes them again.` : "";
  const remaining = mapPlans(all, remainingPlan);
  if (format === "markdown") return invocation.print(stacksToMarkdown(remaining) + leftOut);
  await invocation.view.stacksPlan(remaining);
  invocation.print(concernsText(combinePlans(all), invocation.terminal.style) + leftOut);
}

async function printJson(all: StacksPlan, { checkout }: Repository, invocation: Invocation): Promise<void> {
  const plans: [string, Json][] = [];
  for (const { stack, plan } of plannedStacks(all)) {
    const config = await withStack(checkout, stack, invocation.call, (opened) =>
      opened.stack.perform(opened.call, (run) => configOfPlan(run, plan)),
    );
    if (!config) return;
    plans.push([stack.name, planToJson(plan, config)]);
  }
  const others = all.stacks.flatMap((each): [string, Json][] =>
    each.status === "planned" || each.status === "stored"
      ? []
      : [[each.stack.name, { status: each.status, because: "because" in each ? each.because : undefined }]],
  );
  const notPlanned = others.length > 0 ? Object.fromEntries(others) : undefined;
  invocation.print(stringifyJson({ stacks: Object.fromEntries(plans), not_planned: notPlanned }));
}

export async function reviewStacksPlan(path: string, invocation: Invocation): Promise<void> {
  const { args, terminal, diagnostics } = invocation;
  const [repository, out] = [repositoryOf(invocation), args.text("out")];
  const all = await repository.openPlan(path, invocation.call);
  if (!all || (await overwritesStackFile("out", all, invocation))) return;
  const { browsePlan, narrowPlan } = await import("../../../internal/ui/index.ts");
  if (out === undefined) return browsePlan(subjectOf(combinePlans(all)), terminal.style);
  const narrowed = await narrowPlan(combinePlans(all), terminal.style);
  if (!narrowed) return diagnostics.error("Review cancelled", `Nothing was saved to ${out}.`);
  await saveAll(repository, out, withLeftOut(all, narrowed.leftOut), invocation);
}
