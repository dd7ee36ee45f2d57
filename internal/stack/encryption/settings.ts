// The `encryption` block and `TF_ENCRYPTION`, evaluated. No key is fetched or derived until a codec needs it.
import { mergeEncryption, readEncryption } from "../../config/blocks/encryption.ts";
import type { EncryptionBlock, EncryptionPart, EncryptionTarget } from "../../config/blocks/encryption.ts";
import type { Module } from "../../config/module.ts";
import { causeOf, Diagnostics, withoutLine } from "../../diagnostics/diagnostic.ts";
import { fileAndLine, SourceFile, type Range } from "../../diagnostics/source.ts";
import { didYouMean } from "../../diagnostics/suggest.ts";
import { MethodCodec } from "../../encryption/codec.ts";
import { Keys } from "../../encryption/keys.ts";
import { KEY_PROVIDER_KINDS, METHOD_KINDS, SECRET_ARGUMENT, type Kind } from "../../encryption/kinds.ts";
import type { Method } from "../../encryption/methods.ts";
import { decodeBody } from "../../lang/decode.ts";
import { evaluate } from "../../lang/evaluate.ts";
import { referencesIn, referencesInBody } from "../../lang/references.ts";
import type { Scope } from "../../lang/scope.ts";
import type { Codec } from "../../platform/codec.ts";
import { Options } from "../../state/backends/options.ts";
import { parseFile } from "../../syntax/parse.ts";
import type { Reference, Step } from "../../syntax/tree.ts";
import { valueToJson } from "../../values/encodings/json.ts";
import { unmarkDeep, withMarks } from "../../values/marks.ts";
import { isWhollyKnown, SENSITIVE, stringValue } from "../../values/value.ts";
import { unknownKey, withoutUnset } from "../backend/settings.ts";
import type { Folder } from "../load.ts";
import type { Encryption, Run, RunContext } from "../run.ts";
import type { Ask } from "../variables.ts";

const IN_THE_CLEAR: Method = { address: "method.unencrypted" };

/** Nothing after an error. A line of these settings may hold a passphrase, so no error shows one. */
export async function evaluateEncryption(
  run: Run,
  { config, inputs }: Folder,
  ask: Ask | undefined,
): Promise<Encryption | undefined> {
  const found = new Diagnostics();
  const block = withEnvironment(config.module.encryption, run.context, found);
  const { module } = config;
  const variables = [...(block ? referencesFrom(methodsOf(block), block, module) : [])].flatMap((address) =>
    address.startsWith("var.") ? (module.variables.get(address.slice("var.".length)) ?? []) : [],
  );
  if (!found.hasErrors) await inputs.complete(variables, ask, found);
  const encryption =
    block && !found.hasErrors
      ? new Settings(block, config.staticScope, run.context, found).encryption(module)
      : undefined;
  run.diagnostics.addAll(found.all.map(withoutLine));
  const secretRanges = config.module.encryption?.secretRanges;
  return encryption && !found.hasErrors ? { ...encryption, secretRanges } : undefined;
}

function withEnvironment(
  block: EncryptionBlock | undefined,
  { environment }: RunContext,
  diagnostics: Diagnostics,
): EncryptionBlock | undefined {
  const text = environment.TF_ENCRYPTION?.replace(/^\uFEFF/, "");
  if (!text?.trim()) return block;
  const syntax = new Diagnostics();
  const isJson = text.trimStart().startsWith("{");
  const body = parseFile(new SourceFile("TF_ENCRYPTION", text), syntax, isJson);
  // What the parser says may quote a piece of the passphrase.
  const detail = `It holds what stands inside an encryption block, and is not valid ${isJson ? "JSON" : "HCL"}.`;
  const [fault] = syntax.all;
  if (syntax.hasErrors) return diagnostics.error("Syntax error", detail, fault?.range);
  return mergeEncryption(block, readEncryption(body, diagnostics));
}

function methodsOf({ targets }: EncryptionBlock): Reference[] {
  return [...targets.values()].flatMap(withFallbacks).flatMap(({ method }) => (method ? referencesIn(method) : []));
}

