// The commands that show a plan, a state or a schema.
import { didYouMean } from "../../../internal/diagnostics/suggest.ts";
import { leftOutChanges, remainingPlan } from "../../../internal/plan/left-out.ts";
import { looksLikePlanFile, looksLikeStacksPlan } from "../../../internal/plan/plan-file.ts";
import { policyDiagnostics } from "../../../internal/plan/policy-diagnostics.ts";
import { toGithubAnnotations } from "../../../internal/render/github.ts";
import { planToJson } from "../../../internal/render/json/plan.ts";
import { schemasToJson } from "../../../internal/render/json/schemas.ts";
import { stateToJson } from "../../../internal/render/json/state.ts";
import { planToMarkdown } from "../../../internal/render/markdown.ts";
import { listed } from "../../../internal/render/prose.ts";
import { toSarif } from "../../../internal/render/sarif.ts";
import { concernsText } from "../../../internal/render/text/plan.ts";
import { renderSchema } from "../../../internal/render/text/schema.ts";
import { renderObject, renderState } from "../../../internal/render/text/state.ts";
import { readBytes } from "../../../internal/stack/files.ts";
import {
  configOfPlan,
  findType,
  inspectObject,
  inspectState,
  providerSchemas,
} from "../../../internal/stack/inspect.ts";
import { openPlan } from "../../../internal/stack/saved-plans.ts";
import { repositoryPaths } from "../../../internal/stack/validate.ts";
import { stringifyJson } from "../../../internal/values/encodings/json-text.ts";
import type { Command, Invocation } from "../command.ts";
import { READ_FLAGS, SENSITIVE_FLAG, VARIABLE_FLAGS } from "../flags.ts";

const PLAN_FORMATS = ["markdown", "sarif", "github"];

export const show: Command = {
  description: "FILE is a saved plan or a state file. Without one it shows the current state.",
  operands: ["[FILE]"],
  flags: {
    format: {
      value: "FORMAT",
      choices: ["text", "json", ...PLAN_FORMATS],
      help: "Markdown is a plan as a pull request comment. sarif and github give its policy results.",
    },
    json: { help: "The same as -format=json. It holds sensitive values in the clear." },
    concise: { help: "Show one line for each change of a plan." },
    plan: { value: "FILE" },
    state: {},
    config: { unsupported: '"show -json" of a saved plan has the configuration.' },
    module: { value: "FOLDER", unsupported: '"cairn convert FILE" prints a file as JSON.' },
    ...SENSITIVE_FLAG,
    ...VARIABLE_FLAGS,
  },
  async run(invocation) {
    const { args, context, terminal, diagnostics } = invocation;
    const format = args.text("format") ?? (args.on("json") ? "json" : "text");
    const path = args.operands[0] ?? args.text("plan");
    const bytes = path === undefined ? undefined : readBytes(context.directory, path, diagnostics);
    if (args.on("state") && path !== undefined)
      diagnostics.error("Incompatible flags", "-state shows the current state, so it takes no file.");
    const needsPlan = PLAN_FORMATS.includes(format);
    if (args.on("show-sensitive") && needsPlan)
      diagnostics.error(
        "Incompatible flags",
        `-format=${format} is made to be posted, so it never shows sensitive values.`,
      );
    if (diagnostics.hasErrors) return;
    if (path && bytes && looksLikeStacksPlan(bytes))
      return (await import("./stacks.ts")).showStacksPlan(path, format, invocation);
    if (path && bytes && (looksLikePlanFile(bytes) || needsPlan)) return showPlan(path, format, invocation);
    if (needsPlan) return diagnostics.error(`Only a plan can be shown with -format=${format}`, "Name a saved plan.");
    // Here -state is a switch, and names no file.
    const call = { ...invocation.call, stateFile: undefined };
    const found = await invocation.stack.perform(call, (run) => inspectState(run, path));
    if (!found) return;
    const { state, schemas } = found;
    if (format === "json") return invocation.print(stringifyJson(stateToJson(state, schemas)));
    const masked = { ...state, outputs: context.mask.outputs(state.outputs) };
    invocation.print(renderState(masked, schemas, context.secrets, terminal.style));
  },
};

async function showPlan(path: string, format: string, invocation: Invocation): Promise<void> {
  const plan = await invocation.perform((run) => openPlan(run, path));
  if (!plan) return;
  const { length } = leftOutChanges(plan);
  const leftOut = length > 0 ? `\nLeft out in the review: ${length}. The next plan proposes them again.` : "";
  if (format === "markdown") return invocation.print(planToMarkdown(remainingPlan(plan)) + leftOut);
  if (format === "text") {
    invocation.view.plan(remainingPlan(plan));
    return invocation.print(concernsText(plan, invocation.terminal.style) + leftOut);
  }
  if (format === "sarif" || format === "github") {
    const [results, pathOf] = [policyDiagnostics(plan), repositoryPaths(invocation.context)];
    return invocation.print(
      format === "sarif" ? stringifyJson(toSarif(results, pathOf), 2) : toGithubAnnotations(results, pathOf),
    );
  }
  const config = await invocation.perform((run) => configOfPlan(run, plan));
  if (config) invocation.print(stringifyJson(planToJson(plan, config)));
}

export const stateShow: Command = {
  operands: ["ADDRESS"],
  flags: { ...READ_FLAGS, ...SENSITIVE_FLAG },
  async run(invocation) {
    const { args, context, terminal } = invocation;
    const found = await invocation.perform((run) => inspectObject(run, args.operand));
    if (found) invocation.print(renderObject(found.object, found.schemas, context.secrets, terminal.style));
  },
};

export const schema: Command = {
  description: "TYPE is as in aws_vpc or data.aws_ami, of a built-in provider or of one that the configuration uses.",
  operands: ["TYPE"],
  flags: VARIABLE_FLAGS,
  async run(invocation) {
    const { args, terminal, diagnostics } = invocation;
    const [, mode, type = ""] = /^(?:(data|ephemeral)\.)?(.*)$/s.exec(args.operand) ?? [];
    const found = await invocation.perform((run) => findType(run, type, mode));
    if (found && "block" in found) invocation.print(renderSchema(type, found.mode, found.block, terminal.style));
    else if (found) diagnostics.error(`No provider here has the type "${args.operand}"`, adviceFor(type, found.names));
  },
};

/** A part of a name, such as `host` or `subnet`, lists the types that have it. */
function adviceFor(typed: string, names: readonly string[]): string {
  const similar = [...new Set(names.filter((name) => name.includes(typed)))].sort();
  if (similar.length > 1) return `These have it in their name: ${listed(similar, 20)}.`;
  if (similar.length === 1) return `Did you mean "${similar[0]}"?`;
  const nearest = didYouMean(typed, names).trim();
  if (nearest) return nearest;
  const prefix = `${typed.split("_")[0]}_`;
  return names.some((name) => name.startsWith(prefix))
    ? `"cairn schema ${prefix}" lists the types of its provider.`
    : 'Add its provider to the configuration, and run "cairn init".';
}

export const providersSchema: Command = {
  flags: { json: { help: "Required, since JSON is the only format." }, ...VARIABLE_FLAGS },
  async run(invocation) {
    if (!invocation.args.on("json"))
      return invocation.diagnostics.error("-json is required", 'For one type as text, run "cairn schema TYPE".');
    const schemas = await invocation.perform(providerSchemas);
    if (schemas) invocation.print(stringifyJson(schemasToJson(schemas)));
  },
};
