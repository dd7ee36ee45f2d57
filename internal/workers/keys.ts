// A run's key, where a stack encrypts its plans. It is stored under the key of each such stack. The sources are under it
// too, so with it goes just enough of the stack's configuration to set its encryption up.
import { configurationFiles } from "../config/load.ts";
import type { Module } from "../config/module.ts";
import { causeOf, Diagnostics } from "../diagnostics/diagnostic.ts";
import { SourceFile, sourceText } from "../diagnostics/source.ts";
import { SECRET_ARGUMENT } from "../encryption/kinds.ts";
import { referencesIn } from "../lang/references.ts";
import { ValueReader, ValueWriter, type StoredType, type StoredValue } from "../plan/plan-file-values.ts";
import type { RunEnvironment } from "../platform/environment.ts";
import { encryptionOf } from "../stack/encryption/current.ts";
import type { Folder } from "../stack/load.ts";
import type { Encryption } from "../stack/run.ts";
import { openStack, type VariableSource } from "../stack/stack.ts";
import { parseFile } from "../syntax/parse.ts";
import type { Expression } from "../syntax/tree.ts";
import { isJsonArray, isJsonObject, parseJson, stringifyJson, type Json } from "../values/encodings/json-text.ts";
import { searchFor, textsIn } from "../values/secrets.ts";
import { isWhollyKnown } from "../values/value.ts";

/** The `encryption` block with what it refers to. A variable that holds a secret has no value here. */
export interface KeySettings {
  readonly sources: readonly (readonly [name: string, text: string])[];
  readonly workspace: string;
  readonly types: readonly StoredType[];
  readonly variables: readonly (readonly [string, StoredValue])[];
}

export interface WrappedKey extends KeySettings {
  readonly stacks: readonly string[];
  readonly key: string;
}

/** They are stored outside the run's encryption, so a secret that is written in them is an error. */
export function keySettings(
  { config, inputs, sources, workspace }: Folder,
  encryption: Encryption,
  diagnostics: Diagnostics,
): KeySettings {
  const { references = new Set(), secretReferences = new Set(), secrets = [] } = encryption;
  const { primary, overrides } = configurationFiles([...sources.keys()].filter((name) => !name.includes("/")));
  const writer = new ValueWriter();
  const variables = [...config.module.variables.values()].flatMap((variable) => {
    const address = `var.${variable.name}`;
    const isOpen =
      references.has(address) && !secretReferences.has(address) && !variable.sensitive && !variable.ephemeral;
    const value = isOpen ? inputs.given(variable, new Diagnostics()) : undefined;
    if (!value || !isWhollyKnown(value)) return [];
    const isSecret = textsIn(value).some((text) => secrets.some((secret) => secret.includes(text)));
    return isSecret ? [] : [[variable.name, writer.value(value)] as const];
  });
  const excerpts = [...primary, ...overrides].map(
    (name) => [name, (name.endsWith(".json") ? jsonExcerpt : excerpt)(sources.get(name) ?? "", references)] as const,
  );
  const written = searchFor(secrets.flatMap((secret) => secret.split("\n")));
  const file =
    constantSecretIn(config.module)?.range.file.name ?? excerpts.find(([, text]) => written.find(text).length > 0)?.[0];
  if (file !== undefined)
    diagnostics.error(
      "A passphrase or token is written in the configuration",
      `It is in ${file}. A worker needs these settings to decrypt the run, so they would be stored beside what they protect. Use TF_ENCRYPTION, or a variable without a default, and set that on the workers too.`,
    );
  return { sources: excerpts.filter(([, text]) => text !== ""), workspace, types: writer.types, variables };
}

