// One row opened: why it happens, what differs, and what depends on it.
import { formatResource, objectId, type ObjectAddress, type ObjectId } from "../../addresses/resource.ts";
import { printable } from "../../diagnostics/safe-text.ts";
import { expandCauses } from "../../plan/cause-tree.ts";
import { movedBlock } from "../../plan/causes.ts";
import { isRealDrift } from "../../plan/changed-attributes.ts";
import type { Change, Location } from "../../plan/plan.ts";
import type { PolicyResult } from "../../plan/policy-results.ts";
import { invocationSentence } from "../../render/actions.ts";
import { differenceText, formatLocation } from "../../render/causes.ts";
import { invocationLines, outputLines } from "../../render/diff/change.ts";
import { FORCES_REPLACEMENT, type DiffLine, type LineSymbol } from "../../render/diff/writer.ts";
import { nextApplyItems } from "../../render/drift-report.ts";
import { deferredSentence, driftHeadingOf, headingOf, unplannedSentence } from "../../render/headings.ts";
import { oneLine } from "../../render/prose.ts";
import { batchesByObject } from "../../render/rollouts.ts";
import { renderDiagnostics } from "../../render/text/diagnostic.ts";
import { PLAIN } from "../../render/text/style.ts";
import { groupBy } from "../../values/maps.ts";
import { formatCount, span, type Line, type Tone } from "../line.ts";
import { byWeight, diffOf, type Weight } from "./attributes.ts";
import { isChange, isDangerous, KINDS, type ChangeEntry, type Entry } from "./entries.ts";
import { nameOf, patternOf, times } from "./names.ts";
import { MOST_NEIGHBOURS } from "./operation-graph.ts";
import { remarkOn, remarksIn, replacementReasons } from "./remarks.ts";
import { entriesIn, type Row } from "./rows.ts";
import type { Selection } from "./selection.ts";
import type { Subject } from "./subject.ts";
import { ACTION_TITLES, folded, type Causes, type Node } from "./tree.ts";

const [MOST_CAUSES, MOST_NAMED, MOST_IN_GROUP] = [4, 12, 200];
const WIDEST_NAME = 20;

export class Details {
  readonly #byAddress: ReadonlyMap<ObjectAddress, ChangeEntry>;
  readonly #drift: ReadonlyMap<ObjectId, Change>;
  readonly #results: ReadonlyMap<ObjectId, readonly PolicyResult[]>;
  readonly #batches: ReadonlyMap<ObjectId, readonly string[]>;

  constructor(
    private readonly subject: Subject,
    private readonly changes: ReadonlyMap<ObjectId, ChangeEntry>,
    private readonly causes: Causes,
  ) {
    const { drift, policies } = subject.plan;
    this.#byAddress = new Map(Array.from(changes.values(), (entry) => [entry.change.address, entry]));
    this.#drift = new Map(drift.filter(isRealDrift).map((change) => [objectId(change.address), change]));
    this.#batches = batchesByObject(subject.plan);
    this.#results = groupBy(policies?.results ?? [], ({ object }) => object);
  }

