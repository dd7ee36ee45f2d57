// Actions are a provider's one-off operations, such as invoking a function. They have no object in state.
import type { ActionAddress } from "../addresses/action.ts";
import type { ProviderAddress } from "../addresses/provider.ts";
import type { InstanceAddress } from "../addresses/resource.ts";
import type { TriggerEvent } from "../config/module.ts";
import type { Value } from "../values/value.ts";

export interface ActionInvocation {
  readonly address: ActionAddress;
  readonly provider: ProviderAddress;
  /** With its marks, and without its write-only arguments. */
  readonly config: Value;
  /** Absent under `-invoke`. */
  readonly trigger?: Trigger;
}

export interface Trigger {
  readonly event: TriggerEvent;
  /** The positions of the `action_trigger` in its lifecycle, and of the action in its list. */
  readonly block: number;
  readonly position: number;
  /** The event was in an earlier apply, in which the action did not succeed. */
  readonly pending?: boolean;
}

/** All of a plan's, each with the instance that triggers it. */
export function invocationsOf(plan: {
  readonly changes: readonly { address: InstanceAddress; invocations?: readonly ActionInvocation[] }[];
  readonly invoked?: readonly ActionInvocation[];
}): (ActionInvocation & { readonly by?: InstanceAddress })[] {
  const triggered = plan.changes.flatMap(({ address: by, invocations = [] }) =>
    invocations.map((each) => ({ ...each, by })),
  );
  return [...triggered, ...(plan.invoked ?? [])];
}

export function runsBefore({ trigger }: Pick<ActionInvocation, "trigger">): boolean {
  return trigger?.event.startsWith("before_") ?? false;
}
