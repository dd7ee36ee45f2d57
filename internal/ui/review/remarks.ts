// The few words beside a row. Each is one printable line.
import { counted } from "../../lang/wording.ts";
import { changedAttributes } from "../../plan/changed-attributes.ts";
import type { Change, Reason } from "../../plan/plan.ts";
import { formatLocation } from "../../render/causes.ts";
import { outputLines } from "../../render/diff/change.ts";
import { isSecret } from "../../render/diff/pair.ts";
import { KNOWN_AFTER_APPLY } from "../../render/diff/value.ts";
import { forcedBy, remarksOn, warningsOn } from "../../render/headings.ts";
import { listed, oneLine } from "../../render/prose.ts";
import { sameContent } from "../../values/equality.ts";
import { hasSensitive } from "../../values/marks.ts";
import { attributeOf } from "../../values/value.ts";
import { byWeight, diffOf } from "./attributes.ts";
import type { ChangeEntry, Entry } from "./entries.ts";
import type { Subject } from "./subject.ts";

const sentence = (text: string): string => oneLine(text.trim().replace(/\s*\n\s*/g, " "));

export function remarkOn(entry: Entry, subject: Subject): string {
  switch (entry.type) {
    case "change":
      return summaryOf(entry);
    case "unplanned": {
      const { because, diagnostics } = entry.unplanned;
      return oneLine(because === undefined ? (diagnostics[0]?.summary ?? "") : `depends on ${because}`);
    }
    case "policy":
      return sentence(entry.result.message || `${entry.result.policy} is decided just before the operation.`);
    case "check":
      return sentence(entry.messages.join(" "));
    case "warning": {
      const { summary, location } = entry.warning;
      return sentence(location ? `${summary} (${formatLocation(location)})` : summary);
    }
    case "rename":
      return "a moved block would keep it";
    case "drift":
      return entry.change.action === "delete" ? "deleted" : oneLine(listed(changedAttributes(entry.change), 3));
    case "deferred":
      return oneLine(entry.deferred.detail);
    case "action":
      return "";
    case "output": {
      const [line, next] = outputLines([entry.output], subject);
      return line && !next ? line.text.replace(/^.*? = /, "") : "";
    }
  }
}

const OPENS = /([[{(]|<<-EOT)$/;

/** The old and the new value, where the attribute that matters most differs in one line, and alike in all instances. */
export function editIn(instances: readonly ChangeEntry[], subject: Subject): string | undefined {
  const [entry] = instances;
  if (!entry || !isEdited(entry)) return undefined;
  const weight = entry.kind === "replace" ? "forces" : "differs";
  const [first, ...others] = byWeight(diffOf(entry.change, subject)).filter((each) => each.weight === weight);
  const [edit, another] = first?.lines.filter(({ symbol, text }) => symbol !== " " && !OPENS.test(text)) ?? [];
  if (!first || !edit || another || edit.text.endsWith(KNOWN_AFTER_APPLY)) return undefined;
  const [name = ""] = first.lines[0].text.split(" ", 1);
  if (instances.length > 1 && !instances.every(({ change }) => haveAlike(name, change, entry.change))) return undefined;
  const within = edit === first.lines[0] ? "" : `${name}: ${edit.symbol} `;
  return within + edit.text + (others.length > 0 ? `, and ${others.length} more` : "");
}

/** It follows from no other change, and its attributes tell all. */
function isEdited({ change, kind }: ChangeEntry): boolean {
  const isPlain = kind === "replace" ? change.replacePaths.length > 0 : kind === "update" && !change.preview;
  return isPlain && (change.rootCause !== undefined || !change.causedBy?.length) && remarksIn(change).length === 0;
}

/** That two secrets are equal is a secret too. */
function haveAlike(attribute: string, a: Change, b: Change): boolean {
  return (["before", "after"] as const).every((side) => {
    const [one, other] = [attributeOf(a[side], attribute), attributeOf(b[side], attribute)];
    return one && other && !isSecret(a[side]) && !hasSensitive(one) && sameContent(one, other);
  });
}

function summaryOf({ change, kind }: ChangeEntry): string {
  const removed = change.preview?.parts?.filter(({ action }) => action === "delete").length;
  const [remark] = [
    ...replacementReasons(change),
    ...(removed ? [`removes ${counted(removed, "path")}`] : []),
    ...remarksIn(change),
  ];
  const attributes = kind === "update" ? oneLine(listed(changedAttributes(change), 3)) : undefined;
  const word = kind === "other" ? otherWord(change) : kind === "delete" && kind;
  return [word, remark?.replace(/^because /, "") ?? attributes].filter(Boolean).join(": ");
}

const REPLACEMENT_REASONS: Partial<Record<Reason, string>> = {
  replace_because_tainted: "it is tainted",
  replace_by_request: "requested with -replace",
  replace_by_triggers: "set off by replace_triggered_by",
};

/** What makes a change a replacement. A refresh has a remark of its own. */
export function replacementReasons(change: Change): string[] {
  const { reason, action, refreshedBy } = change;
  const text = reason && action !== "create" && !refreshedBy?.length ? REPLACEMENT_REASONS[reason] : undefined;
  return [...(text ? [text] : []), ...forcedBy(change)];
}

export function remarksIn(change: Change): string[] {
  return [...remarksOn(change), ...warningsOn(change)];
}

function otherWord({ action, importing, previousAddress }: Change): string | undefined {
  return action !== "no-op" ? action : importing ? "import" : previousAddress && "move";
}
