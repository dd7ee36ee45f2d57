import { firstWord } from "../commands.ts";
import { bodyOf } from "../files/contents.ts";
import { fileSteps, removalSteps, undoFile } from "../files/sync-file.ts";
import { accountName, atMostOne, choice, ENSURE, matching, notEmpty, oneLine, required } from "../resource/fields.ts";
import { requiredUnlessAbsent, text, textMap, variables, withDefault, type Arguments } from "../resource/fields.ts";
import type { Check, Field } from "../resource/fields.ts";
import type { ResourceType } from "../resource/resource-type.ts";

/** Debian's cron ignores a whole file for one longer command or variable. */
const LONGEST_LINE = 990;

const escaped = (command: string): string => command.replaceAll("%", "\\%");

const checkCommand: Check<string> = (command) => {
  if (/\\[\\%]|\\$/.test(command)) {
    return 'must have no backslash before "%", before another or at its end, since crons read those differently. A plain "%" needs none';
  }
  if (Buffer.byteLength(escaped(command)) > LONGEST_LINE)
    return `must be at most ${LONGEST_LINE} bytes. Put it in a script`;
  return notEmpty(command.trim()) ?? oneLine(command);
};

/** cron trims a value and strips its quotes, and has no escapes. Nothing if no form keeps the value. */
function quoted(value: string): string | undefined {
  if (!/^$|^[\s"']|\s$/.test(value)) return value;
  const quote = ['"', "'"].find((mark) => !value.includes(mark));
  return quote && quote + value + quote;
}

const checkVariable: Check<string> = (value) => {
  if (Buffer.byteLength(value) > LONGEST_LINE - 90) return `must have values of at most ${LONGEST_LINE - 90} bytes`;
  return oneLine(value) ?? (quoted(value) === undefined ? "has a value that cron cannot quote" : undefined);
};

function timeField(least: number, most: number, names: readonly string[] = []): Field<string> {
  const numberOf = (word: string): number => {
    if (/^\d+$/.test(word)) return Number(word);
    return names.includes(word) ? least + names.indexOf(word) : NaN;
  };
  const isValid = (item: string): boolean => {
    if (/^\*(\/[1-9]\d*)?$/.test(item)) return true;
    const [, from = "", to = from] = /^(\w+)(?:-(\w+)(?:\/[1-9]\d*)?)?$/.exec(item) ?? [];
    return least <= numberOf(from) && numberOf(from) <= numberOf(to) && numberOf(to) <= most;
  };
  const range = `${least} to ${most}${names.length > 0 ? ` or ${names[0]} to ${names.at(-1)}` : ""}`;
  const check: Check<string> = (value) =>
    value.toLowerCase().split(",").every(isValid)
      ? undefined
      : `must be "*" or ${range}, in forms such as "1,3", "1-5" and "*/2"`;
  return withDefault("*", text(`${range}, as in crontab(5).`, check));
}

const TIMES = ["minute", "hour", "day", "month", "weekday"] as const;
const SPECIAL_TIMES = ["reboot", "hourly", "daily", "midnight", "weekly", "monthly", "yearly", "annually"] as const;

const FIELDS = {
  name: required(
    text(
      "The file's name in `/etc/cron.d`.",
      matching(/^[\w-]+$/, 'must have only letters, digits, "_" and "-", or cron ignores it'),
    ),
  ),
  command: text("One line for `sh`. Required unless `ensure` is `absent`.", checkCommand),
  user: withDefault("root", text("Whom it runs as.", accountName)),
  minute: timeField(0, 59),
  hour: timeField(0, 23),
  day: timeField(1, 31),
  month: timeField(1, 12, "jan feb mar apr may jun jul aug sep oct nov dec".split(" ")),
  weekday: timeField(0, 7, "sun mon tue wed thu fri sat".split(" ")),
  special: choice(
    `Instead of the five times: ${SPECIAL_TIMES.map((word) => `\`${word}\``).join(", ")}.`,
    SPECIAL_TIMES,
  ),
  environment: textMap("Variables for the job and for cron, such as `MAILTO`.", variables(checkVariable)),
  ensure: ENSURE,
};

const pathOf = (name: string): string => `/etc/cron.d/${name}`;

function crontab(args: Arguments<typeof FIELDS>): string {
  const { special, user, command, environment = {} } = args;
  const times = special ? [`@${special}`] : TIMES.map((name) => args[name]);
  return [
    "# Managed by cairn. Edits here will be overwritten.",
    ...Object.entries(environment).map(([name, value]) => `${name}=${quoted(value)}`),
    `${[...times, user, escaped(command!)].join(" ")}\n`,
  ].join("\n");
}

export const cron: ResourceType<typeof FIELDS> = {
  description: "A cron job, kept as `/etc/cron.d/NAME` with mode `0600`.",
  fields: FIELDS,
  keys: ["name"],
  managesSameAs: "host_file",
  validate: (config) => [
    ...requiredUnlessAbsent(config, "command"),
    ...TIMES.flatMap((name) => atMostOne(config, ["special", name])),
  ],

  footprint({ name, user, command }, namespace) {
    const path = name && pathOf(name);
    return {
      claims: [path && namespace.pathClaim(namespace.full(path))],
      needs: [
        namespace.needsParent(path),
        namespace.needsUser(user, "its user"),
        namespace.needsProgram(firstWord(command)),
      ],
      keeps: namespace.keepClaimsTo(path),
      excludes: path ? [namespace.textClaim(namespace.full(path))] : [],
    };
  },

  read: async ({ args, machine }) => (await machine.locate(pathOf(args.name))).entry && {},

  async steps(context) {
    const { args, machine, privateData } = context;
    const name = pathOf(args.name);
    const target = { ...(await machine.locate(name)), history: privateData, name };
    if (args.ensure === "absent") return removalSteps(context, target);
    // cron would drop the job in silence. A bare root without accounts still gets to name root.
    if (args.user !== "root" && !(await machine.accounts.user(args.user))) {
      context.postpone(machine.accounts.missing("user", args.user, "user"));
    }
    const body = bodyOf(Buffer.from(crontab(args)));
    // The command and its variables may hold secrets, and cron reads the file as root.
    return fileSteps(context, target, { body, access: { mode: 0o600 }, diff: "when changed" });
  },

  undo: (context) => undoFile(context, pathOf(context.args.name)),
};
