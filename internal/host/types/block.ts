import { sha256 } from "../../platform/files/digest.ts";
import { findBlock, holdsMarker, markerLine, type Block } from "../files/markers.ts";
import { forgetPart, NO_EDIT, PART_FIELDS, partFootprint, partSteps, placeFor } from "../files/sync-part.ts";
import { readText, SHARED_FILE, type Editor } from "../files/sync-part.ts";
import { rawOf, type Line } from "../files/text.ts";
import { matching, notEmpty, oneLine, required, requiredUnlessAbsent, text } from "../resource/fields.ts";
import { withDefault, withoutNul, type Arguments } from "../resource/fields.ts";
import type { ResourceContext, ResourceType } from "../resource/resource-type.ts";

const FIELDS = {
  path: SHARED_FILE,
  name: required(
    text("Tells it from the file's other blocks.", matching(/^[^"\p{Cc}]+$/u, "must be one line, without quotes")),
  ),
  content: text(
    "The lines between its markers. Required unless `ensure` is `absent`.",
    (content) => withoutNul(content) ?? (holdsMarker(content) ? "must not hold a block's marker" : undefined),
  ),
  comment: withDefault(
    "#",
    text(
      "What starts a comment in the file, or a whole comment with `%s` for its text, such as `<!-- %s -->`.",
      (comment) => notEmpty(comment.trim()) ?? oneLine(comment),
    ),
  ),
  ...PART_FIELDS,
};

type Args = Arguments<typeof FIELDS>;

const linesOf = (content = ""): string[] => (content === "" ? [] : content.replace(/\r?\n$/, "").split(/\r?\n/));

const wantedLines = ({ name, comment, content }: Args): string[] =>
  [markerLine("BEGIN", name, comment), ...linesOf(content), markerLine("END", name, comment)].map(rawOf);

const digestOf = (raws: readonly string[]): string => sha256(raws.join("\n"));

const rawsOf = (lines: readonly Line[], { begin, end }: Block): string[] =>
  lines.slice(begin, end + 1).map(({ raw }) => raw);

function setting(context: ResourceContext<Args>): Editor {
  const { args, before, privateData } = context;
  const added = wantedLines(args);
  const written = digestOf(added);
  return (file) => {
    const block = findBlock(file.lines, args.name, file.path);
    const old = block ? rawsOf(file.lines, block) : [];
    if (digestOf(old) === written) return NO_EDIT;
    return {
      splices: [{ at: block?.begin ?? placeFor(context, file), count: old.length, added }],
      isForeign: block && digestOf(old) !== privateData.written,
      isShown: before && digestOf(old) === digestOf(wantedLines(before)),
      record: () => void Object.assign(privateData, { written }, !block && { created: true }),
    };
  };
}

function removal(context: ResourceContext<Args>): Editor {
  return ({ path, lines }) => {
    const block = findBlock(lines, context.args.name, path);
    if (!block) return NO_EDIT;
    const old = rawsOf(lines, block);
    return {
      splices: [{ at: block.begin, count: old.length, added: [] }],
      isForeign: digestOf(old) !== context.privateData.written,
      undoes: true,
      record: () => forgetPart(context),
    };
  };
}

export const block: ResourceType<typeof FIELDS> = {
  description: "Some lines between two marker comments, in a file that others own.",
  fields: FIELDS,
  keys: ["path", "name"],
  followsLink: true,
  validate: (config) => requiredUnlessAbsent(config, "content"),

  footprint: (args, namespace) =>
    partFootprint(args, namespace, (full) => args.name && namespace.claim("block", `"${args.name}" in ${full}`)),

  async read(context) {
    const { path, lines } = await readText(context);
    const found = findBlock(lines, context.args.name, path);
    if (!found) return undefined;
    const texts = lines.slice(found.begin + 1, found.end).map((line) => line.text);
    if (texts.join("\n") === linesOf(context.args.content).join("\n")) return {};
    // A string of the language is in NFC, so it cannot stand for any other text.
    const content = texts.map((line) => `${line}\n`).join("");
    return { content: content === content.normalize("NFC") ? content : null };
  },

  steps: (context) => partSteps(context, "block", (context.args.ensure === "absent" ? removal : setting)(context)),

  undo: async (context) => (context.privateData.created ? partSteps(context, "block", removal(context)) : []),
};
