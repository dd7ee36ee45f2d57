import fc from "fast-check";
import { expect, test } from "vitest";
import { journalInPieces } from "./object-journal.ts";

function journalOf(limit, room = Infinity) {
  const objects = new Map();
  const put = async (name, content) => {
    if (content.length > limit || objects.size >= room) throw new Error("refused");
    objects.set(name, content);
  };
  const folder = {
    name: "test",
    list: async () => [...objects.keys()],
    get: async (name) => objects.get(name),
    delete: async (name) => void objects.delete(name),
  };
  return { objects, journal: journalInPieces({ ...folder, put }, limit) };
}

test("a part comes back whole or not at all, wherever its writing is cut short", async () => {
  const texts = fc.string({ unit: "grapheme", minLength: 1 });
  const property = fc.asyncProperty(texts, fc.integer({ min: 1, max: 20 }), fc.nat(12), async (text, limit, room) => {
    const { objects, journal } = journalOf(limit, room);
    const whole = await journal.write("1-a-0", text).then(
      () => true,
      () => false,
    );
    expect(whole).toBe(Buffer.byteLength(text) <= limit * room);
    expect(await journal.list()).toEqual(whole ? ["1-a-0"] : []);
    expect([...(await journal.read(["1-a-0"])).values()]).toEqual(whole ? [text] : []);
    await (whole ? journal.remove(["1-a-0"]) : journal.prepare());
    expect(objects.size).toBe(0);
  });
  await fc.assert(property, { seed: 3 });
});
