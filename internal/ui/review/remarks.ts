// The few words beside a row. Each is one printable line.
import { counted } from "../../lang/wording.ts";
import { changedAttributes } from "../../plan/changed-attributes.ts";
import type { Change, Reason } from "../../plan/plan.ts";
import { formatLocation } from "../../render/causes.ts";
import { outputLines } from "../../render/diff/change.ts";
import { KNOWN_AFTER_APPLY } from "../../render/diff/value.ts";
import { forcedBy, remarksOn, warningsOn } from "../../render/headings.ts";
import { listed, oneLine } from "../../render/prose.ts";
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

/** The old and the new value, where the attribute that matters most differs in one line. */
export function editIn({ change, kind }: ChangeEntry, subject: Subject): string | undefined {
  const isPlain = kind === "replace" ? change.replacePaths.length > 0 : kind === "update" && !change.preview;
  if (!isPlain || (change.rootCause === undefined && change.causedBy?.length) || remarksIn(change).length > 0) return;
  const weight = kind === "replace" ? "forces" : "differs";
  const [first, ...others] = byWeight(diffOf(change, subject)).filter((each) => each.weight === weight);
  const [edit, another] = first?.lines.filter(({ symbol, text }) => symbol !== " " && !OPENS.test(text)) ?? [];
  if (!first || !edit || another || edit.text.endsWith(KNOWN_AFTER_APPLY)) return undefined;
  // One key of a map, as a rule.
  const within = edit === first.lines[0] ? "" : `${first.lines[0].text.split(" ")[0]}: ${edit.symbol} `;
  return within + edit.text + (others.length > 0 ? `, and ${others.length} more` : "");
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
