// All that passes through Temporal, which keeps it in the clear: only names, counts and digests.
import type { Held, LinkedStack, StackApplied } from "../plan/stacks.ts";
import type { Left } from "../repository/rounds.ts";
import type { StacksSettings } from "../repository/tasks.ts";
import type { LockOwner } from "../state/backend.ts";

export const DEFAULT_QUEUE = "cairn";
export const WORKFLOW = "cairnRun";

/** Temporal takes a worker for dead after so long without a heartbeat. */
export const SILENCE_MILLISECONDS = 45_000;

/** It finds something in the store, and checks it. */
export type Digest = string;

/** Where a run's `Request` is, and the keys to it if any stack encrypts its plans. */
export interface Contents {
  readonly version: string;
  readonly request: Digest;
  readonly keys?: Digest;
}

export interface RunInput {
  readonly contents: Contents;
  /** An `automatic` apply needs no approval. */
  readonly kind: "plan" | "apply" | "automatic";
  readonly settings: StacksSettings;
  /** Upstream first, and without their variables and backend settings. */
  readonly stacks: readonly LinkedStack[];
  readonly selected: readonly string[];
  /** Those outside the selection that must be empty for a destroy to begin. */
  readonly dependents: readonly string[];
  /** A saved plan, in place of the first round's. */
  readonly saved?: readonly Planned[];
}

/** What `attach` needs, where it can be read while no worker runs. */
export interface Memo {
  readonly store: string;
  readonly input: Digest;
}

export interface PlanFacts {
  readonly plan: Digest;
  /** What the stacks downstream are planned on. In a destroy, these are the stored ones. */
  readonly outputs: Digest;
  /** A policy refuses it. */
  readonly refused: boolean;
  /** A digest for each deferred block. */
  readonly deferred: readonly string[];
  /** The files that the plan wrote, such as an archive. */
  readonly files?: Digest;
}

export type Planned = { readonly name: string; readonly after: readonly string[] } & (
  | ({ readonly status: "planned" } & PlanFacts)
  | { readonly status: "stored"; readonly stateDigest: string }
  | { readonly status: "failed" }
  | Held
);

export interface Applied extends Pick<StackApplied, "name" | "status" | "because"> {
  readonly result?: Digest;
  readonly counts?: { readonly add: number; readonly change: number; readonly destroy: number };
}

/** The outputs of each stack upstream. */
export type HandedOn = readonly (readonly [stack: string, outputs: Digest])[];

export interface Approved extends Pick<PlanFacts, "plan" | "files"> {
  readonly leftOut?: Digest;
}

/** For each activity, what it takes and what it gives. */
export interface Tasks {
  read: [
    { readonly forPlan?: StacksSettings; readonly stateDigest?: string },
    { readonly outputs: Digest; readonly stateDigest: string; readonly objects: number },
  ];
  plan: [
    { readonly settings: StacksSettings; readonly upstream: HandedOn },
    ({ readonly status: "planned" } & PlanFacts) | Held,
  ];
  check: [Approved, true];
  apply: [Approved & { readonly upstream: HandedOn }, Applied & { readonly left: Left; readonly outputs?: Digest }];
}

export interface Attempt {
  readonly contents: Contents;
  readonly stack: string;
  /** `dead` are the earlier attempts at this task. */
  readonly owner: LockOwner;
  /** One of them ended without saving. */
  readonly crash: boolean;
}

/** What an attempt has to say. */
export interface Said {
  /** The last of its messages, each of which names the one before. */
  readonly messages?: Digest;
  /** Why it could not open the run's key. This one needs no key. */
  readonly locked?: Digest;
  /** Why it could not use the store. */
  readonly problem?: string;
}

export interface Ended<T> extends Said {
  /** Absent after a failure. */
  readonly value?: T;
  /** Its worker gave it up, having saved what it did or not. */
  readonly unfinished?: "drained" | "crash";
}

export type Activities = {
  readonly [Name in keyof Tasks]: (attempt: Attempt, task: Tasks[Name][0]) => Promise<Ended<Tasks[Name][1]>>;
} & { readonly clean: () => Promise<void> };

/** The workflow's log, which a command follows. */
export type Entry =
  | ({ readonly kind: "attempt"; readonly stack: string; readonly fate?: "lost" | "handed back" | "given up" } & Said)
  | { readonly kind: "cancelled" }
  | { readonly kind: "dependents"; readonly objects: readonly (readonly [stack: string, count: number])[] }
  | { readonly kind: "planned"; readonly stacks: readonly Planned[] }
  | ({ readonly kind: "decided" } & Decision)
  | { readonly kind: "applied"; readonly stacks?: readonly Applied[] }
  | { readonly kind: "ended" };

export interface Decision {
  readonly round: number;
  readonly approved: boolean;
  /** What the review left out, by stack. */
  readonly leftOut?: Digest;
}

/** The answer to the query `log`. */
export interface Log {
  readonly entries: readonly Entry[];
  /** More than one command may be following. */
  readonly attached: boolean;
}

/** The workflow's result, which outlasts the store. */
export interface Summary {
  readonly ok: boolean;
  readonly stacks: readonly (Pick<Applied, "name" | "counts"> & { readonly status: string })[];
}

export const queueOf = ({ queue }: Pick<LinkedStack, "queue">): string => queue ?? DEFAULT_QUEUE;
