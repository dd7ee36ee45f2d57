// What is said of a provider's actions, in a plan and as they run.
import { formatAction } from "../addresses/action.ts";
import { instanceId } from "../addresses/resource.ts";
import { runsBefore, type ActionInvocation } from "../plan/actions.ts";
import type { ActionEvent } from "../plan/events.ts";
import { oneLine } from "./prose.ts";

/** As in `action.aws_lambda_invoke.seed will be invoked after this change`. */
export function invocationSentence(invocation: ActionInvocation): string {
  const { address, trigger } = invocation;
  const invoked = `${formatAction(address)} will be invoked`;
  if (!trigger) return oneLine(invoked);
  if (trigger.pending) return oneLine(`${invoked}, since it has not succeeded for an earlier ${trigger.event}`);
  return oneLine(`${invoked} ${runsBefore(invocation) ? "before" : "after"} this change`);
}

const STAGES = { started: "started", finished: "complete", failed: "failed" } as const;

/** In Terraform's words. A progress message may have several lines, or none worth showing. */
export function actionEventLines({ action, trigger, stage, message = "" }: ActionEvent): string[] {
  const name = `${formatAction(action)} (triggered by ${trigger ? instanceId(trigger.by) : "CLI"})`;
  if (stage !== "progress") return [oneLine(`Action ${STAGES[stage]}: ${name}${message && ` - ${message}`}`)];
  return message.split(/\r?\n/).flatMap((line) => (line.trim() === "" ? [] : oneLine(`Action ${name}: ${line}`)));
}
