import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { initialising, must } from "../../../testdata/in-process.js";
import { callsOf, installed, startBuckets } from "../../../testdata/install/buckets.js";
import { mockCloud } from "../../../testdata/state/loopback.js";

test("a folder is all that lies under its name and a slash", async () => {
  const { folder, gcs } = await startBuckets();
  gcs.put("box/", Buffer.from(""));
  gcs.put("box-other/main.tf", Buffer.from("# other"));
  folder.write(callsOf(["s3.amazonaws.com/states/box", "www.googleapis.com/storage/v1/states/box/"]));
  await folder.cairnAsync("init");
  expect(installed(folder, "cairn").map(({ text }) => text)).toEqual(["# folder", "# folder"]);
  for (const key of ["m0", "m1"])
    expect(readdirSync(folder.path(`.data-cairn/modules/${key}`))).toEqual(["inner", "main.tf"]);
});

test("STORAGE_EMULATOR_HOST takes the place of Cloud Storage, and gets no token", async () => {
  const tokens = [];
  const { folder, options, plain } = await mockCloud(({ headers, url }) => {
    tokens.push(headers.authorization);
    return { body: url.searchParams.has("prefix") ? { items: [{ name: "box/main.tf" }] } : "# emulated" };
  });
  folder.env = options({}, { STORAGE_EMULATOR_HOST: plain, GOOGLE_OAUTH_ACCESS_TOKEN: "test" }).environment;
  folder.write(callsOf(["www.googleapis.com/storage/v1/states/box"]));
  await must(folder, initialising);
  expect([folder.read(".terraform/modules/m0/main.tf"), tokens]).toEqual(["# emulated", [undefined, undefined]]);
});

test("each failure names its cause, and no key", async () => {
  const { folder, gcs } = await startBuckets();
  gcs.put("odd/../../main.tf", Buffer.from(""));
  const failures = {
    "s3::https://s3.amazonaws.com/states/none.zip": "NoSuchKey",
    "s3::https://s3.amazonaws.com/states/none": "s3://states/none/ holds no objects",
    "s3::https://s3.amazonaws.com/states/box.zip?aws_access_key_id=A&aws_access_key_secret=hunter2": "AccessDenied",
    [`s3::https://s3.amazonaws.com/states/box.zip?checksum=md5:${"0".repeat(32)}`]: "Module checksum mismatch",
    "s3://states/box.zip": "Write s3:: and then",
    "gcs::https://www.googleapis.com/storage/v1/states/none.zip": "404 Not Found",
    "gcs::https://www.googleapis.com/storage/v1/states/odd": "leads outside",
    "gcs::https://objects.test/storage/v1/states/box.zip": "Write it as in gcs::",
  };
  folder.write(callsOf(Object.keys(failures)));
  const { stdout, stderr } = await folder.runAsync("init", "-no-color");
  for (const cause of Object.values(failures)) expect(stderr.replace(/\s+/g, " ")).toContain(cause);
  expect(stdout + stderr).not.toContain("hunter2");
});
