import fc from "fast-check";
import { expect, test } from "vitest";
import { formatEntry, parseEntry, unmetOption } from "./fstab.ts";

const ENTRY = { device: "/dev/vdb", path: "/data", type: "ext4", options: ["defaults"], dump: 0, pass: 0 };

test("a line reads back as it was written, whatever its device and path hold", () => {
  const word = fc.string({ minLength: 1, unit: fc.constantFrom("a", " ", "#", "\\", "\t", "040", "é") });
  const roundTrip = fc.property(word, word, (device, name) => {
    const entry = { ...ENTRY, device, path: `/${name}` };
    expect(parseEntry(formatEntry(entry))).toEqual(entry);
  });
  fc.assert(roundTrip, { seed: 1 });
});

test.each([
  ["/dev/vdb\t/data/  ext4", ENTRY],
  ["#/dev/vdb /data ext4 defaults 0 0", undefined],
  ["", undefined],
])("%j reads as %j", (line, entry) => expect(parseEntry(line)).toEqual(entry));

test.each([
  ["defaults", "rw,relatime", undefined],
  ["defaults", "ro,relatime", "rw"],
  ["ro,rw", "ro", "rw"],
  ["noexec,size=1m", "rw,size=1024k", "noexec"],
  ["bind", "ro,nosuid", undefined],
])("of the options %s, a mount with %s lacks %s", (options, flags, unmet) => {
  expect(unmetOption({ ...ENTRY, options: options.split(",") }, flags.split(","))).toBe(unmet);
});
