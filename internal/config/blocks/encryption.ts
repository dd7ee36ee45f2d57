// The `encryption` block, and the same content from `TF_ENCRYPTION`. Nothing in it is evaluated here.
import { Diagnostics, withoutLine } from "../../diagnostics/diagnostic.ts";
import { fileAndLine, type Range } from "../../diagnostics/source.ts";
import type { Block, Body, Expression } from "../../syntax/tree.ts";
import { Content, nameOf, type Shape } from "../content.ts";

/** A `key_provider` or a `method`. */
export interface EncryptionPart {
  readonly type: string;
  readonly body: Body;
  readonly range: Range;
}

/** What is to be encrypted: the state, plans, or another state that a data source reads. */
export interface EncryptionTarget {
  readonly method?: Expression;
  readonly fallback?: EncryptionTarget;
  readonly enforced?: boolean;
  readonly range: Range;
}

export interface EncryptionBlock {
  /** By address, as in `key_provider.pbkdf2.main` and `method.aes_gcm.main`. */
  readonly parts: ReadonlyMap<string, EncryptionPart>;
  /** Under `state`, `plan`, `default` and `remote_state_data_source.NAME`. */
  readonly targets: ReadonlyMap<string, EncryptionTarget>;
  /** Where a passphrase or a token may be written, overridden arguments included. */
  readonly secretRanges: readonly Range[];
  readonly range: Range;
}

const ENCRYPTION: Shape = {
  name: "the encryption block",
  blocks: {
    key_provider: ["type", "name"],
    method: ["type", "name"],
    state: [],
    plan: [],
    remote_state_data_sources: [],
  },
};

const REMOTE: Shape = {
  name: "remote_state_data_sources",
  blocks: { default: [], remote_state_data_source: ["name"] },
};

/** A line of this block may hold a passphrase, so no error shows one. */
export function readEncryption(body: Body, diagnostics: Diagnostics): EncryptionBlock {
  const found = new Diagnostics();
  const content = new Content(body, ENCRYPTION, found);
  const remote = content.one("remote_state_data_sources");
  const [parts, targets] = [new Map<string, EncryptionPart>(), new Map<string, EncryptionTarget>()];
  const add = <T extends { range: Range }>(all: Map<string, T>, { type, labels }: Block, item: T): void => {
    const address = [type, ...labels.map(({ name }) => name)].join(".");
    const earlier = all.get(address);
    if (!earlier) all.set(address, item);
    else found.error(`Duplicate ${type} block`, `There is one already at ${fileAndLine(earlier.range)}.`, item.range);
  };
  for (const block of [...content.blocks, ...(remote ? new Content(remote.body, REMOTE, found).blocks : [])]) {
    const [type, name] = block.labels;
    if (type && name) {
      nameOf(block, found);
      add(parts, block, { type: type.name, body: block.body, range: block.headerRange });
    } else if (block.type !== "remote_state_data_sources") add(targets, block, readTarget(block, found));
  }
  diagnostics.addAll(found.all.map(withoutLine));
  const secretRanges = content
    .all("key_provider")
    .flatMap((block) => block.body.attributes.map(({ expression }) => expression.range));
  return { parts, targets, secretRanges, range: body.range };
}

function readTarget({ type, body, headerRange }: Block, diagnostics: Diagnostics): EncryptionTarget {
  const names = type === "state" || type === "plan" ? ["method", "enforced"] : ["method"];
  const content = new Content(
    body,
    { name: `a ${type} block`, arguments: names, blocks: { fallback: [] } },
    diagnostics,
  );
  const fallback = content.one("fallback");
  return {
    method: content.optional("method"),
    fallback: fallback && readTarget(fallback, diagnostics),
    enforced: content.bool("enforced"),
    range: headerRange,
  };
}

/** The override wins argument by argument, but it cannot take `enforced` back. */
export function mergeEncryption(base: EncryptionBlock | undefined, override: EncryptionBlock): EncryptionBlock {
  if (!base) return override;
  return {
    parts: merged(base.parts, override.parts, (a, b) => ({ ...a, body: mergeBodies(a.body, b.body) })),
    targets: merged(base.targets, override.targets, (a, b) => ({
      method: b.method ?? a.method,
      fallback: b.fallback ?? a.fallback,
      enforced: a.enforced || b.enforced,
      range: a.range,
    })),
    secretRanges: [...base.secretRanges, ...override.secretRanges],
    range: base.range,
  };
}

function merged<T>(
  base: ReadonlyMap<string, T>,
  override: ReadonlyMap<string, T>,
  merge: (a: T, b: T) => T,
): Map<string, T> {
  const all = new Map(base);
  for (const [name, item] of override) {
    const earlier = all.get(name);
    all.set(name, earlier ? merge(earlier, item) : item);
  }
  return all;
}

function mergeBodies(base: Body, { attributes, blocks }: Body): Body {
  const replaced = new Set([...attributes.map(({ name }) => name), ...blocks.map(({ type }) => type)]);
  return {
    attributes: [...base.attributes.filter(({ name }) => !replaced.has(name)), ...attributes],
    blocks: [...base.blocks.filter(({ type }) => !replaced.has(type)), ...blocks],
    range: base.range,
  };
}
