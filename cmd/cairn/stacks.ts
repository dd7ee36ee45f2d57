// What the commands do under `-all`. It loads only then.
import { existsSync } from "node:fs";
import { join, posix, resolve } from "node:path";
import { Diagnostics } from "../../internal/diagnostics/diagnostic.ts";
import { movedBlock, type Rename } from "../../internal/plan/causes.ts";
import { combinePlans, withLeftOut } from "../../internal/plan/combined.ts";
import type { Plan } from "../../internal/plan/plan.ts";
import { standingErrors } from "../../internal/plan/policy-results.ts";
import { hasFailures, plannedStacks, stacksHaveChanges, type StacksPlan } from "../../internal/plan/stacks-plan.ts";
import { withStack } from "../../internal/repository/open.ts";
import { policyDiagnosticsOf, Repository } from "../../internal/repository/repository.ts";
import type { RepositoryCall, StacksApplied } from "../../internal/repository/repository.ts";
import type { StacksSettings } from "../../internal/repository/tasks.ts";
import { isAmong } from "../../internal/stack/files.ts";
import { writeMovedFile } from "../../internal/stack/moved-file.ts";
import type { Carried } from "../../internal/ui/index.ts";
import type { Json } from "../../internal/values/encodings/json-text.ts";
import { groupBy } from "../../internal/values/maps.ts";
import { decide, saysYes } from "./approval.ts";
import type { Invocation } from "./command.ts";
import { wantsWorkers } from "./flags.ts";
import { hasScreen, PLAN_FLAGS, planSettings, watchedCall } from "./planning.ts";

/** Each names something of one stack, or one file for one state. */
const FOR_ONE_STACK = [
  ...Object.keys(PLAN_FLAGS).filter((name) => !["destroy", "refresh-only", "refresh", "defer"].includes(name)),
  ..."state state-out backup from-module fix plan draw-cycles".split(" "),
];

export function repositoryOf({ context: { directory, environment, log } }: Invocation): Repository {
  return new Repository({ directory, environment, log });
}

/** The one that plans and applies: in this process, or under `-temporal` on workers. */
async function workingRepository(invocation: Invocation, automatic = false): Promise<Repository> {
  const here = repositoryOf(invocation);
  if (!wantsWorkers(invocation.args)) return here;
  return (await import("./temporal.ts")).repositoryOnWorkers(invocation, here.checkout, automatic);
}

export function stackParallelismOf({ args, diagnostics }: Invocation): number | undefined {
  const given = args.text("stack-parallelism");
  if (given === undefined) return undefined;
  return /^[1-9]\d*$/.test(given)
    ? Number(given)
    : diagnostics.error("Invalid -stack-parallelism", "Give a whole number from 1 up.");
}

/** What the command line asks of any call on many stacks, whose progress is shown as one stack's is. */
export function repositoryCall(invocation: Invocation): RepositoryCall {
  const { args, diagnostics } = invocation;
  for (const name of new Set(args.inOrder(...FOR_ONE_STACK).map((flag) => flag.name)))
    diagnostics.error(
      `-${name} is for one stack`,
      "Use it without -all, in the stack's folder: cairn -chdir=FOLDER COMMAND.",
    );
  const { aroundPhase, beforeApply: _beforeApply, ...call } = watchedCall(invocation);
  return {
    ...call,
    stackParallelism: stackParallelismOf(invocation),
    selection: { patterns: args.all("stack"), changed: args.text("changed") },
    aroundPhase: ({ plan }, work) => aroundPhase?.({ plan: plan && combinePlans(plan), objects: 1 }, work) ?? work(),
  };
}

function settingsOf(invocation: Invocation, forced?: Plan["mode"]): StacksSettings {
  const { mode, refresh, defer } = planSettings(invocation, forced);
  return { mode, refresh, defer };
}

export async function planAll(invocation: Invocation, attached?: Repository): Promise<number> {
  const { args, view, diagnostics } = invocation;
  const [repository, call] = [attached ?? (await workingRepository(invocation)), repositoryCall(invocation)];
  const made = await repository.plan(settingsOf(invocation), call);
  if (!made || (await overwritesStackFile("out", made, invocation))) return 1;
  await view.stacksPlan(made);
  diagnostics.addAll(policyDiagnosticsOf(made));
  const out = args.text("out");
  // One in which a stack failed is saved for the sake of the others, and to be reported.
  if (out !== undefined && !(await saveAll(repository, out, made, invocation))) return 1;
  if (diagnostics.hasErrors || hasFailures(made)) return 1;
  return args.on("detailed-exitcode") && stacksHaveChanges(made) ? 2 : 0;
}

export async function saveAll(
  repository: Repository,
  out: string,
  plan: StacksPlan,
  invocation: Invocation,
): Promise<boolean> {
  const { view, context, diagnostics } = invocation;
  const saving = { ...invocation.call, diagnostics: new Diagnostics() };
  const saved = await repository.savePlan(out, plan, saving);
  diagnostics.addAll(saving.diagnostics.all);
  if (saved && !context.environment.TF_IN_AUTOMATION && !diagnostics.hasErrors)
    view.note(`\nSaved the plan to ${out}. To carry it out, run: cairn apply ${JSON.stringify(out)}`);
  return saved;
}

