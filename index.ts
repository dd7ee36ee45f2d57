// The public API, which docs/library.md describes: plain data in and out, around the engine's own stack.
import { realpath, stat } from "node:fs/promises";
import {
  APPLY,
  CALL,
  callOf,
  checkOptions,
  INIT,
  PLAN,
  planSettingsOf,
  STACK,
  TEST,
  VALIDATE,
} from "./internal/api/options.ts";
import type { Perform } from "./internal/api/options.ts";
import {
  plainApplied,
  plainDiagnostic,
  plainEvent,
  plainOutputs,
  plainPlan,
  plainTestFile,
} from "./internal/api/results.ts";
import type { Plan, Stack, StackOptions, Stacks } from "./internal/api/types.ts";
import { causeOf, Diagnostics } from "./internal/diagnostics/diagnostic.ts";
import type { Event } from "./internal/plan/events.ts";
import type { Plan as EnginePlan } from "./internal/plan/plan.ts";
import { policyDiagnostics } from "./internal/plan/policy-diagnostics.ts";
import { openStack as openEngineStack, type Call, type Stack as EngineStack } from "./internal/stack/stack.ts";

export type * from "./internal/api/types.ts";

/** What one stack and many have in common: the folder, the checks of each call, and its result. */
async function open(options: StackOptions): Promise<{ stack: EngineStack; perform: Perform }> {
  // A mistake here is reported by every call, so that a caller has one place to look for errors.
  const mistakes = new Diagnostics();
  checkOptions(options, STACK, mistakes);
  const { directory = "", env, onEvent }: Partial<StackOptions> = mistakes.hasErrors ? {} : options;
  // oxlint-disable-next-line no-restricted-properties -- the one place where the process gives a default
  const environment = Object.fromEntries(Object.entries(env ?? process.env).filter(([, text]) => text !== undefined));
  const folder = mistakes.hasErrors ? "/" : await realFolder(directory, mistakes);
  const stack = openEngineStack({ directory: folder, environment });

  /** A fault in the caller's listener must not cut an apply short, between a change and its record. */
  function tell(event: Event, diagnostics: Diagnostics): void {
    const warn = (error: unknown): void => diagnostics.warn("onEvent failed", causeOf(error));
    new Promise((done) => done(onEvent?.(plainEvent(event)))).catch(warn);
  }

  const perform: Perform = async (options, rules, work, context = stack.newContext()) => {
    const diagnostics = new Diagnostics();
    diagnostics.addAll(mistakes.all);
    checkOptions(options, rules, diagnostics);
    const call = diagnostics.hasErrors ? undefined : callOf(options, diagnostics);
    const listener = onEvent && ((event: Event) => tell(event, diagnostics));
    const fields = call && !diagnostics.hasErrors ? await work({ ...call, context, onEvent: listener }) : undefined;
    const shown = context.mask.diagnostics(diagnostics.all).map(plainDiagnostic);
    return { ok: !diagnostics.hasErrors, diagnostics: shown, ...fields } as never;
  };
  return { stack, perform };
}

export async function openStacks(options: StackOptions): Promise<Stacks> {
  const { stack, perform } = await open(options);
  return (await import("./internal/api/stacks.ts")).stacksIn(stack, perform);
}

export async function openStack(options: StackOptions): Promise<Stack> {
  const { stack, perform } = await open(options);
  /** What stands behind each plan that was handed out. An ephemeral variable is in no plan, and apply needs it again. */
  const plans = new WeakMap<Plan, { plan: EnginePlan } & Pick<Call, "variables" | "context">>();

  return {
    init: (options = {}) =>
      perform(options, INIT, (call) => {
        const { upgrade, pluginDirectories, readonlyLockFile, backendConfig, reconfigure } = options;
        const onBackendChange = reconfigure ? "reconfigure" : "refuse";
        return stack.init({ upgrade, pluginDirectories, readonlyLockFile, backendConfig, onBackendChange }, call);
      }),

    validate: (options = {}) => perform(options, VALIDATE, (call) => stack.validate(call)),

    test: (options = {}) =>
      perform(options, TEST, async (call) => {
        const { runTests } = await import("./internal/testing/run-tests.ts");
        const result = await stack.perform(call, (run) => runTests(run, {}));
        const failed = result?.files.filter(({ status }) => status !== "pass") ?? [];
        for (const { path } of failed) call.diagnostics.error(`${path} did not pass`, "Its result in files says why.");
        return result && { files: result.files.map(plainTestFile) };
      }),

    plan: (options = {}) =>
      perform(options, PLAN, async (call) => {
        const { diagnostics, variables, context } = call;
        const settings = planSettingsOf(options, diagnostics);
        const plan = diagnostics.hasErrors ? undefined : await stack.plan(settings, call);
        if (!plan || diagnostics.hasErrors) return undefined;
        diagnostics.addAll(plan.unplanned.flatMap((each) => each.diagnostics));
        diagnostics.addAll(policyDiagnostics(plan));
        const shown = plainPlan(plan);
        if (!diagnostics.hasErrors) plans.set(shown, { plan, variables, context });
        return { plan: shown };
      }),

    apply(shown, options = {}) {
      const made = plans.get(shown);
      const work = async (call: Call): Promise<ReturnType<typeof plainApplied> | undefined> => {
        if (!made) {
          const detail = "apply() takes the very object that this stack's plan() gave, from a result that was ok.";
          return call.diagnostics.error("Not a plan of this stack", detail);
        }
        const applied = await stack.apply(made.plan, { ...call, variables: made.variables });
        return applied && plainApplied(applied, call.diagnostics.hasErrors);
      };
      // The apply goes on with the secrets that its plan came to know.
      return perform(options, APPLY, work, made?.context);
    },

    outputs: (options = {}) =>
      perform(options, CALL, async (call) => {
        const outputs = await stack.outputs(call);
        return outputs && { outputs: plainOutputs(outputs) };
      }),

    close: () => stack.close(),
  };
}

/** With its links followed, as the command's folder is, so that `path.cwd` and `abspath` give the same in both. */
async function realFolder(directory: string, diagnostics: Diagnostics): Promise<string> {
  try {
    const folder = await realpath(directory);
    if (!(await stat(folder)).isDirectory()) throw new Error("It is not a folder.");
    return folder;
  } catch (error) {
    const detail = directory === "" ? "openStack() needs the option directory." : causeOf(error);
    diagnostics.error(`Cannot open the folder "${directory}"`, detail);
    return "/";
  }
}