/** The addresses that these lead to, by way of methods, key providers and locals. */
function referencesFrom(start: readonly Reference[], { parts }: EncryptionBlock, { locals }: Module): Set<string> {
  const seen = new Set<string>();
  const follow = (reference: Reference): void => {
    const name = nameOf(reference.steps[0]);
    const address = isPart(reference) ? addressOf(reference) : `${reference.root}.${name}`;
    if (seen.has(address)) return;
    seen.add(address);
    const [part, local] = [parts.get(address), reference.root === "local" && locals.get(name)];
    (part ? referencesInBody(part.body) : local ? referencesIn(local.expression) : []).forEach(follow);
  };
  start.forEach(follow);
  return seen;
}

function withFallbacks(target: EncryptionTarget): EncryptionTarget[] {
  return target.fallback ? [target, ...withFallbacks(target.fallback)] : [target];
}

function nameOf(step: Step | undefined): string {
  if (step?.kind !== "index") return step?.name ?? "";
  return step.key.kind === "literal" && step.key.value.kind === "string" ? step.key.value.value : "";
}

const isPart = ({ root }: Reference): boolean => root === "key_provider" || root === "method";
const addressOf = ({ root, steps }: Reference): string => [root, ...steps.slice(0, 2).map(nameOf)].join(".");

const STATIC_ROOTS = ["var", "local", "path", "terraform", "tofu"];

/** Only the methods and key providers that a target leads to are looked at. */
class Settings {
  readonly #scope: Scope;
  readonly #methods = new Map<string, Method | undefined>();
  readonly #keys = new Map<string, Keys | undefined>();
  readonly #underWay = new Set<string>();
  readonly #secrets: string[] = [];
  /** Of the parts that are used. In JSON, a target may name its method in plain text. */
  readonly #references: Reference[] = [];
  readonly #secretReferences: Reference[] = [];

