import { Readable } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import fc from "fast-check";
import { expect, test } from "vitest";
import { fixedCodec } from "../../testdata/encryption/settings.js";
import { DataKey, decryptFile, encryptFile, Undecodable } from "./codec.ts";

const codec = fixedCodec(1);
const chunks = fc.array(
  fc.uint8Array({ maxLength: 40 }).map((bytes) => Buffer.from(bytes)),
  { maxLength: 5 },
);

const encrypted = async (pieces) =>
  (await text(encryptFile(Readable.from(pieces), await DataKey.of(codec)))).trimEnd().split("\n");
const decrypted = (lines) => buffer(decryptFile(lines, codec));

test("a file comes back as it was", () =>
  fc.assert(
    fc.asyncProperty(chunks, async (pieces) => {
      expect(await decrypted(await encrypted(pieces))).toEqual(Buffer.concat(pieces));
    }),
    { seed: 1 },
  ));

test("a line that is missing, or is from another file, is noticed", () =>
  fc.assert(
    fc.asyncProperty(chunks, fc.nat(), async (pieces, place) => {
      const [lines, other] = [await encrypted(pieces), await encrypted(pieces)];
      const at = 1 + (place % (lines.length - 1));
      await expect(decrypted(lines.toSpliced(at, 1))).rejects.toThrow(Undecodable);
      await expect(decrypted(lines.with(at, other[at]))).rejects.toThrow(Undecodable);
    }),
    { seed: 1 },
  ));
