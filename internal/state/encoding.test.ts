import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { filesWith, fixedCodec } from "../../testdata/encryption/settings.js";
import { Folder } from "../../testdata/harness.js";
import { idsOf, object, quietly, said, stateOf } from "../../testdata/state/fixtures.js";
import { MemoryBackend } from "../../testdata/state/memory.js";
import { stringifyState } from "./format/state-file.ts";
import { Unreachable } from "./storage.ts";

const A = "terraform_data.first";
const B = "terraform_data.second";

const storedBy = (backend) => [backend.snapshot, ...backend.parts.values()].join("\n");

/** A run that has a snapshot with A, and B only in its journals. */
async function crashed(codec) {
  const [backend, folder] = [new MemoryBackend(), new Folder()];
  const store = await backend.subject({ folder, codec }).open();
  await store.reset(stateOf([A]));
  store.record({ put: [object(B)] });
  await store.flush();
  return { backend: backend.copy(), folder };
}

async function applyNothing(subject) {
  const store = await subject.open();
  await store.reset(store.stored.state);
  await subject.close(store);
}

test("both journals of a run that died are encrypted, and each has its results", async () => {
  const { backend, folder } = await crashed(fixedCodec(1));
  expect(storedBy(backend)).not.toContain("terraform_data");
  expect(filesWith(folder, "terraform_data")).toEqual([]);
  expect(idsOf((await backend.subject({ codec: fixedCodec(1) }).read()).state)).toEqual([A, B]);
  backend.parts.clear();
  expect(idsOf((await backend.subject({ folder, codec: fixedCodec(1) }).read()).state)).toEqual([A, B]);
});

test.each([1, "plain"])("the state moves to a new key with the journal of a run that died (%s)", async (old) => {
  const { backend, folder } = await crashed(fixedCodec(old));
  await applyNothing(backend.subject({ folder, codec: fixedCodec(2, old) }));
  expect([backend.parts.size, filesWith(folder, "terraform_data")]).toEqual([0, []]);
  expect(idsOf((await backend.subject({ folder, codec: fixedCodec(2) }).read()).state)).toEqual([A, B]);
});

test.each([
  ["another key", [1], [2]],
  ["no key", [1], undefined],
  ["no encryption", ["plain"], [2]],
])("a journal with %s stops the run, and stays", async (_name, theirs, ours) => {
  const { backend, folder } = await crashed(fixedCodec(...theirs));
  const codec = ours && fixedCodec(...ours);
  const readable = Buffer.from(stringifyState(stateOf([A])));
  backend.snapshot = ((await codec?.encode(readable)) ?? readable).toString();
  const [before, [local]] = [storedBy(backend), filesWith(folder, "cairn_journal")];
  const journal = folder.read(local);
  expect(await backend.subject({ folder, codec }).refusal()).toMatch(
    /Cannot decrypt the state's journal.*memory\/journal/,
  );
  expect(storedBy(backend)).toBe(before);
  backend.parts.clear();
  expect(await backend.subject({ folder, codec }).refusal()).toMatch(/Cannot decrypt the state's journal.*\.journal/);
  expect(folder.read(local)).toBe(journal);
});

test("only a last line without its end counts as torn", async () => {
  const { backend, folder } = await crashed(fixedCodec(1));
  backend.parts.clear();
  const [local] = filesWith(folder, "cairn_journal");
  const [journal, subject] = [folder.read(local), backend.subject({ folder, codec: fixedCodec(1) })];
  folder.write({ [local]: `${journal}"AAAA` });
  expect(idsOf((await subject.read()).state)).toEqual([A, B]);
  folder.write({ [local]: `${journal}"AAAA"\n` });
  expect(await subject.refusal()).toContain("The key is wrong, or the data is damaged");
});

test("a stray journal in the clear is kept, but encrypted", async () => {
  const { backend, folder } = await crashed(undefined);
  backend.snapshot = stringifyState(stateOf([A], { serial: 9 }));
  const subject = backend.subject({ folder, codec: fixedCodec(1, "plain") });
  const warning = await said(async (found) => {
    const store = await subject.backend.open("default", { lock: true, operation: "apply" }, found);
    await store.reset(store.stored.state);
    await store.close(found);
  });
  expect(warning).toContain(`${B} was written`);
  expect([...backend.parts.keys()]).toContainEqual(expect.stringMatching(/^kept-/));
  expect(storedBy(backend)).not.toContain("terraform_data");
  expect(filesWith(folder, "terraform_data")).toEqual([]);
});

test("a backup and a rescue file are encrypted states", async () => {
  const [backend, folder, codec] = [new MemoryBackend(), new Folder(), fixedCodec(1)];
  const subject = backend.subject({ folder, codec });
  await subject.put([A]);
  const store = await subject.open();
  await quietly((found) => store.backUp(found));
  store.record({ put: [object(B)] });
  backend.before = async (call) => call === "write" && Promise.reject(new Error("full"));
  expect(await said((found) => store.close(found))).toContain("errored.tfstate");
  expect(filesWith(folder, "terraform_data")).toEqual([]);
  const backup = readdirSync(folder.path(".data/states")).find((name) => name.endsWith(".backup"));
  const contentOf = async (name) => (await codec.decode(readFileSync(folder.path(name)))).content.toString();
  expect(await contentOf(`.data/states/${backup}`)).toContain('"first"');
  expect(await contentOf("errored.tfstate")).toContain('"second"');
});

test("a write that is tried again is not encrypted again", async () => {
  const [backend, codec] = [new MemoryBackend(), fixedCodec(1)];
  const labels = [];
  const counting = {
    encrypts: true,
    decode: (stored) => codec.decode(stored),
    encode: (content, label) => (labels.push(label), codec.encode(content, label)),
  };
  let failures = 1;
  backend.before = async (call) => call === "write" && failures-- > 0 && Promise.reject(new Unreachable("away"));
  await backend.subject({ codec: counting }).put([A]);
  expect(labels.filter(Boolean)).toEqual([{ serial: 1, lineage: JSON.parse(backend.snapshot).lineage }]);
});
