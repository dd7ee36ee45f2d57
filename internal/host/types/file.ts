import { foundAccess, wantedAccess } from "../files/access.ts";
import { bodyOf, smallBytes, sourceBody, textOf, type Body } from "../files/contents.ts";
import { checkHardLinks, fileSteps, removalSteps, undoFile, type Target, type WantedFile } from "../files/sync-file.ts";
import { VALIDATE_COMMAND, validateFile } from "../files/validate.ts";
import { atMostOne, ENSURE, flag, goesWith, hiddenUnless, literalPath, modeField } from "../resource/fields.ts";
import { notEmpty, OWNERSHIP, required, text, withDefault, writeOnly, type Arguments } from "../resource/fields.ts";
import type { Found, ResourceContext, ResourceType, Step } from "../resource/resource-type.ts";
import { isRemembered, rememberSecret } from "../resource/write-only.ts";

const isBase64 = (value: string): boolean => {
  const compact = value.replace(/\r?\n/g, "");
  return compact.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(compact);
};

const FIELDS = {
  path: required(text("Where the file is.", literalPath)),
  content: hiddenUnless(
    "show_diff",
    text("Its text. With no content of any kind, an existing file keeps what it holds."),
  ),
  content_base64: hiddenUnless(
    "show_diff",
    text("Its bytes, in base64.", (value) => (isBase64(value) ? undefined : "must be base64")),
  ),
  content_wo: writeOnly(
    text("Its text, which no state, plan or backup holds. A new file then gets `0600` by default."),
  ),
  content_wo_version: text("Any number or text. Change it to have a new `content_wo` written."),
  source: text("A file to copy, from the machine that cairn runs on.", notEmpty),
  mode: modeField(
    "Octal. Without it, an existing file keeps its mode and a new one gets `0644`, or what a default ACL says.",
  ),
  ...OWNERSHIP,
  validate_command: VALIDATE_COMMAND,
  show_diff: withDefault(
    true,
    flag("Whether the plan shows old and new content. If not, inline content is sensitive."),
  ),
  ensure: ENSURE,
};

type File = Arguments<typeof FIELDS>;

function inlineBytes({ content, content_base64: encoded }: File): Buffer | undefined {
  if (content !== undefined) return Buffer.from(content);
  return encoded === undefined ? undefined : Buffer.from(encoded, "base64");
}

async function foundContent(
  { args, machine, privateData }: ResourceContext<File>,
  path: string,
  size: number,
): Promise<Found<File>> {
  const wanted = inlineBytes(args);
  if (!wanted || (wanted.length === size && bodyOf(wanted).digest === (await machine.system.digest(path)))) return {};
  // What is not to be shown stays on the machine, and so out of saved plans and state.
  const bytes = args.show_diff && !privateData.secret ? await smallBytes(machine.system, path, size) : undefined;
  if (args.content === undefined) return { content_base64: bytes?.toString("base64") ?? null };
  // A string of the language is in NFC, so it cannot stand for any other text.
  const content = bytes && textOf(bytes);
  return { content: content !== undefined && content === content.normalize("NFC") ? content : null };
}

/** The value may be another on each run, so only a new version or drift has it written. */
async function secretSteps(
  context: ResourceContext<File>,
  target: Target,
  wanted: WantedFile,
  body: Body,
): Promise<Step[]> {
  const { args, before, machine, privateData } = context;
  const found = target.entry?.kind === "file" ? await machine.system.digest(target.path) : undefined;
  const isSameVersion = before?.content_wo_version === args.content_wo_version;
  const remember = async (): Promise<void> => {
    Object.assign(privateData, { secret: true, written: undefined });
    await rememberSecret(context, body.digest);
  };
  if (found === body.digest && !isSameVersion) await remember();
  if (found === body.digest || (found !== undefined && isSameVersion && (await isRemembered(context, found)))) {
    return fileSteps(context, target, { access: wanted.access });
  }
  const access = { ...wanted.access, mode: wanted.access.mode ?? (found === undefined ? 0o600 : undefined) };
  const steps = await fileSteps(context, target, { ...wanted, body, access, secret: true });
  return steps.map((step) => ({
    ...step,
    note: ["its write-only content will be written", step.note].filter(Boolean).join("; "),
    run: () => step.run().then(remember),
  }));
}

/** An argument that is not known yet is left out, and may turn out to be null. */
const writesText = (args: Partial<File>): boolean =>
  args.ensure === "absent" ||
  (args.content ?? args.content_base64 ?? args.source ?? args.content_wo_version) !== undefined;

export const file: ResourceType<typeof FIELDS> = {
  description: "A file, with its content, mode and owner.",
  fields: FIELDS,
  keys: ["path"],
  validate: (config) => [
    ...atMostOne(config, ["content", "content_base64", "content_wo", "source"]),
    ...goesWith(config, "content_wo", "content_wo_version"),
    ...goesWith(config, "content_wo_version", "content_wo"),
  ],

  footprint: ({ path, owner, group, validate_command: command, ...args }, namespace) => ({
    claims: [path && namespace.pathClaim(namespace.full(path))],
    needs: [
      namespace.needsParent(path),
      namespace.needsUser(owner, "its owner"),
      namespace.needsGroup(group),
      namespace.needsProgram(command?.[0]),
    ],
    keeps: [
      ...namespace.keepClaimsTo(path),
      ...(path && args.content_wo_version !== undefined ? [namespace.secretClaim(namespace.full(path))] : []),
    ],
    excludes: path && writesText(args) ? [namespace.textClaim(namespace.full(path))] : [],
  }),

  async read(context) {
    const { path, entry } = await context.machine.locate(context.args.path);
    if (entry?.kind !== "file" || context.args.ensure === "absent") return entry && {};
    const [content, access] = await Promise.all([foundContent(context, path, entry.size), foundAccess(context, entry)]);
    return { ...content, ...access };
  },

  async steps(context) {
    const { args, machine, privateData } = context;
    const target = { ...(await machine.locate(args.path)), history: privateData };
    if (args.ensure === "absent") return removalSteps(context, target);
    const { source, content_wo: secret, validate_command: command } = args;
    const bytes = secret === undefined ? inlineBytes(args) : Buffer.from(secret);
    const body = source === undefined ? bytes && bodyOf(bytes) : await sourceBody(machine, source);
    checkHardLinks(machine, target, body);
    const wanted: WantedFile = {
      body,
      access: await wantedAccess(context),
      diff: source !== undefined && args.show_diff ? "always" : undefined,
      validate: command && ((path) => validateFile(machine, command, path, secret !== undefined)),
    };
    if (body && secret !== undefined) return secretSteps(context, target, wanted, body);
    // Inline content shows in its argument, unless the file is of another kind.
    const needsPart = source !== undefined || target.entry?.kind === "link";
    return fileSteps(context, needsPart ? { ...target, name: args.path } : target, wanted);
  },

  undo: (context) => undoFile(context, context.args.path),
};
