import fc from "fast-check";
import { expect, test } from "vitest";
import { endsLastLine, parseText, spliced } from "./text.ts";

const files = fc
  .array(fc.constantFrom("a", "b ", "\n", "\r\n", "\xe9", "\xc3\xa9", "\xef\xbb\xbf"), { maxLength: 12 })
  .map((pieces) => Buffer.from(pieces.join(""), "latin1"));

test("lines that are added and taken out again leave every byte as it was", () => {
  fc.assert(
    fc.property(files, fc.nat(), (bytes, place) => {
      const text = parseText(bytes);
      const at = place % (text.lines.length + 1);
      const adding = [{ at, count: 0, added: ["x", "y"] }];
      const edited = parseText(spliced(text, adding));
      expect(edited.lines.map(({ raw }) => raw)).toEqual(text.lines.map(({ raw }) => raw).toSpliced(at, 0, "x", "y"));
      expect(spliced(edited, [{ at, count: 2, added: [] }], endsLastLine(text, adding))).toEqual(bytes);
    }),
    { seed: 1, numRuns: 500 },
  );
});
