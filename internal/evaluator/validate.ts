import type { BlockId } from "../addresses/resource.ts";
import { isRepeated } from "../config/tree.ts";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { evaluate } from "../lang/evaluate.ts";
import { withMarks } from "../values/marks.ts";
import { EPHEMERAL, NO_MARKS, UNKNOWN, type Value } from "../values/value.ts";
import { validateActions } from "./action-instance.ts";
import { CheckLog, judge } from "./conditions.ts";
import type { EvaluatorOptions } from "./context.ts";
import { decide } from "./decisions.ts";
import { Evaluator, everyInstance, type Phase } from "./evaluator.ts";
import { answered } from "./providers/functions.ts";
import { decodeProvisioner } from "./provisioners.ts";
import type { ResourceInstance } from "./resource-instance.ts";

export interface ValidateOptions extends Omit<EvaluatorOptions, "variables" | "checks" | "defer"> {
  /** A plan follows, and asks providers about every instance. So ask only about blocks that may have none. */
  readonly beforePlan: boolean;
  /** Their arguments are yet to be generated. */
  readonly unwritten?: { readonly blocks: ReadonlySet<BlockId> };
}

/** Evaluates each block once, to find what is wrong whatever the variables and the state. No provider is configured. */
export async function validate({ beforePlan, ...rest }: ValidateOptions): Promise<void> {
  const variables = new Map(Array.from(rest.graph.root.module.variables.keys(), (name) => [name, UNKNOWN]));
  const options = { ...rest, variables, checks: new CheckLog(), defer: false };
  const { providers, diagnostics } = options;
  // No value rests on what a provider answers, so the evaluation goes on while the plugins come up.
  const connections: Promise<unknown>[] = [];
  const answers: Promise<Diagnostics>[] = [];

  async function validateInstance(instance: ResourceInstance): Promise<Value> {
    const { node, address, module, each } = instance;
    const { source, key } = node.provider;
    if (!providers.schemaOf(source, address)) return UNKNOWN;
    const marks = address.mode === "ephemeral" ? EPHEMERAL : NO_MARKS;
    const unknown = withMarks(instance.unknown, marks);
    if (rest.unwritten?.blocks.has(node.id)) return unknown;
    const config = await instance.config(diagnostics);
    // A false condition is no fault yet: the block may have no instance, or be on its way out.
    await answered(() => judge(node.resource.preconditions, module.scope(each), diagnostics, () => {}));
    await answered(() => judge(node.resource.postconditions, module.scope(each, unknown), diagnostics, () => {}));
    const { preventDestroy } = node.resource;
    if (typeof preventDestroy !== "boolean")
      await decide(preventDestroy, "prevent_destroy", module.scope(), diagnostics);
    for (const provisioner of node.resource.provisioners) {
      await decodeProvisioner(provisioner, module.scope(each, unknown), diagnostics);
    }
    if (key && !key.call) await answered(() => evaluate(key.expression, module.scope(each), diagnostics));
    if (!beforePlan) connections.push(evaluator.connect(node.providerAddress));
    const mayBeAbsent = node.resource.repetition !== undefined || isRepeated(node.config);
    // An error here would fail the whole plan, and not just the instances that have it.
    if (config && (!beforePlan || (mayBeAbsent && !providers.packageOf(source).isolatesFailures))) {
      const said = new Diagnostics();
      answers.push(instance.validate(providers.unconfigured(source), config, said).then(() => said));
    }
    return unknown;
  }

  const phase: Phase = {
    validating: true,
    value: async (block) => {
      const value = await everyInstance(block, validateInstance);
      const kind = block.node.resource.repetition?.kind;
      return kind === "count" || kind === "for_each" ? UNKNOWN : value;
    },
  };
  const evaluator: Evaluator = new Evaluator(phase, options);
  await evaluator.visit();
  await Promise.all(connections);
  for (const said of await Promise.all(answers)) diagnostics.addAll(said.all);
  await validateActions(evaluator);
}
