// What a provider may offer beyond the plugin protocol. The planner and the executor ask for the capability that they
// need, and never which provider they have. A plugin has none of them.
import type { Value } from "../values/value.ts";

export interface Capabilities {
  /** Its objects manage things that exist apart from them, such as files, and that another object could manage too. */
  readonly claims?: ClaimRules;
  /** A notification refreshes its objects in place. Without this, it replaces them. */
  readonly refreshes?: RefreshRules;
  /**
   * Names what a configuration manages, such as one machine, if that is known yet. A notification between whole blocks
   * then joins only the instances in one namespace.
   */
  readonly namespaceOf?: (config: Value) => string | undefined;
  /** Each configuration manages one machine. This gives its host, if that is known and no secret, for `-limit`. */
  readonly hostOf?: (config: Value) => string | undefined;
  /** A create takes over what exists already. It may therefore change nothing, and no import is needed. */
  readonly adopts?: boolean;
  /** An object that cannot be planned holds up only what depends on it. Without this, the whole plan fails. */
  readonly isolatesFailures?: boolean;
  /** Each configuration applies one change at a time, or as many as `Provider.parallelism` says. */
  readonly ownParallelism?: boolean;
  /** Its calls during a plan do not count against `-parallelism`: they are cheap, or it batches them. */
  readonly unthrottled?: boolean;
  /** Configurations that are equal can be served by one provider, which saves a process. */
  readonly sharesConfigurations?: boolean;
  /** `upgrade` changes nothing in an object of the current schema version. */
  readonly upgradeOnlyDecodes?: boolean;
  /** Its objects exist only in state, so a crash can lose nothing of them. */
  readonly stateOnly?: boolean;
}

/** Names one thing that an object manages, as a message would: `the path /etc/app.conf on web1`. */
export type Claim = string;

export interface Need {
  /** The first of these that some resource claims is waited for, such as the nearest managed parent folder. */
  readonly anyOf: readonly Claim[];
  /** All resources that keep this are waited for too, such as every file in one folder. */
  readonly keepersOf?: Claim;
  /** Completes "waits for ...", as in `its parent folder`. */
  readonly reason: string;
}

export interface Footprint {
  /** What the resource manages. Two resources with one claim are an error. */
  readonly claims: readonly Claim[];
  /** Each gives an automatic edge. */
  readonly needs: readonly Need[];
  /** What must survive a purge for its sake, such as the folders above a file. */
  readonly keeps: readonly Claim[];
  /** What no other resource may keep, as the text of a file that it writes whole. */
  readonly excludes?: readonly Claim[];
  /** It is to be removed or stopped, so it goes before what it needs if that is absent too. */
  readonly absent: boolean;
}

export interface ClaimRules {
  /** From a planned or stored value alone. Whatever rests on an unknown value is left out. */
  footprint(type: string, value: Value): Footprint;
  /** Equal for two values that manage one thing, whatever their types. Nothing if it is unknown, or there is none. */
  identity(type: string, value: Value): string | undefined;
  /** The private data of an object that has adopted a thing, now that the thing's earlier object is gone. */
  inherit(own: string | undefined, predecessor: string | undefined): string;
}

/** What state remembers about an object's notifications. */
export interface RefreshRecord {
  /** The addresses whose changes call for a refresh that has not happened yet. */
  readonly pending?: readonly string[];
  /** The object does not exist yet, and is in state only to hold its pending refresh. */
  readonly placeholder?: boolean;
  /** The resources, instances and modules that its delete is to refresh. */
  readonly notifies?: readonly string[];
}

/** The provider keeps the record in an object's private data, which OpenTofu carries along. */
export interface RefreshRules {
  /** Whether a notification does more to this type than order it. */
  appliesTo(type: string): boolean;
  read(privateData: string | undefined): RefreshRecord;
  /** The private data with the fields that `update` has. One that is undefined there is removed. */
  write(privateData: string | undefined, update: RefreshRecord): string;
}

/** What the engine knows of a change beside its values. A provider without capabilities has no use for it. */
export interface ChangeContext {
  /** The object has a pending refresh. */
  readonly refresh: boolean;
  /** Whether some resource claims or keeps this. */
  isManaged(claim: Claim): boolean;
  /** All that is claimed or kept, for a provider that has several names for one thing. */
  managed?(): ReadonlySet<Claim>;
  /** Whether some object claimed or kept this when the run began. */
  wasManaged(claim: Claim): boolean;
  /** During an apply: what the plan showed. */
  readonly approved?: { readonly parts: readonly PartChange[]; readonly isReplacement: boolean };
  /** During an apply: shows a line of progress under a short label. */
  readonly report?: (label: string, line: string) => void;
}

/** A part of a resource that changes, such as a file that a directory generates or purges. */
export interface PartChange {
  readonly action: "create" | "update" | "delete";
  readonly name: string;
  /** Text content, where it is small enough to show as a diff. */
  readonly before?: string;
  readonly after?: string;
  /** Anything else that differs, as in `mode 0644 -> 0755`. */
  readonly note?: string;
}

/** A resource's claims under other names that lead to the same things, as through a link. */
export interface Aliases extends Pick<Footprint, "claims" | "keeps" | "excludes"> {
  /** What makes them the same, such as that link. */
  readonly through: readonly Claim[];
}

/** What a change would do, where its values do not say it all. */
export interface Preview {
  /** Something will change, even if no value does: a command runs, a service restarts. Only then does it notify. */
  readonly acts: boolean;
  /** Earlier resources may change the answer, so it is asked again during the apply. */
  readonly recheck?: boolean;
  /** On a create: what is there already, and will be adopted. */
  readonly existing?: Value;
  /** Short sentences for the plan, as in `will be restarted`. They hold no value that may be sensitive. */
  readonly notes?: readonly string[];
  readonly parts?: readonly PartChange[];
  /** This and the next two serve only to order changes, and are left out of the plan. */
  readonly aliases?: Aliases;
  /** Its value with the links in its path resolved, if there are any. */
  readonly resolved?: Value;
  /** What it holds and needs now, whatever its arguments say, such as a uid. */
  readonly found?: Pick<Footprint, "claims" | "needs">;
}

/** What an apply did, where its values do not say it all. */
export interface Outcome {
  readonly changed: boolean;
  /** One line, as in `restarted`, or where a backup went. */
  readonly comment: string;
}
