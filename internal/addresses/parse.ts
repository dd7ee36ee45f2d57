import { parseProviderSource, type ProviderAddress } from "./provider.ts";
import type { AddressPattern, InstanceAddress, InstanceKey, ModuleInstance } from "./resource.ts";

/** A name and the key that may follow it. */
export interface Part {
  readonly name: string;
  readonly key: InstanceKey;
}

const PART = /([\p{ID_Start}_][\p{ID_Continue}-]*)(?:\[(?:(\d+)|"((?:[^"\\]|\\.)*)")\])?(?:\.(?!$)|$)/uy;
/** `[*]` is the same as no key. */
const WILDCARD_PART = /([\p{ID_Start}_*][\p{ID_Continue}*-]*)(?:\[(?:(\d+)|"((?:[^"\\]|\\.)*)"|\*)\])?(?:\.(?!$)|$)/uy;
const SIMPLE_ESCAPES: Readonly<Record<string, string>> = { n: "\n", r: "\r", t: "\t" };

function unquote(text: string): string {
  return text.replace(/\\u\p{AHex}{4}|\\U00(?:0\p{AHex}|10)\p{AHex}{4}|\\.|\$\$\{|%%\{/gu, (escape) => {
    if (escape.length > 3) return String.fromCodePoint(Number.parseInt(escape.slice(2), 16));
    return SIMPLE_ESCAPES[escape.slice(1)] ?? escape.slice(1);
  });
}

function split(text: string, part: RegExp): Part[] | undefined {
  const parts: Part[] = [];
  part.lastIndex = 0;
  while (part.lastIndex < text.length) {
    const [, name, index, key] = part.exec(text) ?? [];
    if (name === undefined) return undefined;
    parts.push({ name, key: index === undefined ? key && unquote(key) : Number(index) });
  }
  return parts;
}

export function splitModule(
  text: string,
  { wildcards = false } = {},
): { module: ModuleInstance; rest: Part[] } | undefined {
  const parts = split(text, wildcards ? WILDCARD_PART : PART);
  if (!parts) return undefined;
  const module: Part[] = [];
  while (parts[0]?.name === "module" && parts[0].key === undefined && parts[1]) module.push(parts.splice(0, 2)[1]!);
  return { module, rest: parts };
}

export function parseModuleInstance(text: string): ModuleInstance | undefined {
  const parsed = splitModule(text);
  return parsed?.rest.length === 0 ? parsed.module : undefined;
}

export function parseInstanceAddress(text: string): InstanceAddress | undefined {
  return instanceIn(splitModule(text));
}

function instanceIn(parsed: ReturnType<typeof splitModule>): InstanceAddress | undefined {
  const { module = [], rest = [] } = parsed ?? {};
  const prefix = rest.length === 3 ? rest[0]?.name : undefined;
  const mode = prefix === "data" || prefix === "ephemeral" ? prefix : "managed";
  const [type, resource, extra] = mode === "managed" ? rest : rest.slice(1);
  if (!type || !resource || extra || rest.slice(0, -1).some(({ key }) => key !== undefined)) return undefined;
  return { module, mode, type: type.name, name: resource.name, key: resource.key };
}

export function parsePattern(text: string): AddressPattern | undefined {
  return patternIn(splitModule(text));
}

/** Like `parsePattern`, but a name may have a `*` in it, and `[*]` may stand for a key that is left out. */
export function parseSelector(text: string): AddressPattern | undefined {
  return patternIn(splitModule(text, { wildcards: true }));
}

function patternIn(parsed: ReturnType<typeof splitModule>): AddressPattern | undefined {
  if (parsed?.rest.length === 0) return parsed.module.length > 0 ? { module: parsed.module } : undefined;
  const address = instanceIn(parsed);
  return address && { module: address.module, resource: address };
}

/** Reads what `formatProvider` writes. */
export function parseProviderAddress(text: string): ProviderAddress | undefined {
  const { module = [], rest = [] } = splitModule(text) ?? {};
  const [provider, alias, extra] = rest;
  if (provider?.name !== "provider" || typeof provider.key !== "string" || extra) return undefined;
  const source = parseProviderSource(provider.key);
  return source && { module: module.map(({ name }) => name), source, alias: alias?.name, key: alias?.key?.toString() };
}