  constructor(
    private readonly block: EncryptionBlock,
    outer: Scope,
    private readonly context: RunContext,
    private readonly diagnostics: Diagnostics,
  ) {
    this.#scope = {
      functions: outer.functions,
      moduleFunctions: outer.moduleFunctions,
      resolve(reference, found) {
        if (isPart(reference)) return { value: stringValue(addressOf(reference)), steps: 2 };
        if (STATIC_ROOTS.includes(reference.root)) return outer.resolve(reference, found);
        // It is not named, since it may be a passphrase that lacks its quotes.
        const detail =
          "Encryption is set up before the state is read. Use text in double quotes, variables and locals.";
        return found.error("Value not available for encryption", detail, reference.range);
      },
    };
  }

  encryption(module: Module): Encryption {
    const methods = new Map(Array.from(this.block.targets, ([name, target]) => [name, this.#methodsOf(name, target)]));
    const codecOf = ([first, ...fallbacks]: readonly Method[] = []): Codec | undefined =>
      first && new MethodCodec([first, ...fallbacks]);
    const state = methods.get("state");
    const sources = new Map(Array.from(methods, ([name, each]) => [name, codecOf(each)]));
    return {
      state: codecOf(state),
      // A plan holds the whole state, so it is in the clear only if the configuration asks for that.
      plan: codecOf(methods.get("plan") ?? (state && [...state, IN_THE_CLEAR])),
      remote: (name) => sources.get(`remote_state_data_source.${name}`) ?? sources.get("default"),
      secrets: this.#secrets,
      references: referencesFrom([...methodsOf(this.block), ...this.#references], this.block, module),
      secretReferences: referencesFrom(this.#secretReferences, this.block, module),
    };
  }

  #methodsOf(name: string, target: EncryptionTarget): Method[] {
    const { diagnostics } = this;
    const methods = withFallbacks(target).flatMap(({ method: expression, range }) => {
      if (!expression) {
        const why = target.enforced ? `Encryption of the ${name} is enforced, but it` : "This block";
        const detail = `${why} names no method. Set one here or in TF_ENCRYPTION: method = method.TYPE.NAME`;
        return diagnostics.error("Missing encryption method", detail, range) ?? [];
      }
      const errors = diagnostics.errorsSeen;
      const value = evaluate(expression, this.#scope, diagnostics);
      if (diagnostics.errorsSeen > errors) return [];
      return this.#method(value.kind === "string" ? value.value : "", expression.range) ?? [];
    });
    const plain = methods.find(({ cipher }) => !cipher);
    if (plain && target.enforced) {
      const detail = `Encryption of the ${name} is enforced, so it cannot use ${plain.address}.`;
      diagnostics.error("Unencrypted method is forbidden", detail, target.range);
    } else if (plain && name === "state" && methods[0]?.cipher) {
      const detail = `With ${plain.address} as a fallback, a state in the clear is trusted. Remove it once every workspace has been applied.`;
      diagnostics.warn("Unencrypted method configured", detail, target.range);
    }
    return methods;
  }

  #method(address: string, from: Range): Method | undefined {
    if (this.#methods.has(address)) return this.#methods.get(address);
    const decoded = this.#decode(address, "method", METHOD_KINDS, from);
    if (!decoded) return undefined;
    const { kind, options, range } = decoded;
    const source = options.isEmpty("keys") ? "" : options.text("keys");
    const keys = source === undefined ? undefined : this.#keysOf(source, range);
    try {
      this.#methods.set(address, { address, keys, cipher: kind.load(options) });
    } catch (error) {
      this.diagnostics.error(`Invalid settings for ${address}`, `${causeOf(error)}.`, range);
    }
    return this.#methods.get(address);
  }

  #keysOf(address: string, from: Range): Keys | undefined {
    const { diagnostics } = this;
    if (this.#keys.has(address)) return this.#keys.get(address);
    if (this.#underWay.has(address))
      return diagnostics.error("Cycle of key providers", `${address} needs its own key.`, from);
    const decoded = this.#decode(address, "key_provider", KEY_PROVIDER_KINDS, from);
    if (!decoded) return undefined;
    const { kind, options, range } = decoded;
    this.#underWay.add(address);
    const source = options.text("chain");
    const chain = source === undefined ? undefined : this.#keysOf(source, range);
    const alias = options.text("encrypted_metadata_alias") ?? address;
    const other = [...this.#keys.values()].find((keys) => keys?.alias === alias);
    if (other) diagnostics.error("Duplicate metadata key", `${other.address} is stored as "${alias}" too.`, range);
    this.#keys.set(address, new Keys(address, alias, fileAndLine(range), async () => kind.load(options), chain));
    return this.#keys.get(address);
  }

  #decode<K extends Kind<unknown>>(
    address: string,
    word: "method" | "key_provider",
    kinds: ReadonlyMap<string, K>,
    from: Range,
  ): { readonly kind: K; readonly options: Options; readonly range: Range } | undefined {
    const { block, diagnostics } = this;
    if (!address.startsWith(`${word}.`)) {
      return diagnostics.error(`Invalid reference to a ${word}`, `Write it as ${word}.TYPE.NAME.`, from);
    }
    const part = block.parts.get(address);
    if (!part) {
      const detail = `Neither the encryption block nor TF_ENCRYPTION declares ${address}.${didYouMean(address, block.parts.keys())}`;
      return diagnostics.error(`Reference to an undeclared ${word}`, detail, from);
    }
    const kind = kinds.get(part.type);
    if (!kind) {
      const detail = `cairn has no ${word} "${part.type}". It has: ${[...kinds.keys()].join(", ")}.`;
      return diagnostics.error(`Unsupported ${word}`, detail, part.range);
    }
    this.#references.push(...referencesInBody(part.body));
    const options = this.#options(address, part, kind);
    return options && { kind, options, range: part.range };
  }

  #options(address: string, { body, range }: EncryptionPart, { schema }: Kind<unknown>): Options | undefined {
    const { context, diagnostics } = this;
    const errors = diagnostics.errorsSeen;
    const value = unmarkDeep(decodeBody(body, schema, address, this.#scope, diagnostics, { allowEphemeral: true }));
    if (diagnostics.errorsSeen > errors) return undefined;
    if (!isWhollyKnown(value)) {
      return diagnostics.error(
        "Value not available for encryption",
        `An argument of ${address} is not known yet.`,
        range,
      );
    }
    for (const { name, expression } of body.attributes) {
      if (SECRET_ARGUMENT.test(name)) this.#secretReferences.push(...referencesIn(expression));
      const wanted = schema.attributes.get(name)?.type;
      const detail =
        wanted?.kind === "object" && unknownKey(name, evaluate(expression, this.#scope, diagnostics), wanted);
      if (detail) return diagnostics.error(`Unsupported argument in "${name}"`, detail, expression.range);
    }
    const options = new Options(withoutUnset(valueToJson(value)), context);
    const secrets = [...schema.attributes.keys()].map((name) => SECRET_ARGUMENT.test(name) && options.text(name));
    for (const secret of [...secrets, options.nested("assume_role_with_web_identity")?.text("web_identity_token")]) {
      if (!secret) continue;
      this.#secrets.push(secret);
      context.secrets.learn(withMarks(stringValue(secret), SENSITIVE));
    }
    return options;
  }
}
