import type { ActionAddress } from "../addresses/action.ts";
import { addressIn, inStackId, type ObjectAddress } from "../addresses/resource.ts";
import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import type { Trigger } from "./actions.ts";

/** One call to a provider. `refresh`, `import` and `read` happen during a plan; `read` and the rest during apply. */
export type Activity = "refresh" | "import" | "read" | "create" | "update" | "delete" | "recheck";

interface About {
  readonly address: ObjectAddress;
  readonly activity: Activity;
}

/** The attribute that identifies an object to a reader, as in `[id=vpc-123]`. Never a sensitive one. */
export interface Label {
  readonly key: string;
  readonly value: string;
}

export type ProvisionerStage = "started" | "finished" | "failed";

/** It has a `stack` in a run of many. */
export type Event = (ObjectEvent | ActionEvent | BatchEvent) & { readonly stack?: string };

export interface ActionEvent {
  readonly type: "action";
  readonly action: ActionAddress;
  /** Absent under `-invoke`. */
  readonly trigger?: Trigger & { readonly by: ObjectAddress };
  readonly stage: "started" | "progress" | "finished" | "failed";
  /** What it reports as it goes, or why it failed. */
  readonly message?: string;
}

/** A batch of a rollout begins, or is the last because too many members have failed. */
export interface BatchEvent {
  readonly type: "batch";
  readonly rollout: string;
  readonly stage: "started" | "stopped";
  /** Its number from 1, and how many there are, as the plan lists them. */
  readonly batch: number;
  readonly batches: number;
  /** The keys of its members, or once it has stopped, of those that did not succeed. */
  readonly members: readonly (string | number)[];
}

export type ObjectEvent =
  | (About & { readonly type: "started"; readonly label?: Label })
  | (About & {
      readonly type: "finished";
      readonly label?: Label;
      readonly milliseconds: number;
      /** False when the object turned out to need nothing. */
      readonly changed: boolean;
      readonly comment?: string;
      /** An update that had nothing to do once its configuration was known, and so never started. */
      readonly unneeded?: boolean;
    })
  | (About & { readonly type: "failed"; readonly milliseconds: number; readonly diagnostics: readonly Diagnostic[] })
  | (About & { readonly type: "provisioner"; readonly provisioner: string; readonly stage: ProvisionerStage })
  /** A line that a provisioner wrote, already redacted. */
  | (About & { readonly type: "output"; readonly provisioner: string; readonly line: string })
  /** `because` is the address of what failed, or absent when the run was interrupted. */
  | (About & { readonly type: "skipped"; readonly because?: string });

/** Whether a provider call on an object begins, ends or is passed over. */
export function isAboutCall(
  event: Event,
): event is Extract<Event, { type: "started" | "finished" | "failed" | "skipped" }> {
  return ["started", "finished", "failed", "skipped"].includes(event.type);
}

export type Listener = (event: Event) => void;

/** With its stack in front of its addresses. */
export function eventInStack(event: Event): Event {
  const { stack } = event;
  if (stack === undefined) return event;
  if (event.type === "action") return { ...event, action: addressIn(stack, event.action) };
  if (event.type === "batch") return { ...event, rollout: inStackId(stack, event.rollout) };
  const address = addressIn(stack, event.address);
  return event.type === "skipped" && event.because !== undefined
    ? { ...event, address, because: inStackId(stack, event.because) }
    : { ...event, address };
}
