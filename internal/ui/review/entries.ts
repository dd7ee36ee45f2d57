// Everything that the review can list: a plan's changes and outputs, and its notes, such as a failed check.
import { formatAction } from "../../addresses/action.ts";
import { blockId, blockOf, formatPattern, inStackId, objectId, type ObjectId } from "../../addresses/resource.ts";
import type { ActionInvocation } from "../../plan/actions.ts";
import type { Rename } from "../../plan/causes.ts";
import { isRealDrift } from "../../plan/changed-attributes.ts";
import { isReplace } from "../../plan/plan.ts";
import type { Change, Deferred, OutputChange, Unplanned, Warning } from "../../plan/plan.ts";
import type { PolicyResult } from "../../plan/policy-results.ts";
import { SYMBOLS } from "../../render/headings.ts";
import { oneLine } from "../../render/prose.ts";
import { failedChecks, shownParts } from "../../render/shown-plan.ts";
import type { Tone } from "../line.ts";
import type { Subject } from "./subject.ts";

/** What the list counts and filters by. `other` is whatever changes no object: reads, moves, outputs and so on. */
export type Kind = "delete" | "replace" | "update" | "create" | "other";

/** The most destructive first. */
export const KINDS: readonly Kind[] = ["delete", "replace", "update", "create", "other"];

export const TONES: Readonly<Record<Kind, Tone>> = {
  create: "added",
  update: "changed",
  replace: "danger",
  delete: "danger",
  other: "info",
};

export const isDangerous = ({ kind }: { readonly kind: Kind }): boolean => kind === "replace" || kind === "delete";

interface Listed {
  readonly kind: Kind;
  readonly symbol: string;
  readonly tone: Tone;
  /** Printable. */
  readonly address: string;
  /** The object that Space leaves out. */
  readonly id?: ObjectId;
  /** The position of one of that object's operations. Looking 10,000 objects up by their ids would slow a key. */
  readonly operation?: number;
}

export interface ChangeEntry extends Listed {
  readonly type: "change";
  readonly change: Change;
  readonly id: ObjectId;
  /** Equal for the instances of one block that share an action, which are folded into one row. */
  readonly fold: string;
}

type Content =
  | { readonly type: "unplanned"; readonly unplanned: Unplanned }
  | { readonly type: "policy"; readonly result: PolicyResult; readonly id: ObjectId }
  | { readonly type: "check"; readonly messages: readonly string[] }
  | { readonly type: "warning"; readonly warning: Warning }
  | { readonly type: "rename"; readonly rename: Rename }
  | { readonly type: "drift"; readonly change: Change }
  | { readonly type: "deferred"; readonly deferred: Deferred }
  | { readonly type: "action"; readonly invocation: ActionInvocation }
  | { readonly type: "output"; readonly output: OutputChange };

/** Whatever is not the change of an object. */
export type Note = Content & Listed & { readonly heading: Heading };

export type Entry = ChangeEntry | Note;

/** In the order of the list, each with what stands before a single note. */
export const HEADINGS = {
  "could not be planned": "not planned",
  "policy errors": "policy error",
  "failed checks": "check failed",
  "policy warnings": "policy warning",
  "policies decided during the apply": "policy undecided",
  warnings: "warning",
  "likely renames": "renamed?",
  "changed outside cairn": "changed outside",
  deferred: "deferred",
  "actions to invoke": "invoke",
  outputs: "",
} as const;

export type Heading = keyof typeof HEADINGS;

export const isChange = (entry: Entry): entry is ChangeEntry => entry.type === "change";

function kindOf({ action }: Change): Kind {
  if (isReplace(action)) return "replace";
  if (action.endsWith("create")) return "create";
  return action === "update" || action === "delete" ? action : "other";
}

function symbolOf({ action, importing, previousAddress }: Change): string {
  return SYMBOLS[action] || (importing ? "<-" : previousAddress ? "->" : "*");
}

function changeEntry(change: Change, { operations }: Subject): ChangeEntry {
  const [id, kind, symbol] = [objectId(change.address), kindOf(change), symbolOf(change)];
  const fold = `${symbol} ${blockId(blockOf(change.address))}`;
  return {
    type: "change",
    change,
    id,
    kind,
    symbol,
    tone: TONES[kind],
    address: oneLine(id),
    fold,
    operation: operations?.positionOf(id),
  };
}

function note(content: Content, heading: Heading, symbol: string, tone: Tone, address: string): Note {
  return { ...content, kind: "other", heading, symbol, tone, address: oneLine(address) };
}

function policyNote(result: PolicyResult, { operations }: Subject): Note {
  const content = {
    type: "policy",
    result,
    id: result.object,
    operation: operations?.positionOf(result.object),
  } as const;
  if (result.status === "unknown")
    return note(content, "policies decided during the apply", "?", "info", result.object);
  return result.severity === "error"
    ? note(content, "policy errors", "!", "danger", result.object)
    : note(content, "policy warnings", "!", "changed", result.object);
}

/** The changes first, in the plan's order. */
export function entriesOf(subject: Subject): Entry[] {
  const { plan } = subject;
  const shown = shownParts(plan);
  const changes = shown.changes.map((change) => changeEntry(change, subject));
  // Drift matters if something reads it, and also if the plan undoes it.
  const affected = new Set([...changes.map(({ id }) => id), ...shown.drift.map(({ address }) => objectId(address))]);
  const drift =
    plan.mode === "refresh-only"
      ? shown.drift
      : plan.drift.filter((each) => affected.has(objectId(each.address)) && isRealDrift(each));
  return [
    ...changes,
    ...plan.unplanned.map((unplanned) =>
      note({ type: "unplanned", unplanned }, "could not be planned", "!", "danger", unplanned.address),
    ),
    ...(plan.policies?.results ?? []).map((result) => policyNote(result, subject)),
    ...failedChecks(plan).map(({ address, messages }) =>
      note({ type: "check", messages }, "failed checks", "!", "changed", address),
    ),
    ...(plan.warnings ?? []).map((warning) =>
      note({ type: "warning", warning }, "warnings", "!", "changed", warning.address ?? ""),
    ),
    ...(plan.renames ?? []).map((rename) => {
      const move = `${rename.from} -> ${rename.to}`;
      return note(
        { type: "rename", rename },
        "likely renames",
        "->",
        "info",
        rename.stack ? inStackId(rename.stack, move) : move,
      );
    }),
    ...drift.map((change) =>
      note({ type: "drift", change }, "changed outside cairn", symbolOf(change), "changed", objectId(change.address)),
    ),
    ...plan.deferred.map((deferred) =>
      note({ type: "deferred", deferred }, "deferred", "?", "info", formatPattern(deferred.address)),
    ),
    ...(plan.invoked ?? []).map((invocation) =>
      note({ type: "action", invocation }, "actions to invoke", "*", "info", formatAction(invocation.address)),
    ),
    ...plan.outputChanges
      .filter(({ action }) => action !== "no-op")
      .map((output) =>
        note({ type: "output", output }, "outputs", SYMBOLS[output.action], "info", `output.${output.name}`),
      ),
  ];
}