  /** What the policies said of a change. */
  resultsFor({ id }: Entry): readonly PolicyResult[] {
    return (id && this.#results.get(id)) ?? [];
  }

  /** `brief` is for the pane beside the list, where room is short. */
  of(row: Row, selection: Selection, brief: boolean): Line[] {
    const { type, title, entries } = row.node;
    if (type === "entry") return this.entry(selection.remaining(entries[0]), brief);
    if (type === "instances") {
      const count = `${formatCount(entries.length)} instances of ${nameOf(entries)}. The first:`;
      return [[span(count, "faint")], [], ...this.entry(entries[0], brief)];
    }
    return [[span(`${row.rest ? "The rest of " : ""}${title}`, "strong")], ...this.#members(entriesIn(row), selection)];
  }

  #members(entries: readonly Entry[], selection: Selection): Line[] {
    const blocks = groupBy(folded(entries.filter(isChange)), (node) => node.entries[0].kind);
    const notes = entries.filter((entry) => !isChange(entry));
    const noteLine = (note: Entry): Line => [
      span(`  ${note.symbol} `, note.tone),
      span(note.address && `${note.address}  `),
      span(remarkOn(selection.remaining(note), this.subject), "faint"),
    ];
    return [
      ...KINDS.flatMap((kind) => section(ACTION_TITLES[kind], limited(blocks.get(kind) ?? [], MOST_IN_GROUP, mention))),
      ...(notes.length > 0 ? [[], ...limited(notes, MOST_IN_GROUP, noteLine)] : []),
    ];
  }

  entry(entry: Entry, brief = false): Line[] {
    const title = (text: string): Line => [
      span(`${entry.symbol} `, entry.tone),
      span(oneLine(text), isDangerous(entry) ? "danger" : "strong"),
    ];
    switch (entry.type) {
      case "change":
        return [title(headingOf(entry.change)), ...this.#change(entry, brief)];
      case "drift": {
        const { nextApply } = this.subject.plan;
        const [answer = []] = nextApply ? nextApplyItems([entry.change], nextApply) : [];
        return [
          title(driftHeadingOf(entry.change)),
          [],
          ...this.#diff(entry.change, brief),
          ...section("The next apply", answer.flatMap(paragraph)),
        ];
      }
      case "action":
        return [
          title(invocationSentence(entry.invocation)),
          [],
          ...invocationLines(entry.invocation, this.subject).map((line) => diffLine(line)),
        ];
      case "output":
        return [title(entry.address), [], ...outputLines([entry.output], this.subject).map((line) => diffLine(line))];
      case "deferred":
        return [title(deferredSentence(entry.deferred))];
      case "unplanned":
        return [
          title(unplannedSentence(entry.unplanned)),
          ...paragraph(renderDiagnostics(entry.unplanned.diagnostics, PLAIN)),
        ];
      case "policy": {
        const change = this.changes.get(entry.id);
        return change ? this.entry(change, brief) : [title(entry.address), ...verdict(entry.result)];
      }
      case "check":
        return [title(`${entry.address} failed`), [], ...entry.messages.flatMap(paragraph)];
      case "warning": {
        const { summary, detail, location } = entry.warning;
        const about = entry.address ? [[span(`  ${entry.address}`)]] : [];
        return [title(summary), ...about, ...place(location), [], ...paragraph(detail)];
      }
      case "rename": {
        const { objects } = entry.rename;
        const pair = ([from, to]: (typeof objects)[number]): Line => [span(oneLine(`  ${from} -> ${to}`))];
        return [
          title("This looks like a rename"),
          ...section("With this block, nothing is deleted or created", paragraph(movedBlock(entry.rename))),
          ...section("It keeps", limited(objects, MOST_NAMED, pair)),
        ];
      }
    }
  }

  #change(entry: ChangeEntry, brief: boolean): Line[] {
    const { change, id } = entry;
    const drift = this.#drift.get(id);
    return [
      ...place(change.location),
      ...(this.#batches.get(id) ?? []).map((text): Line => [span(`  ${text}`, "faint")]),
      ...section("Policies", this.resultsFor(entry).flatMap(verdict)),
      ...section("Why", this.#reasons(entry, drift)),
      ...section("Changes", this.#diff(change, brief)),
      ...section("Changed outside, since the last apply", drift?.action === "update" ? this.#diff(drift, brief) : []),
      ...this.#dependents(change),
    ];
  }

  #reasons(entry: ChangeEntry, drift: Change | undefined): Line[] {
    const { change } = entry;
    const sentence = (text: string, tone?: Tone): Line => [span(`  ${text}`, tone)];
    const root = this.causes.titles.get(entry);
    const reasons = [
      ...replacementReasons(change).map((text) => sentence(text, "danger")),
      ...remarksIn(change).map((text) => sentence(text)),
      ...(drift ? [sentence(`it was ${drift.action === "delete" ? "deleted" : "changed"} outside`, "changed")] : []),
      ...limited(change.differences ?? [], MOST_CAUSES, (difference) => sentence(differenceText(difference))),
      ...this.#upstream(change),
      ...(root ? [[span("  root cause: ", "faint"), span(root)]] : []),
    ];
    if (reasons.length > 0) return reasons;
    if (change.action === "create") return [sentence("it is in the configuration, and not in the state")];
    return change.action === "update" ? [sentence("its configuration differs from what exists")] : [];
  }

  /** A plan of the first format names no causes, but it tells what a change waits for. */
  #upstream(change: Change): Line[] {
    const { rootCauses, causeGroups } = this.subject.plan;
    const entries = rootCauses
      ? expandCauses(change.causedBy ?? [], causeGroups).map((id) => this.changes.get(id))
      : near(change, this.subject.dependenciesOf(change)).map((address) => this.#byAddress.get(address));
    const lead = span(rootCauses ? "  follows from" : "  depends on", "faint");
    const nodes = folded(entries.filter((entry) => entry !== undefined));
    return limited(nodes, MOST_CAUSES, (node) => [lead, ...mention(node, " ")]);
  }

  #dependents(change: Change): Line[] {
    const all = this.subject.dependentsOf(change);
    const addresses = near(change, all.slice(0, MOST_NEIGHBOURS));
    const title = `What depends on it${all.length >= MOST_NEIGHBOURS ? `: the first ${MOST_NEIGHBOURS}` : ""}`;
    const changing = folded(addresses.map((each) => this.#byAddress.get(each)).filter((entry) => entry !== undefined));
    const unchanged = groupBy(
      addresses.filter((address) => !this.#byAddress.has(address)),
      formatResource,
    );
    return section(title, [
      ...limited(changing, MOST_NAMED, mention),
      ...limited([...unchanged.values()], MOST_NAMED, (some) => [
        span(`      ${patternOf(some)}${times(some.length)}`),
        span(" (no change)", "faint"),
      ]),
    ]);
  }

  #diff(change: Change, brief: boolean): Line[] {
    const attributes = byWeight(diffOf(change, this.subject, { widestName: brief ? 0 : WIDEST_NAME }));
    // An update's unknown value is the change itself, while a new object has dozens.
    const isSummed = (weight: Weight): boolean => weight === "computed" && change.action !== "update";
    const names = attributes.flatMap(({ weight, lines }) =>
      isSummed(weight) ? (lines.find(({ comment }) => !comment)?.text.split(" ", 1) ?? []) : [],
    );
    const lines = attributes.flatMap(({ weight, lines }) =>
      brief && isSummed(weight) ? [] : lines.map((line) => diffLine(line, isSummed(weight))),
    );
    return brief && names.length > 0
      ? [...lines, [span(`    # known after apply: ${names.join(", ")}`, "faint")]]
      : lines;
  }
}

/** Some links join blocks, yet what is in one instance of a module does not refer to what is in another. */
function near({ address }: Change, others: readonly ObjectAddress[]): ObjectAddress[] {
  const isNear = ({ module }: ObjectAddress): boolean => {
    const fork = address.module.findIndex(({ name, key }, at) => name !== module[at]?.name || key !== module[at].key);
    return fork < 0 || address.module[fork]?.name !== module[fork]?.name;
  };
  return [...new Set(others)].filter((other) => other !== address && isNear(other));
}

function mention({ entries }: Node, lead?: string): Line {
  const [{ symbol, tone }] = entries;
  const start = lead === undefined ? `  ${symbol.padStart(3)} ` : `${lead}${symbol} `;
  return [span(start, tone), span(nameOf(entries) + times(entries.length))];
}

function verdict({ policy, status, severity, message, location }: PolicyResult): Line[] {
  const word = status === "unknown" ? "is decided during the apply" : status === "error" ? "has a mistake" : "fails";
  const tone = status === "unknown" ? "info" : severity === "error" ? "danger" : "changed";
  const where = oneLine(` (${severity}, ${formatLocation(location)})`);
  return [[span(oneLine(`  ${policy} ${word}`), tone), span(where, "faint")], ...(message ? paragraph(message) : [])];
}

const withoutTabs = (text: string): string => text.replaceAll("\t", "    ");

const paragraph = (text: string): Line[] =>
  printable(text)
    .trimEnd()
    .split("\n")
    .map((line) => [span(`  ${withoutTabs(line)}`)]);

const place = (location: Location | undefined): Line[] =>
  location ? [[span(oneLine(`  ${formatLocation(location)}`), "faint")]] : [];

const SYMBOL_TONES: Readonly<Record<LineSymbol, Tone | undefined>> = {
  "+": "added",
  "-": "danger",
  "~": "changed",
  " ": undefined,
};

function diffLine({ indent, symbol, text, note, comment }: DiffLine, isMinor = false): Line {
  const forces = note?.includes(FORCES_REPLACEMENT);
  const isFaint = comment || isMinor;
  return [
    span(`  ${"    ".repeat(indent)}${symbol} `, isFaint ? "faint" : SYMBOL_TONES[symbol]),
    span(withoutTabs(text), isFaint ? "faint" : forces ? "strong" : undefined),
    ...(note ? [span(` # ${note}`, forces ? "danger" : "faint")] : []),
  ];
}

export function section(title: string, lines: readonly Line[]): Line[] {
  return lines.length === 0 ? [] : [[], [span(title, "strong")], ...lines];
}

function limited<T>(items: readonly T[], most: number, line: (item: T) => Line): Line[] {
  const more = items.length - most;
  const rest = more > 0 ? [[span(`  and ${formatCount(more)} more`, "faint")]] : [];
  return [...items.slice(0, most).map((item) => line(item)), ...rest];
}
