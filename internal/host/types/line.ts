import { Failure } from "../../platform/failure.ts";
import { sha256 } from "../../platform/files/digest.ts";
import type { Claim } from "../../providers/capabilities.ts";
import { holdsMarker, outsideBlocks } from "../files/markers.ts";
import { checkPattern, forgetPart, matcher, NO_EDIT, PART_FIELDS, partFootprint } from "../files/sync-part.ts";
import { partSteps, placeFor, readText, SHARED_FILE, type Editor } from "../files/sync-part.ts";
import { rawOf, type Line, type Splice } from "../files/text.ts";
import type { Namespace } from "../namespace.ts";
import { decode, isGiven, notEmpty, oneLine, requiredUnlessAbsent, text, type Arguments } from "../resource/fields.ts";
import type { ResourceContext, ResourceType } from "../resource/resource-type.ts";

const FIELDS = {
  path: SHARED_FILE,
  line: text(
    "The whole line, without its line end. Required unless `ensure` is `absent`.",
    (line) =>
      notEmpty(line) ?? oneLine(line) ?? (holdsMarker(line) ? "must not look like a block's marker" : undefined),
  ),
  match: text("A regular expression that matches `line`. That takes the place of all lines that match.", checkPattern),
  ...PART_FIELDS,
};

type Args = Arguments<typeof FIELDS>;

const lineClaim = (namespace: Namespace, line: string, full: string): Claim =>
  namespace.claim("line", `"${line}" in ${full}`);

/** The indexes of the lines that the resource is about. */
function ownLines({ line = "", match }: Args, lines: readonly Line[]): number[] {
  const [raw, matches] = [rawOf(line), match === undefined ? undefined : matcher(match)];
  return outsideBlocks(lines, (each) => (matches ? matches(each.text) : each.raw === raw));
}

/** Two resources that take turns at one line would never settle. */
function refuseOthers(context: ResourceContext<Args>, lines: readonly Line[], going: readonly number[]): void {
  const { args, before, machine, privateData } = context;
  const taken = going.find((at) => {
    const line = lines[at]?.text ?? "";
    const isOwn = line === before?.line || sha256(rawOf(line)) === privateData.written;
    return !isOwn && context.isManaged(lineClaim(machine.namespace, line, machine.namespace.full(args.path)));
  });
  if (taken === undefined) return;
  const detail = `It would take out line ${taken + 1} of ${args.path}, which another host_line wants. Make match narrower.`;
  throw new Failure("Two resources manage one line", detail, "match");
}

const removing = (at: number): Splice => ({ at, count: 1, added: [] });

function setting(context: ResourceContext<Args>): Editor {
  const { args, privateData } = context;
  const raw = rawOf(args.line ?? "");
  return (file) => {
    const own = ownLines(args, file.lines);
    const rawAt = (at: number): string => file.lines[at]?.raw ?? "";
    const [first] = own;
    if (first === undefined) {
      const record = (): void => void Object.assign(privateData, { created: true, written: sha256(raw) });
      return { splices: [{ at: placeFor(context, file), count: 0, added: [raw] }], record };
    }
    const going = own.filter((at) => rawAt(at) !== raw);
    refuseOthers(context, file.lines, going);
    const place = own.find((at) => rawAt(at) === raw) ?? first;
    const displaced = own.filter((at) => at === place || rawAt(at) !== raw);
    const record = (): void => {
      // A destroy puts back what cairn first found, and no later drift.
      if (!privateData.created) privateData.replaced ??= displaced.map((at) => [at - place, rawAt(at)]);
      privateData.written = sha256(raw);
    };
    if (going.length === 0) record();
    return {
      splices: going.map((at) => (at === place ? { at, count: 1, added: [raw] } : removing(at))),
      isForeign: going.some((at) => sha256(rawAt(at)) !== privateData.written),
      record,
    };
  };
}

function removal(context: ResourceContext<Args>): Editor {
  return ({ lines }) => {
    const own = ownLines(context.args, lines);
    refuseOthers(context, lines, own);
    const isForeign = own.some((at) => sha256(lines[at]?.raw ?? "") !== context.privateData.written);
    return { splices: own.map(removing), isForeign, record: () => forgetPart(context) };
  };
}

/** A line that somebody has edited since is theirs, and stays. */
function undoing(context: ResourceContext<Args>): Editor {
  const { created, written, replaced = [] } = context.privateData;
  return ({ lines }) => {
    const own = ownLines(context.args, lines).findLast((at) => sha256(lines[at]?.raw ?? "") === written);
    if (own === undefined || (!created && replaced.every(([, raw]) => raw === lines[own]?.raw))) return NO_EDIT;
    const record = (): void => forgetPart(context);
    return created
      ? { splices: [removing(own)], undoes: true, record }
      : { splices: restoring(own, replaced, lines.length), record };
  };
}

/** Puts each replaced line back at its old distance from the one at `own`. */
function restoring(own: number, replaced: readonly (readonly [number, string])[], length: number): Splice[] {
  const origin = replaced.findIndex(([distance]) => distance === 0);
  return replaced.map(([distance, raw], index) => {
    if (index === origin) return { at: own, count: 1, added: [raw] };
    const at = own + distance - (index - origin) + (index > origin ? 1 : 0);
    return { at: Math.max(0, Math.min(at, length)), count: 0, added: [raw] };
  });
}

export const line: ResourceType<typeof FIELDS> = {
  description: "One line of a file that others own.",
  fields: FIELDS,
  keys: ["path", "match", "line"],
  // With a match it is the same line whatever it says, even while that is unknown.
  updatesKeys(before, after) {
    const [was, now] = [decode(FIELDS, before), decode(FIELDS, after)];
    return now.match !== undefined && now.match === was.match && now.path === was.path;
  },
  followsLink: true,

  validate(config) {
    const { line, match, ensure } = decode(FIELDS, config);
    if (!isGiven(config, "line") && !isGiven(config, "match")) {
      return [new Failure("Missing argument", 'Set line, or match with ensure = "absent".')];
    }
    const isComparable = ensure === "present" && line !== undefined && match !== undefined && !checkPattern(match);
    if (!isComparable || matcher(match)(line)) return requiredUnlessAbsent(config, "line");
    const detail =
      'The next run would not find the line that this one writes. Match the old and the new one, as "^#?Port " does.';
    return [new Failure("The line does not match", detail, "match")];
  },

  footprint(args, namespace) {
    const { path, line, match, ensure } = args;
    const footprint = partFootprint(args, namespace, (full) =>
      match === undefined
        ? line && lineClaim(namespace, line, full)
        : namespace.claim("line", `that matches "${match}" in ${full}`),
    );
    const wanted = path && line && ensure !== "absent" ? [lineClaim(namespace, line, namespace.full(path))] : [];
    return { ...footprint, keeps: [...footprint.keeps, ...wanted] };
  },

  async read(context) {
    const { lines } = await readText(context);
    const found = ownLines(context.args, lines).map((at) => lines[at]?.text ?? "");
    const [first] = found;
    if (first === undefined) return undefined;
    if (found.includes(context.args.line ?? first)) return {};
    // Another line is not adopted but replaced, since a destroy puts it back.
    if (context.isNew) return undefined;
    // A string of the language is in NFC, so it cannot stand for any other text.
    return { line: first === first.normalize("NFC") ? first : null };
  },

  steps: (context) => partSteps(context, "line", (context.args.ensure === "absent" ? removal : setting)(context)),

  undo: async (context) => (context.privateData.written ? partSteps(context, "line", undoing(context)) : []),
};
