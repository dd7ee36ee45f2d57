// One state's texts on their way to storage and back. Without a codec they pass as they are.
import { DataKey, type Codec, type Label } from "../platform/codec.ts";
import type { Content } from "../platform/files/durable.ts";
import { statePieces, stringifyState } from "./format/state-file.ts";
import type { State } from "./state.ts";
import type { Slot } from "./storage.ts";

/** Base64 takes four bytes for three. The rest is room for the keys' metadata. */
const ENCRYPTED_GROWTH = 1.334;

/** Every engine writes these fields near the start. */
const LABEL = /"serial":\s*(\d+),\s*"lineage":\s*("(?:[^"\\]|\\.)*")/;

interface Snapshot {
  readonly text: string;
  readonly stored: string;
}

export class Encoding {
  /** The snapshot that was read first could be read only by a fallback. */
  outdated: boolean | undefined;
  /** For the journal. `prepare` sets it. */
  key: DataKey | undefined;
  /** A run reads its snapshot back before each write, which must not need a key service. */
  #seen: Snapshot | undefined;
  /** A write that is tried again sends the same bytes, by which a backend can tell that the first one arrived. */
  #sent: Snapshot | undefined;
  #backup: string | undefined;

  constructor(
    private readonly slot: Slot,
    readonly codec: Codec | undefined,
  ) {}

  /** How many times larger a text is once it is stored. */
  get growth(): number {
    return this.codec?.encrypts ? ENCRYPTED_GROWTH : 1;
  }

  /** Gets the key for writing, so that a run which cannot have it fails before it changes anything. */
  async prepare(): Promise<void> {
    this.key = await DataKey.of(this.codec);
  }

  async read(): Promise<string | undefined> {
    const stored = await this.slot.read();
    if (stored === undefined || !this.codec) return stored;
    const known = [this.#seen, this.#sent].find((snapshot) => snapshot?.stored === stored);
    if (known) return known.text;
    const { content, outdated } = await this.codec.decode(Buffer.from(stored));
    this.outdated ??= outdated;
    this.#seen = { stored, text: content.toString() };
    return this.#seen.text;
  }

  async write(text: string): Promise<void> {
    const { codec, slot } = this;
    if (!codec?.encrypts) return slot.write(text);
    const encode = async (plain: string): Promise<string> => (await encodeState(Buffer.from(plain), codec)).toString();
    if (this.outdated && this.#seen) this.#backup ??= await encode(this.#seen.text);
    if (this.#sent?.text !== text) this.#sent = { text, stored: await encode(text) };
    await slot.write(this.#sent.stored, this.#backup);
    this.#seen = this.#sent;
  }

  /** What a snapshot of this state would hold. */
  async stored(state: State): Promise<string> {
    const text = stringifyState(state);
    return this.codec?.encrypts ? (await encodeState(Buffer.from(text), this.codec)).toString() : text;
  }

  /** What a backup or a rescue file holds. */
  async file(state: State): Promise<Content> {
    if (!this.codec?.encrypts) return statePieces(state);
    return encodeState(Buffer.concat(Array.from(statePieces(state), (piece) => Buffer.from(piece))), this.codec);
  }
}

export function encodeState(content: Buffer, codec: Codec): Promise<Buffer> {
  const [, serial, lineage] = LABEL.exec(content.toString("utf8", 0, 4096)) ?? [];
  const label: Label | undefined = lineage ? { serial: Number(serial), lineage: JSON.parse(lineage) } : undefined;
  return codec.encode(content, label);
}
