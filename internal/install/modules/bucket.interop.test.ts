import { expect, test } from "vitest";
import { callsOf, installed, SOURCES, startBuckets } from "../../../testdata/install/buckets.js";

test("OpenTofu installs and records the same modules from S3 and Cloud Storage", async () => {
  const { folder } = await startBuckets();
  folder.write(callsOf(Object.keys(SOURCES)));
  await Promise.all([folder.tofuAsync("init"), folder.cairnAsync("init")]);
  expect(installed(folder, "cairn")).toEqual(installed(folder, "tofu"));
  expect(installed(folder, "cairn").map(({ text }) => text)).toEqual(Object.values(SOURCES));
});
