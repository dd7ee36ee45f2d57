// The state says which blocks an object depended on. The identifiers in its attributes tell which of their objects.
import { blockId, blockOf, type BlockId, type InstanceAddress } from "../addresses/resource.ts";
import { getOrAdd } from "../values/maps.ts";
import { textsIn } from "../values/secrets.ts";
import { attributeOf, NULL, type Value } from "../values/value.ts";

/** The attributes by which one object usually refers to another. */
const IDENTIFIERS = ["id", "arn", "self_link", "name"];

/** Finds objects by their identifiers. One that several objects of a block share tells nothing. */
export class Identifiers<T> {
  readonly #owners = new Map<string, Map<BlockId, T | undefined>>();

  add(owner: T, address: InstanceAddress, value: Value): void {
    const block = blockId(blockOf(address));
    for (const text of new Set(IDENTIFIERS.flatMap((name) => textsIn(attributeOf(value, name) ?? NULL)))) {
      const owners = getOrAdd(this.#owners, text, () => new Map());
      if (text !== "") owners.set(block, owners.has(block) ? undefined : owner);
    }
  }

  /** Those of the `blocks` that a value names. */
  namedIn(value: Value, blocks: readonly BlockId[]): T[] {
    if (blocks.length === 0 || this.#owners.size === 0) return [];
    const found = textsIn(value)
      .flatMap(withQuoted)
      .flatMap((text) => {
        const owners = this.#owners.get(text);
        return owners ? blocks.flatMap((block) => owners.get(block) ?? []) : [];
      });
    return [...new Set(found)];
  }
}

/** A JSON document, such as an access policy, has them in quotes, and may add a wildcard for what is inside. */
function withQuoted(text: string): string[] {
  return text.includes('"') ? [text, ...text.split('"').map((part) => part.replace(/[/:]\*$/, ""))] : [text];
}
