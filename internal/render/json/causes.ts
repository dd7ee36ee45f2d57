import { objectId, type ObjectId } from "../../addresses/resource.ts";
import { causeTrees, expandCauses, type CauseTree } from "../../plan/cause-tree.ts";
import { movedBlock, type Cause, type Rename } from "../../plan/causes.ts";
import { totalsOf, type Change, type Location, type NextApply, type Plan, type Warning } from "../../plan/plan.ts";
import type { Json, JsonObject } from "../../values/encodings/json-text.ts";
import { rootCauseTitle } from "../causes.ts";
import { listOrNothing } from "./omit-empty.ts";

/** How many addresses the groups may come to once they are written out: so many in all, and so many for each change. */
const ADDRESSES = 100_000;
const ADDRESSES_PER_CHANGE = 10;

export const locationToJson = (location: Location | undefined): Json | undefined =>
  location && { filename: location.file, line: location.line };

/** The causes of one plan. A change's are all written out, unless many changes each read many others. */
export class CausesJson {
  readonly #isAbridged: boolean;
  readonly #firsts: (ObjectId | undefined)[] = [];
  readonly trees: readonly CauseTree[];
  /** Each change's position in `root_causes`. */
  readonly #roots = new Map<ObjectId, number>();

  constructor(private readonly plan: Pick<Plan, "changes" | "rootCauses" | "causeGroups">) {
    const sizes: number[] = [];
    const sizeOf = (causes: readonly Cause[] = []): number =>
      causes.reduce<number>((sum, cause) => sum + (typeof cause === "number" ? (sizes[cause] ?? 0) : 1), 0);
    for (const group of plan.causeGroups ?? []) {
      sizes.push(sizeOf(group));
      this.#firsts.push(this.#standIns(group)[0]);
    }
    const total = plan.changes.reduce(
      (sum, change) => sum + sizeOf(change.causedBy) + this.#upstream(change).length,
      0,
    );
    this.#isAbridged = total > ADDRESSES + ADDRESSES_PER_CHANGE * plan.changes.length;
    this.trees = plan.rootCauses ? causeTrees(plan) : [];
    for (const [at, { changes }] of this.trees.entries())
      for (const { address } of changes) this.#roots.set(objectId(address), at);
  }

  causedBy(change: Change): readonly string[] {
    const { causedBy = [] } = change;
    const upstream = this.#upstream(change).slice(0, this.#isAbridged ? 1 : undefined);
    const all = this.#isAbridged ? this.#standIns(causedBy) : expandCauses(causedBy, this.plan.causeGroups);
    // A review may have left one out.
    return [...upstream, ...all.filter((id) => this.#roots.has(id))];
  }

  /** What else is said of a change. */
  details({ address, rootCause, causedBy = [], differences = [] }: Change): JsonObject {
    return {
      root_cause: this.#roots.get(objectId(address)),
      is_root: rootCause === undefined ? undefined : true,
      caused_by_groups: this.#isAbridged
        ? listOrNothing(causedBy.filter((cause) => typeof cause === "number"))
        : undefined,
      differences: listOrNothing(
        differences.map(({ attribute, location, fedBy }) => ({
          attribute,
          location: locationToJson(location),
          fed_by: fedBy,
        })),
      ),
    };
  }

  get roots(): (JsonObject & { readonly description: string })[] {
    return this.trees.map(({ cause, changes }) => ({
      kind: cause.kind,
      subject: cause.subject,
      description: rootCauseTitle(cause),
      location: locationToJson(cause.location),
      set_by: cause.setBy,
      uncertain: cause.uncertain,
      changes: { ...totalsOf(changes) },
    }));
  }

  get overview(): JsonObject {
    return {
      root_causes: listOrNothing(this.roots),
      cause_groups: this.#isAbridged ? this.plan.causeGroups : undefined,
    };
  }

  #upstream({ rootCause }: Change): readonly ObjectId[] {
    return (rootCause === undefined ? undefined : this.plan.rootCauses?.[rootCause]?.upstream) ?? [];
  }

  /** Each group as its first member. */
  #standIns(causes: readonly Cause[]): ObjectId[] {
    return [...new Set(causes.flatMap((cause) => (typeof cause === "number" ? (this.#firsts[cause] ?? []) : cause)))];
  }
}

export function renameToJson(rename: Rename): JsonObject {
  const { from, to, objects } = rename;
  return {
    from,
    to,
    implied: rename.implied?.map((move) => ({ ...move })),
    block: movedBlock(rename),
    objects: objects.map(([deleted, created]) => ({ from: deleted, to: created })),
  };
}

export function warningToJson({ summary, detail, address, location }: Warning): Json {
  return { summary, detail, address, location: locationToJson(location) };
}

export function nextApplyToJson({ changes, waiting, errors }: NextApply): Json {
  return {
    changes: changes.map(({ address, action, attributes, drifted }) => ({
      address: objectId(address),
      actions: action.split("-then-"),
      attributes: listOrNothing(attributes),
      drifted,
    })),
    waiting: listOrNothing(waiting),
    errors: listOrNothing(errors.map(warningToJson)),
  };
}