/** This finds one that is not in use too. A call may read its secret from a file. */
function constantSecretIn({ encryption }: Module): Expression | undefined {
  return [...(encryption?.parts.values() ?? [])]
    .flatMap(({ body }) => body.attributes.filter(({ name }) => SECRET_ARGUMENT.test(name)))
    .map(({ expression }) => expression)
    .find((each) => referencesIn(each).length === 0 && !/^(""|null)$|\bfile\w*\(/.test(sourceText(each.range)));
}

function excerpt(text: string, references: ReadonlySet<string>): string {
  const parts = parseFile(new SourceFile("", text), new Diagnostics()).blocks.flatMap(
    ({ type, labels, body, range }) => {
      if (type === "variable") return references.has(`var.${labels[0]?.name}`) ? `${sourceText(range)}\n` : [];
      const inner = [
        ...body.blocks.filter((block) => type === "terraform" && block.type === "encryption"),
        ...body.attributes.filter(({ name }) => type === "locals" && references.has(`local.${name}`)),
      ];
      return inner.map((each) => `${type} {\n${sourceText(each.range)}\n}\n`);
    },
  );
  return parts.join("");
}

function jsonExcerpt(text: string, references: ReadonlySet<string>): string {
  const keeps = (type: string, name: string): boolean =>
    type === "terraform" ? name === "encryption" : references.has(`${ROOTS.get(type)}.${name}`);
  const file = pruned(parseJson(text.replace(/^\uFEFF/, "")), (type, blocks) =>
    pruned(blocks, (name, content) => (keeps(type, name) ? content : undefined)),
  );
  return file === undefined ? "" : stringifyJson(file);
}

const ROOTS = new Map([
  ["variable", "var"],
  ["locals", "local"],
]);

/** An object, or a list of them, with what `keep` gives for each property. Nothing where that leaves it empty. */
function pruned(json: Json, keep: (name: string, content: Json) => Json | undefined): Json | undefined {
  if (isJsonArray(json)) {
    const items = json.map((each) => pruned(each, keep)).filter((each) => each !== undefined);
    return items.length > 0 ? items : undefined;
  }
  const kept = Object.entries(isJsonObject(json) ? json : {})
    .map(([name, content = null]) => [name, keep(name, content)] as const)
    .filter(([, content]) => content !== undefined);
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

/** Tries the key of `stack` first. Nothing after reporting why that one, or else the first, does not open. */
export async function openKey(
  keys: readonly WrappedKey[],
  stack: string | undefined,
  where: RunEnvironment & { readonly variables?: readonly VariableSource[] },
  diagnostics: Diagnostics,
): Promise<Buffer | undefined> {
  const isOwn = ({ stacks }: WrappedKey): number => Number(stacks.some((name) => name === stack));
  const faults: string[] = [];
  for (const wrapped of keys.toSorted((a, b) => isOwn(b) - isOwn(a))) {
    const key = await unwrap(wrapped, where);
    if (typeof key !== "string") return key;
    faults.push(`The run is encrypted as the plans of ${wrapped.stacks[0]} are. ${key}`);
  }
  const advice =
    "A key does not travel with a run: set TF_ENCRYPTION, or the passphrase's TF_VAR_ variable, where this runs.";
  return diagnostics.error("Cannot decrypt the run", `${faults[0]}\n${advice}`);
}

/** The key, or why not. */
async function unwrap(
  { sources, workspace, types, variables, key }: WrappedKey,
  { directory, environment, variables: given = [] }: Parameters<typeof openKey>[2],
): Promise<Buffer | string> {
  const stack = openStack({
    directory,
    environment: { ...environment, TF_WORKSPACE: workspace },
    sources: new Map(sources),
  });
  const [reader, context, diagnostics] = [new ValueReader(types), stack.newContext(), new Diagnostics()];
  const kept = variables.map(([variable, value]) => ({ variable, value: reader.value(value) }));
  const opened = await stack.perform({ context, diagnostics, variables: [...kept, ...given] }, async (run) => {
    const encryption = await encryptionOf(run);
    if (encryption && !encryption.plan) return diagnostics.error("No encryption is set up here", "");
    return encryption?.plan
      ?.decode(Buffer.from(key, "base64"))
      .catch((error: unknown) => diagnostics.error(causeOf(error), ""));
  });
  const [fault] = context.mask.diagnostics(diagnostics.all).filter(({ severity }) => severity === "error");
  return opened?.content ?? `${fault?.summary}. ${fault?.detail}`.trim();
}