/** Reports it if the flag names the state, the configuration or another file of any stack. */
export async function overwritesStackFile(
  flag: "out" | "report",
  all: StacksPlan,
  invocation: Invocation,
): Promise<boolean> {
  const { args, context, diagnostics } = invocation;
  const path = args.text(flag);
  if (!path) return false;
  const [{ checkout }, whole] = [repositoryOf(invocation), resolve(context.directory, path)];
  // Only a file that is there can be lost.
  if (!existsSync(whole)) return false;
  const { rolesOf } = await import("../../internal/stack/protected-files.ts");
  for (const each of all.stacks) {
    const plan = each.status === "planned" ? each.plan : undefined;
    const read = [
      ...(plan?.filesRead.keys() ?? []),
      ...(each.stack.varFiles ?? []),
      join(context.directory, "cairn.hcl"),
    ];
    const use = { files: [], backends: plan ? [plan.backend] : [] };
    const [role] = isAmong(join(context.directory, each.stack.directory), whole, read)
      ? ["a file that the configuration reads"]
      : ((await withStack(
          checkout,
          each.stack,
          { ...invocation.call, diagnostics: new Diagnostics() },
          ({ stack, call }) => stack.perform(call, (run) => rolesOf(run, whole, use)),
        )) ?? []);
    if (!role) continue;
    diagnostics.error(`-${flag}=${path} would overwrite ${role}`, "Nothing was changed. Give another path.");
    return true;
  }
  return false;
}

export async function applyAll(
  invocation: Invocation,
  automatic: boolean,
  mode?: Plan["mode"],
  attached?: Repository,
): Promise<StacksApplied | undefined> {
  const { view, signals, diagnostics } = invocation;
  let carried: Carried | undefined;
  const beforeApply = async (plan: StacksPlan): Promise<StacksPlan | undefined> => {
    if (await overwritesStackFile("report", plan, invocation)) return undefined;
    invocation.showDiagnostics();
    const asks = !automatic && stacksHaveChanges(plan);
    if (!asks || !hasScreen(invocation)) return confirm(plan, asks, invocation);
    const decision = await decide(combinePlans(plan), carried, signals.stop, invocation);
    carried = undefined;
    if (!decision?.renames) return decision && withLeftOut(plan, decision.leftOut);
    const written = writeMoves(decision.renames, plan, invocation);
    if (written) view.note(`Wrote ${written}.`);
    if (written) carried = { chosen: decision.chosen, notice: `Wrote ${written}, and planned again.` };
    return undefined;
  };
  const [settings, call] = [settingsOf(invocation, mode), { ...repositoryCall(invocation), beforeApply }];
  let applied: StacksApplied | undefined;
  do applied = await (attached ?? (await workingRepository(invocation, automatic))).applyInRounds(settings, call);
  while (carried && !applied && !attached && !diagnostics.hasErrors);
  if (carried && attached) diagnostics.error("Apply cancelled", "Apply again to plan with the moves.");
  else if (carried && applied)
    diagnostics.error("Apply cancelled", "The earlier rounds are applied. Apply again to go on.");
  return applied;
}

/** The approval without a screen. */
async function confirm(plan: StacksPlan, asks: boolean, invocation: Invocation): Promise<StacksPlan | undefined> {
  await invocation.view.stacksPlan(plan);
  // Nobody is asked about a plan that the engine will refuse.
  if (!asks || plannedStacks(plan).some((each) => standingErrors(each.plan).length > 0)) return plan;
  return (await saysYes(invocation)) ? plan : undefined;
}

/** One file in each folder. Gives their paths, or nothing after an error. */
function writeMoves(
  renames: readonly Rename[],
  all: StacksPlan,
  { context, diagnostics }: Invocation,
): string | undefined {
  const folders = new Map(all.stacks.map(({ stack }) => [stack.name, stack.directory]));
  const paths: string[] = [];
  for (const [folder, some] of groupBy(renames, ({ stack = "" }) => folders.get(stack) ?? ".")) {
    // Stacks that share a folder have the same rename.
    const distinct = [...new Map(some.map((rename) => [movedBlock(rename), rename])).values()];
    const file = writeMovedFile(join(context.directory, folder), distinct, diagnostics);
    if (!file) return undefined;
    paths.push(posix.join(folder, file.name));
  }
  return paths.join(", ");
}

/** `check` reports the flags that would change the plan. */
export async function applyAllSaved(
  path: string,
  invocation: Invocation,
  check: (mode: Plan["mode"]) => void,
): Promise<StacksApplied | undefined> {
  const [repository, call] = [await workingRepository(invocation), repositoryCall(invocation)];
  const plan = await repository.openPlan(path, call);
  if (!plan) return undefined;
  check(plan.mode);
  return (await overwritesStackFile("report", plan, invocation)) ? undefined : repository.apply(plan, call);
}

/** Runs once every state is saved. `writeReport` is called if `-report` asks for one. */
export async function showApplied(
  applied: StacksApplied,
  invocation: Invocation,
  writeReport?: (report: Json) => void,
): Promise<void> {
  const { args, view, diagnostics } = invocation;
  const { stacks, plans } = applied;
  const mode = plans[0]?.mode ?? "normal";
  if (!diagnostics.hasErrors && stacks.some(({ status }) => status === "failed" || status === "skipped"))
    diagnostics.error("Some stacks were not applied", "The summary names them.");
  if (args.text("report") !== undefined) {
    const { stacksReportToJson } = await import("../../internal/render/json/stacks-report.ts");
    writeReport?.(stacksReportToJson(stacks, diagnostics.hasErrors));
  }
  invocation.showDiagnostics();
  await view.stacksApplied(stacks, mode, diagnostics.hasErrors);
  const forgetting = stacks.filter(({ result }) => result?.totals.forget).map(({ name }) => name);
  if (mode !== "destroy" || forgetting.length === 0 || args.on("suppress-forget-errors")) return;
  const detail = `Objects with destroy = false still exist, and are no longer in the state of: ${forgetting.join(", ")}. If that is expected, add -suppress-forget-errors.`;
  diagnostics.error("Some objects were forgotten and not destroyed", detail);
}
