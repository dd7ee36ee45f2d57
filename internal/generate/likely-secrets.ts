// Providers do not call scripts and environment variables sensitive, though people put passwords there. A wrong guess
// here costs a line in `ignore_changes` or a variable, and a missed secret gets committed.
import { attributeOf, isMapping, isSequence, type Value } from "../values/value.ts";

/** What a machine runs when it boots. A secret in a script can take any form. */
const BOOT_SCRIPT = /^(user_?data|custom_data)(_base64)?$|startup[-_]script$/;

const WORD = String.raw`(?:pass(?:word|wd|phrase)|[_-]pass|[_-]pwd|secret|token|(?:api|access|private|secret|license)[_-]?key)`;

/** As in `DB_PASSWORD`, and unlike `SECRET_ARN`. */
const SECRET_NAME = new RegExp(`${WORD}$`, "i");

const SECRET_TEXTS = [
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY/,
  // A URL with a password.
  /:\/\/[^\s/:@]{0,200}:[^\s/@]{1,200}@/,
  // An assignment in a shell, JSON or YAML, and the name and value of an environment variable in JSON.
  new RegExp(String.raw`${WORD}(?: ?= ?|": ?"|: |",\s{0,40}"value": ?")(?!arn:)[^\s,]`, "i"),
  // The tokens of AWS, GitHub, GitLab, Slack and Stripe.
  /\b(AKIA[A-Z0-9]{16}|gh[pousr]_\w{30}|github_pat_|glpat-|xox[abprs]-|sk_live_)|hooks\.slack\.com\/services\//,
];

/** `object` is the one whose attribute `name` is. */
export function isLikelySecret(name: string, value: Value, object: Value): boolean {
  const label = name === "value" ? attributeOf(object, "name") : undefined;
  return BOOT_SCRIPT.test(name) || holdsSecret(value, label?.kind === "string" ? label.value : "");
}

/** `key` is a name that a user has chosen for the value. */
function holdsSecret(value: Value, key: string): boolean {
  if (isSequence(value)) return value.items.some((item) => holdsSecret(item, key));
  if (isMapping(value)) return [...value.entries].some(([name, item]) => holdsSecret(item, name));
  if (value.kind !== "string" || value.value === "") return false;
  const text = value.value;
  const isNamedSo = BOOT_SCRIPT.test(key) || (SECRET_NAME.test(key) && !/^(arn:|true$|false$)/.test(text));
  return isNamedSo || SECRET_TEXTS.some((pattern) => pattern.test(text));
}
