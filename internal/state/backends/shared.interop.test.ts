// cairn and OpenTofu on one state, in every backend.
import { randomUUID } from "node:crypto";
import { CreateTableCommand, DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { DeleteObjectCommand, S3Client } from "@aws-sdk/client-s3";
import pg from "pg";
import { beforeAll, describe, expect, test } from "vitest";
import { Folder } from "../../../testdata/harness.js";
import { breakage, idsOf, LOCK, object, quietly, said, stateOf, Subject } from "../../../testdata/state/fixtures.js";
import { remoteBackends } from "../../../testdata/state/remote.js";
import { launch, must, startStateServer, until } from "../../../testdata/state/servers.js";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";

const servers = remoteBackends();

beforeAll(async () => {
  await new DynamoDBClient(servers.aws).send(
    new CreateTableCommand({
      TableName: "locks",
      KeySchema: [{ AttributeName: "LockID", KeyType: "HASH" }],
      AttributeDefinitions: [{ AttributeName: "LockID", AttributeType: "S" }],
      BillingMode: "PAY_PER_REQUEST",
    }),
  );
});

const s3 = (locking: object): object => ({
  bucket: "states",
  key: `${randomUUID()}/app.tfstate`,
  use_path_style: true,
  ...locking,
});

const BACKENDS: Record<string, () => Promise<[string, object]>> = {
  local: async () => ["local", {}],
  pg: async () => ["pg", { conn_str: servers.postgres.url, schema_name: `s${randomUUID()}` }],
  "s3 with a lock file": async () => ["s3", s3({ use_lockfile: true, encrypt: true })],
  "s3 with DynamoDB": async () => ["s3", s3({ dynamodb_table: "locks" })],
  async http() {
    const { url } = await startStateServer();
    return ["http", { address: url, lock_address: url, unlock_address: url }];
  },
};

const GATE = `
variable "turn" { default = "none" }
resource "terraform_data" "gate" {
  triggers_replace = var.turn
  provisioner "local-exec" { command = "touch waiting-\${var.turn}; until test -e open-\${var.turn}; do sleep 0.05; done" }
}
output "turn" { value = terraform_data.gate.triggers_replace }`;

async function setUp(name: string, extra: object = {}) {
  const [type, settings] = await BACKENDS[name]!();
  const config = { ...settings, ...extra };
  const folder = new Folder({
    "main.tf": GATE,
    "backend.tf.json": JSON.stringify({ terraform: { backend: { [type]: config } } }),
  });
  folder.env = servers.moto.environment;
  const subject = () =>
    Subject.of(folder, type, config, { environment: servers.moto.environment, pauseMilliseconds: 20 });
  return { folder, type, config, subject };
}

/** Resolves once the engine is in the middle of an apply. */
async function hold(folder: Folder, engine: string, turn: string) {
  const run = launch(folder, engine, "apply", "-auto-approve", `-var=turn=${turn}`);
  await until(() => folder.has(`waiting-${turn}`));
  return run;
}

describe.for(Object.keys(BACKENDS))("%s", (name) => {
  test("each engine respects the other's lock, on a new state and an old one, and reads what it wrote", async () => {
    const { folder } = await setUp(name);
    for (const engine of ["cairn", "tofu"]) await must(folder, engine, "init");
    for (const [turn, holder, other] of [
      ["1", "cairn", "tofu"],
      ["2", "tofu", "cairn"],
    ] as const) {
      const run = await hold(folder, holder, turn);
      expect(await launch(folder, other, "plan").ended).toMatchObject({
        status: 1,
        text: expect.stringMatching(/state lock/),
      });
      folder.write({ [`open-${turn}`]: "" });
      expect(await run.ended).toMatchObject({ status: 0 });
      await must(folder, other, "plan", "-detailed-exitcode", `-var=turn=${turn}`);
    }
  });

  test("a migration from a local state keeps its lineage, and terraform_remote_state reads the result", async () => {
    const { folder, type, config } = await setUp(name);
    const local = new Folder({ "main.tf": GATE, "open-none": "" });
    await must(local, "tofu", "apply", "-auto-approve");
    folder.write({ "terraform.tfstate": local.read("terraform.tfstate") });
    await must(folder, "cairn", "init", "-force-copy");
    await must(folder, "tofu", "init", "-input=false");
    const { lineage, resources } = JSON.parse(local.read("terraform.tfstate"));
    expect(await must(folder, "tofu", "state", "pull")).toContain(lineage);
    expect(JSON.parse(await must(folder, "cairn", "state", "pull")).resources).toEqual(resources);

    const block = { backend: type, config: type === "local" ? { path: folder.path("terraform.tfstate") } : config };
    const output = { turn: { value: "${data.terraform_remote_state.other.outputs.turn}" } };
    const reader = new Folder({
      "main.tf.json": JSON.stringify({ data: { terraform_remote_state: { other: block } }, output }),
    });
    reader.env = folder.env;
    expect(await must(reader, "cairn", "plan")).toMatch(/turn = "none"/);
  });
});

test.for(["local", "pg", "s3 with DynamoDB"])(
  "%s: both engines see the same workspaces, from one data folder",
  async (name) => {
    const { folder } = await setUp(name);
    folder.env = { ...folder.env, TF_DATA_DIR: ".terraform" };
    await must(folder, "tofu", "init");
    await must(folder, "cairn", "workspace", "new", "blue");
    await must(folder, "tofu", "workspace", "new", "green");
    await must(folder, "cairn", "init", "-reconfigure");
    expect(await must(folder, "cairn", "workspace", "list")).toContain("  default\n  blue\n* green\n");
    await must(folder, "cairn", "workspace", "delete", "blue");
    expect(await must(folder, "tofu", "workspace", "list")).toContain("  default\n* green\n");
  },
);

test.for(["s3 with a lock file", "s3 with DynamoDB", "http"])(
  "%s: force-unlock removes a dead OpenTofu's lock",
  async (name) => {
    const { folder } = await setUp(name);
    for (const engine of ["cairn", "tofu"]) await must(folder, engine, "init");
    const run = await hold(folder, "tofu", "1");
    run.kill();
    await run.ended;
    const id = /cairn force-unlock ([\w-]+)/.exec((await launch(folder, "cairn", "plan").ended).text)?.[1];
    expect(await launch(folder, "cairn", "force-unlock", "-force", "another").ended).toMatchObject({ status: 1 });
    await must(folder, "cairn", "force-unlock", "-force", id);
    await must(folder, "tofu", "plan");
  },
);

test("an OpenTofu that waited for the local lock works on the state that cairn wrote meanwhile", async () => {
  const { folder, subject } = await setUp("local");
  folder.write({ "open-none": "" });
  await must(folder, "tofu", "init");
  const cairn = await subject();
  const store = await cairn.open();
  const waiting = launch(folder, "tofu", "apply", "-auto-approve", "-lock-timeout=2m");
  await until(() => waiting.output().includes("Acquiring state lock"));
  store.writer.record({ put: [object("terraform_data.old")] });
  await cairn.close(store);
  expect(await waiting.ended).toMatchObject({
    status: 0,
    text: expect.stringContaining("1 added, 0 changed, 1 destroyed"),
  });
  expect(idsOf((await cairn.read()).state)).toEqual(["terraform_data.gate"]);
});

describe("a lock that is lost stops new work, and nothing more is written", () => {
  async function expectLoss(name: string, take: (other: Subject) => Promise<unknown>): Promise<void> {
    const { folder, subject } = await setUp(name);
    const store = await (await subject()).open();
    await store.writer.reset(stateOf(["t.a"]));
    const giveBack = await take(await subject());
    expect(await breakage(store)).toMatchObject({ summary: "The state lock was lost" });
    store.writer.record({ put: [object("t.b")] });
    expect(await said((found: Diagnostics) => store.close(found))).toContain("cairn state push");
    expect(folder.read("errored.tfstate")).toContain('"t.b"');
    await giveBack?.();
    await must(folder, "tofu", "init", "-reconfigure");
    expect(await must(folder, "tofu", "state", "pull")).toMatch(/^(?!.*"t\.b").*"t\.a"/s);
  }

  test("pg", () =>
    expectLoss("pg", async () => {
      const client = await new pg.Client(servers.postgres.url).connect();
      // This waits in line for the row's lock, and so has it before cairn is back.
      const held = "FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1 AND mode = 'ExclusiveLock'";
      await client.query(`SELECT pg_terminate_backend(pid), pg_advisory_lock(objid::bigint) ${held}`);
      return () => client.end();
    }));

  test.for(["s3 with a lock file", "s3 with DynamoDB"])("%s", (name) =>
    expectLoss(name, async (other) => {
      const id = /force-unlock ([\w-]+)/.exec(await other.refusal())?.[1];
      await quietly((found: Diagnostics) => other.backend.forceUnlock("default", id, found));
    }),
  );
});

test("pg: the first run of one workspace holds up only that workspace, before and after its row exists", async () => {
  const cairn = await (await setUp("pg")).subject();
  const store = await cairn.open("blue");
  const again = () => said((found: Diagnostics) => cairn.backend.open("blue", LOCK, found));
  expect(await again()).toMatch(/holds the lock/);
  await cairn.put(["t.a"]);
  await store.writer.reset(stateOf([]));
  expect(await again()).toMatch(/holds the lock/);
  await cairn.close(store);
});

test("s3: a state that is gone while its digest stays is not taken for a new start", async () => {
  const { subject, config } = await setUp("s3 with DynamoDB");
  const cairn = await subject();
  await cairn.put(["t.a"]);
  await new S3Client(servers.aws).send(new DeleteObjectCommand({ Bucket: "states", Key: config.key }));
  expect(await cairn.refusal()).toMatch(/state is missing/);
});

test("s3: a missing bucket is an error, and an assumed role's account is checked", async () => {
  expect(await (await (await setUp("s3 with DynamoDB", { bucket: "none" })).subject()).refusal()).toMatch(
    /bucket does not exist/,
  );
  const role = { assume_role: { role_arn: "arn:aws:iam::111111111111:role/deploy", duration: "15m" } };
  await expect(
    (await setUp("s3 with a lock file", { ...role, allowed_account_ids: ["123456789012"] })).subject(),
  ).rejects.toThrow(/account 111111111111 is not in allowed_account_ids/);
});
