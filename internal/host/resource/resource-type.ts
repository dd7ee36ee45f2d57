import type { Failure } from "../../platform/failure.ts";
import type { ChangeContext, Claim, Need, PartChange } from "../../providers/capabilities.ts";
import type { Value } from "../../values/value.ts";
import type { Backups } from "../files/backups.ts";
import type { Machine } from "../machine.ts";
import type { Namespace } from "../namespace.ts";
import type { NotReady } from "../system/system.ts";
import type { Arguments, Fields } from "./fields.ts";
import type { PrivateData } from "./private-data.ts";

/** What a type's methods get, for one refresh, plan or apply of one resource. */
export interface ResourceContext<Args = unknown> {
  /** A write-only one is missing in a refresh and a delete. */
  readonly args: Args;
  /** The arguments that state has, unless it is new. */
  readonly before: Args | undefined;
  readonly machine: Machine;
  /** Steps record here what they do. It is kept only after an apply, a failed one included. */
  readonly privateData: PrivateData;
  readonly backups: Backups;
  /** State does not have it yet. */
  readonly isNew: boolean;
  /** It is new, or its arguments differ from state. */
  readonly edited: boolean;
  /** A resource that notifies it has changed, in this run or in one that did not finish. */
  readonly refresh: boolean;
  /** Only during an apply. */
  readonly approved: ChangeContext["approved"];
  /** Whether the configuration sets a computed argument. Never in a refresh or a delete, which have none. */
  isGiven(name: string): boolean;
  /** Whether any resource of the configuration claims or keeps this. */
  isManaged(claim: Claim): boolean;
  /** The same for the state, as it was when the run began. */
  wasManaged(claim: Claim): boolean;
  /** All that is claimed or kept. */
  managed(): ReadonlySet<Claim>;
  /** Like throwing, but the comparison goes on, so that the plan still shows the rest. */
  postpone(reason: NotReady): void;
  /** Shows a line of progress under a short label. It holds no value, since any may be sensitive. */
  report(label: string, line: string): void;
}

/** One change to the machine. The plan describes it, and apply runs it. */
export interface Step {
  /** For the plan, where the changed values do not say it all. It holds no value, since any may be sensitive. */
  readonly note?: string;
  readonly part?: PartChange | readonly PartChange[];
  /** For the report, as in `restarted`. */
  readonly done: string;
  run(): Promise<unknown>;
}

/** What the machine has, in the terms of the arguments. Null stands for what they cannot express. */
export type Found<Args> = { readonly [Name in keyof Args]?: Args[Name] | null };

/** An entry that rests on an unknown or absent argument is left undefined. */
export interface DeclaredFootprint {
  readonly claims?: readonly (Claim | undefined)[];
  readonly needs?: readonly (Need | undefined)[];
  readonly keeps?: readonly Claim[];
  readonly excludes?: readonly Claim[];
  /** For a type that has another word for `ensure = "absent"`. */
  readonly absent?: boolean;
}

/** A kind of resource. Only a step's `run` changes the machine. */
export interface ResourceType<F extends Fields = Fields> {
  readonly description: string;
  readonly fields: F;
  /** The arguments that say which thing is managed. The resource is replaced when they claim another. */
  readonly keys: readonly string[];
  /** Whether it follows this change of its keys in place, as one that manages several things can. */
  updatesKeys?(before: Value, after: Value): boolean;
  /** Another type that manages the same kind of thing, so that either can take one over from the other. */
  readonly managesSameAs?: string;
  /** A link at the end of its `path` stands for what it leads to. */
  readonly followsLink?: boolean;
  /** Whether a notification makes it act, as a service restarts, and does not only order it. */
  readonly refreshes?: boolean;
  /** Checks between arguments, which may be unknown. */
  validate?(config: Value): Failure[];
  /** What it manages (`claims`), waits for (`needs`) and protects from a purge (`keeps`). Unknown arguments are absent. */
  footprint(args: Partial<Arguments<F>>, namespace: Namespace): DeclaredFootprint;
  /** What the thing holds and needs as it is now, which decides the order of removals. */
  foundFootprint?(context: ResourceContext<Arguments<F>>): Promise<DeclaredFootprint | undefined>;
  /** Nothing if it does not exist. A type that leaves nothing to find has no `read`. */
  read?(context: ResourceContext<Arguments<F>>): Promise<Found<Arguments<F>> | undefined>;
  /** What would make the machine match the arguments. */
  steps(context: ResourceContext<Arguments<F>>): Promise<Step[]>;
  /** What would take away what cairn created. */
  undo?(context: ResourceContext<Arguments<F>>): Promise<Step[]>;
}
