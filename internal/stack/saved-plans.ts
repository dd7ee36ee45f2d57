// Writing and reading a saved plan with the stack's encryption.
import { applyEdits, causeOf } from "../diagnostics/diagnostic.ts";
import { sourceText, type Range } from "../diagnostics/source.ts";
import { encodePlan, readPlanFile, writePlanBytes } from "../plan/plan-file.ts";
import type { Plan } from "../plan/plan.ts";
import { textsIn } from "../values/secrets.ts";
import { encryptionOf } from "./encryption/current.ts";
import type { Encryption, Run } from "./run.ts";
import type { Ask } from "./variables.ts";

/** `ask` is for a passphrase that no variable gives. */
export async function openPlan(run: Run, path: string, ask?: Ask): Promise<Plan | undefined> {
  const encryption = await encryptionOf(run, undefined, ask);
  return encryption && readPlanFile(run.context.directory, path, run.diagnostics, encryption.plan);
}

export async function savePlan(run: Run, path: string, made: Plan): Promise<boolean> {
  const bytes = await sealPlan(run, made);
  return bytes !== undefined && writePlanBytes(run.context.directory, path, bytes, run.diagnostics);
}

/** The content of its file. Nothing after an error. */
export async function sealPlan(run: Run, made: Plan): Promise<Buffer | undefined> {
  const { context, diagnostics } = run;
  const encryption = await encryptionOf(run);
  if (!encryption) return undefined;
  const plan = withoutPasswords(withoutKeys(made, encryption), context.passwords);
  if (!encryption.plan?.encrypts && spellsOut(plan, context.passwords)) {
    const detail =
      "A plan keeps the configuration, whose text has a sudo_password or a private_key_passphrase. " +
      "Put that in a variable with no default, or encrypt plans.";
    return diagnostics.error("The saved plan would hold a password in the clear", detail);
  }
  if (encryption.plan?.encrypts || !holdsKey(plan, encryption)) {
    return encodePlan(plan, encryption.plan).catch((error: unknown) =>
      diagnostics.error("Cannot write the plan", causeOf(error)),
    );
  }
  return diagnostics.error(
    "The saved plan would hold an encryption key in the clear",
    "A plan keeps the configuration and its variables, and a key provider's passphrase or token is among them. " +
      "Give plans a method that encrypts, or put the secret in TF_ENCRYPTION or in a variable of its own with no default.",
  );
}

/** An apply takes its keys from the folder, so the plan needs neither the key providers' arguments nor their variables. */
function withoutKeys(plan: Plan, { secrets = [], secretRanges = [] }: Encryption): Plan {
  const sources = Array.from(plan.sources, ([name, text]) => {
    const ranges = secretRanges.filter(({ file }) => file.name === name && file.text === text);
    // All else keeps its place, and a number is valid in both syntaxes.
    const blank = (range: Range): string =>
      `0${sourceText(range)
        .slice(1)
        .replace(/[^\r\n]/g, " ")}`;
    const edits = ranges.map((range) => ({ range, text: blank(range) }));
    return [name, applyEdits(text, edits)] as const;
  });
  const variables = [...plan.variables].filter(
    ([, value]) => value.kind !== "string" || !secrets.includes(value.value),
  );
  return { ...plan, sources: new Map(sources), variables: new Map(variables) };
}

function holdsKey({ sources, variables }: Plan, { secrets = [] }: Encryption): boolean {
  if (secrets.length === 0) return false;
  const texts = [...sources.values(), ...[...variables.values()].flatMap((value) => textsIn(value))];
  const forms = secrets.flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]);
  return texts.some((text) => forms.some((form) => text.includes(form)));
}

/** The apply takes these variables again, as it does ephemeral ones. */
function withoutPasswords(plan: Plan, passwords: ReadonlySet<string>): Plan {
  if (passwords.size === 0) return plan;
  const variables = [...plan.variables].filter(([, value]) => !textsIn(value).some((text) => passwords.has(text)));
  return { ...plan, variables: new Map(variables) };
}

function spellsOut({ sources }: Plan, passwords: ReadonlySet<string>): boolean {
  return [...passwords].some((each) => [...sources.values()].some((text) => text.includes(JSON.stringify(each))));
}
