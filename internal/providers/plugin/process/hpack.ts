// HTTP/2's header compression (RFC 7541), as far as a gRPC client needs it.

type Field = readonly [name: string, value: string];

/** The code is canonical, so its lengths give it. gRPC's headers are printable ASCII, and the longer codes are not. */
const SYMBOLS_BY_LENGTH: Readonly<Record<number, string>> = {
  5: "012aceiost",
  6: " %-./3456789=A_bdfghlmnpru",
  7: ":BCDEFGHIJKLMNOPQRSTUVWYjkqvwxyz",
  8: "&*,;XZ",
  10: '!"()?',
  11: "'+|",
  12: "#>",
  13: "\0$@[]~",
  14: "^}",
  15: "<`{",
  19: "\\",
};

const LONGEST_CODE = 19;

/** A text that is not printable is cut short. */
function fromHuffman(bytes: Buffer): string {
  // `rank` is the code so far, less the first code of its length.
  let [text, length, rank] = ["", 0, 0];
  for (const byte of bytes) {
    for (let bit = 7; bit >= 0; bit--) {
      const symbols = SYMBOLS_BY_LENGTH[++length] ?? "";
      rank = rank * 2 + ((byte >> bit) & 1);
      if (rank < symbols.length) {
        text += symbols[rank];
        length = rank = 0;
      } else if (length === LONGEST_CODE) return `${text}…`;
      else rank -= symbols.length;
    }
  }
  return text;
}

/** None of the predefined fields is one of gRPC's own, so they all stand for this one. */
const PREDEFINED: Field = ["", ""];
const PREDEFINED_COUNT = 61;

/** A sender's table holds 4,096 bytes, and an entry takes at least 32. It never refers to those that it has dropped. */
const MOST_ENTRIES = 128;

/** Reads the header blocks of one connection. It must see every one, in order. */
export class HeaderDecoder {
  /** Newest first. */
  readonly #table: Field[] = [];
  #block: Buffer = Buffer.alloc(0);
  #at = 0;

  /** Throws when the bytes make no sense. */
  decode(block: Buffer): Map<string, string> {
    const fields = new Map<string, string>();
    [this.#block, this.#at] = [block, 0];
    while (this.#at < block.length) {
      const field = this.#field(block.readUInt8(this.#at));
      if (field && field[0] !== "") fields.set(field[0], field[1]);
    }
    return fields;
  }

  #field(first: number): Field | undefined {
    if (first & 0x80) return this.#entry(this.#integer(7));
    if (first & 0x40) {
      const field = this.#literal(6);
      if (this.#table.unshift(field) > MOST_ENTRIES) this.#table.pop();
      return field;
    }
    // A new size of the table.
    if (first & 0x20) return void this.#integer(5);
    return this.#literal(4);
  }

  #literal(bits: number): Field {
    const index = this.#integer(bits);
    return [index === 0 ? this.#text() : this.#entry(index)[0], this.#text()];
  }

  #entry(index: number): Field {
    const entry = index > 0 && index <= PREDEFINED_COUNT ? PREDEFINED : this.#table[index - PREDEFINED_COUNT - 1];
    if (!entry) throw new Error(`a header refers to the entry ${index}, and there is none`);
    return entry;
  }

  #text(): string {
    const isHuffman = this.#block.readUInt8(this.#at) & 0x80;
    const length = this.#integer(7);
    const bytes = this.#block.subarray(this.#at, (this.#at += length));
    if (bytes.length !== length) throw new Error("a header runs past the end of its block");
    return isHuffman ? fromHuffman(bytes) : bytes.toString();
  }

  /** It starts in the low `bits` of a byte. */
  #integer(bits: number): number {
    const full = (1 << bits) - 1;
    let value = this.#block.readUInt8(this.#at++) & full;
    for (let weight = 1, more = value === full; more; weight *= 128) {
      const byte = this.#block.readUInt8(this.#at++);
      value += (byte & 0x7f) * weight;
      more = byte > 0x7f;
    }
    return value;
  }
}

const NO_TABLE = 0x20;
const LITERAL = 0;

/** Without compression, so a block can be sent any number of times. Each text is ASCII, and under 127 characters. */
export function encodeHeaders(headers: Readonly<Record<string, string>>): Buffer {
  const text = (ascii: string): number[] => [ascii.length, ...Buffer.from(ascii)];
  const fields = Object.entries(headers).flatMap(([name, value]) => [LITERAL, ...text(name), ...text(value)]);
  return Buffer.from([NO_TABLE, ...fields]);
}
