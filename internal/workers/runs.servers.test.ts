import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { ListObjectsV2Command, S3Client } from "@aws-sdk/client-s3";
import { expect, test } from "vitest";
import { Folder } from "../../testdata/harness.js";
import { remoteBackends } from "../../testdata/state/remote.js";
import { launch } from "../../testdata/state/servers.js";
import { Cluster, reads, stack, until, waitFor } from "../../testdata/workers.js";

const servers = remoteBackends();
const start = (env) => Cluster.start({ ...servers.moto.environment, ...env });
const onPg = () => servers.newState("pg");

/** Without what differs from one run to the next. */
const steady = (text) =>
  text
    .replace(/^The run goes on.*\n/m, "")
    .replace(/[\da-f]{8}-[\da-f-]{27}/g, "ID")
    .replace(/after [\d.]+m?s/g, "after TIME");

/** `app` reads a secret and a value of `network`. */
function chain(cluster, more) {
  const [network, app] = [onPg(), servers.newState("s3")];
  const outputs = `variable "password" { sensitive = true }
    variable "range" { default = "unset" }
    output "range" { value = terraform_data.network.output }
    output "password" {
      value     = var.password
      sensitive = true
    }`;
  return {
    ...stack("network", network.file(), cluster.object("network", { input: "var.range", more }) + outputs, {
      "terraform.tfvars": 'password = "hunter2-secret"',
    }),
    ...stack(
      "app",
      app.file(),
      reads("up", "pg", network.config()) +
        cluster.object("app", {
          input: "data.terraform_remote_state.up.outputs.range",
          more: "echo ${data.terraform_remote_state.up.outputs.range}",
        }) +
        `output "password" { value = data.terraform_remote_state.up.outputs.password }`,
    ),
  };
}

test("workers give the plan and the result that one machine gives, and keep no value", async () => {
  const cluster = await start();
  await cluster.init(chain(cluster));
  const worker = await cluster.worker("w1");
  cluster.folder.env = { ...cluster.env, TF_VAR_range: "plain-range" };
  const here = await cluster.folder.runAsync("plan", "-all", "-detailed-exitcode", "-no-color");
  const there = await cluster.run("plan", "-all", "-detailed-exitcode", "-out=saved");
  expect([there.status, steady(there.text)]).toEqual([2, expect.stringContaining(steady(here.text))]);
  expect(there.text).toContain("plain-range");

  const applied = await cluster.run("apply", "saved", "-report=report.json");
  expect(applied.text).toMatch(/app:.*plain-range[^]*2 added/);
  expect([applied.status, cluster.log]).toEqual([0, ["network w1", "app w1"]]);
  expect(JSON.parse(cluster.folder.read("report.json"))).toMatchObject({
    success: true,
    stacks: { app: { status: "applied" } },
  });
  await cluster.settled();
  expect((await cluster.run("apply", "saved")).text).toContain("Saved plan is stale");

  const refused = await cluster.run("destroy", "-stack=network", "-auto-approve");
  expect(refused.text).toContain("A stack still rests on what would be destroyed");
  const destroyed = await cluster.run("destroy", "-all", "-auto-approve", "-json");
  const completed = destroyed.text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .filter(({ type }) => type === "apply_complete");
  expect([destroyed.status, completed.map((each) => each.stack)]).toEqual([0, ["app", "network"]]);

  expect(there.text + applied.text + destroyed.text).not.toContain("hunter2");
  const kept = (await cluster.temporal.histories()) + worker.output();
  expect(kept).toContain('"network"');
  expect(kept).not.toMatch(/hunter2|plain-range|postgres:|terraform_data/);
  expect(cluster.stored).toEqual([]);
  worker.kill("SIGTERM");
  expect((await worker.ended).status).toBe(0);
  expect(readdirSync(worker.folder.dir).filter((name) => name.startsWith("cairn-"))).toEqual([]);
});

test("errors come back with their lines, a failure skips what is downstream, and rounds go on", async () => {
  const cluster = await start();
  const [broken, seed] = [onPg(), onPg()];
  await cluster.init({
    ...stack(
      "broken",
      broken.file(),
      `variable "key" {\n sensitive = true\n default = "hunter2-secret"\n}\n${cluster.object("broken", { more: "echo hunter2-secret; false" })}output "x" { value = terraform_data.broken.id }`,
    ),
    ...stack("behind", onPg().file(), reads("up", "pg", broken.config()) + cluster.object("behind")),
    ...stack("seed", seed.file(), `${cluster.object("seed")}output "id" { value = terraform_data.seed.id }`),
    ...stack(
      "later",
      onPg().file(),
      `${reads("up", "pg", seed.config())}resource "terraform_data" "each" { for_each = toset([data.terraform_remote_state.up.outputs.id]) }`,
    ),
  });
  const worker = await cluster.worker("w1");
  const { status, text } = await cluster.apply().ended;
  expect(text).toMatch(/on broken\/main.tf line \d+, in resource "terraform_data" "broken"/);
  expect(text).toMatch(/Round 2[^]*behind +skipped, because broken failed[^]*later .* 1 added/);
  expect(text.match(/^Error: /gm)).toHaveLength(1);
  expect([status, cluster.log.sort()]).toEqual([1, ["broken w1", "seed w1"]]);
  expect(text + worker.output() + (await cluster.temporal.histories())).not.toContain("hunter2");
});

test("each stack goes to its queue, and a queue without a worker is named", async () => {
  const cluster = await start();
  const [first, second] = [onPg(), onPg()];
  await cluster.init({
    "cairn.hcl": `stack "first" { queue = "inside" }\nstack "second" {\n variables = { id = stack.first.outputs.id }\n}`,
    ...stack("first", first.file(), `${cluster.object("first")}output "id" { value = terraform_data.first.id }`),
    ...stack("second", second.file(), `variable "id" {}\n${cluster.object("second", { input: "var.id" })}`),
  });
  const git = (...words) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.org", ...words], { cwd: cluster.folder.dir });
  for (const words of ["init -q", "add .", "commit -qm start"]) git(...words.split(" "));
  // With nothing to do, no worker is needed.
  expect((await cluster.apply("-changed=HEAD").ended).status).toBe(0);

  const abandoned = cluster.apply();
  await abandoned.says(/No worker serves the queue cairn/);
  abandoned.kill("SIGINT");
  expect([(await abandoned.ended).status, cluster.stored]).toEqual([1, []]);

  await cluster.worker("outer");
  const apply = cluster.apply();
  await apply.says(/No worker serves the queue inside/);
  await cluster.worker("inner", { flags: ["-queue=inside"] });
  const { status, text } = await apply.ended;
  expect([status, cluster.log], text).toEqual([0, ["first inner", "second outer"]]);
  expect(text).not.toContain("the queue cairn");
});

test("a file that a plan writes reaches the worker that applies, as do modules and files outside the repository", async () => {
  const cluster = await start();
  cluster.folder.write({
    "modules/zip/main.tf": `data "archive_file" "it" {
        type        = "zip"
        source_file = "\${path.module}/code.js"
        output_path = "\${path.module}/built/code.zip"
      }
      variable "name" {}
      resource "terraform_data" "upload" {
        input = data.archive_file.it.output_sha
        provisioner "local-exec" { command = "test -s \${data.archive_file.it.output_path} && echo \${var.name} $WORKER >> ${cluster.marks.path("log")}" }
      }`,
    "modules/zip/code.js": "code",
    "names.tfvars": 'name = "café"',
    ...stack(
      "live/app",
      onPg().file(),
      `variable "name" {}\nmodule "zip" {\n source = "../../modules/zip"\n name = var.name\n}`,
    ),
  });
  await cluster.init({});
  const first = await cluster.worker("w1");
  const words = ["-chdir=live", "apply", "-all", `-var-file=${cluster.folder.path("names.tfvars")}`];
  const waiting = cluster.folder.start(...words, ...cluster.flags);
  let text = "";
  waiting.stdout.on("data", (chunk) => (text += chunk));
  await until(() => text.includes("Apply it?"));
  first.kill("SIGTERM");
  await Promise.all([first.ended, cluster.worker("w2")]);
  waiting.stdin.end("yes\n");
  await until(() => waiting.exitCode !== null);
  expect([waiting.exitCode, cluster.log]).toEqual([0, ["café w2"]]);
});

test.each([
  ['try(fileexists("big.iso"), false)', "The worker lacks a file that is looked for"],
  ['abspath("site")', "The plan holds a path on the worker"],
])("a worker refuses %s, which its copy would get wrong", async (input, error) => {
  const cluster = await start();
  await cluster.init({
    ".terraformignore": "*.iso\n",
    ...stack("app", onPg().file(), cluster.object("app", { input }), { "big.iso": "" }),
  });
  await cluster.worker("w1");
  const { status, text } = await cluster.apply().ended;
  expect([status, text, cluster.log]).toEqual([1, expect.stringContaining(error), []]);
});

test("an ephemeral variable reaches the apply on a worker, and a policy stops it there", async () => {
  const cluster = await start();
  const object = cluster.object("app", { more: "test ${var.token} = short-lived" });
  await cluster.init({
    ...stack("app", onPg().file(), `variable "token" { ephemeral = true }\n${object}`),
    "rules/none.tf":
      'policy "none" {\n condition = change.action != "create"\n error_message = "Nothing new today."\n}',
  });
  await cluster.worker("w1");
  const refused = await cluster.apply("-var=token=short-lived", "-policy=rules").ended;
  expect([refused.status, refused.text, cluster.log]).toEqual([1, expect.stringContaining("Nothing new today"), []]);
  const { status, text } = await cluster.apply("-var=token=short-lived").ended;
  expect([status, cluster.log], text).toEqual([0, ["app w1"]]);
  expect(text + (await cluster.temporal.histories())).not.toContain("short-lived");
});

test("a run outlives its command, and attach shows all of it", async () => {
  const cluster = await start();
  await cluster.init(chain(cluster));
  const apply = cluster.apply();
  const id = await apply.id();
  // Not even the plan has begun.
  apply.kill();
  await cluster.worker("w1");
  await until(() => cluster.log.length === 2);

  const elsewhere = new Folder();
  elsewhere.env = { ...cluster.env, TEMPORAL_ADDRESS: cluster.temporal.address };
  const { text } = await elsewhere.cairnAsync("attach", id);
  expect(text).toMatch(/2 to add[^]*network:terraform_data.network: Creation complete[^]*2 added/);
  expect(cluster.stored).toEqual([]);
  await until(async () => (await cluster.temporal.ask("describe", "--workflow-id", id)).includes("STATUS_COMPLETED"));
  expect((await elsewhere.cairnAsync("attach", id)).text).toMatch(/app +applied: 1 added/);
  expect((await elsewhere.runAsync("attach", "cairn-0123456789abcdef")).text).toContain("There is no run");
});

test("a plan waits for its review when the terminal closes, and a no leaves nothing behind", async () => {
  const cluster = await start();
  await cluster.init(chain(cluster));
  await cluster.worker("w1");
  const declined = await cluster.run("apply", "-all");
  expect([declined.status, cluster.log, cluster.stored], declined.text).toEqual([1, [], []]);

  const waiting = cluster.folder.start("apply", "-all", ...cluster.flags);
  let text = "";
  waiting.stdout.on("data", (chunk) => (text += chunk));
  await until(() => text.includes("Apply it?"));
  waiting.kill("SIGHUP");
  const [id] = /cairn-[\da-f]{16}/.exec(text);
  expect((await cluster.run("attach", id, "-input=false")).text).toContain("Nobody can approve");
  expect(cluster.log).toEqual([]);
  const { status } = await cluster.run("attach", id, "-auto-approve");
  expect([status, cluster.log, cluster.stored]).toEqual([0, ["network w1", "app w1"], []]);
});

test("Ctrl-C ends what is under way, saves, unlocks and empties the store", async () => {
  const cluster = await start();
  const [first, second] = [servers.newState("s3"), onPg()];
  const objects =
    cluster.object("done") + cluster.object("slow", { after: "terraform_data.done", more: waitFor("never") });
  await cluster.init({
    ...stack("first", first.file(), objects),
    ...stack("second", second.file(), reads("up", "s3", first.config()) + cluster.object("second")),
  });
  await cluster.worker("w1");
  const apply = cluster.apply();
  await apply.says(/slow: Creating/);
  await until(() => cluster.log.length === 2);
  apply.kill("SIGINT");
  const { status, text } = await apply.ended;
  expect(text).toMatch(/Interrupted[^]*second +skipped/);
  expect([status, cluster.log, cluster.stored]).toEqual([1, ["done w1", "slow w1"], []]);
  expect((await cluster.folder.cairnAsync("-chdir=first", "plan", "-no-color")).text).toMatch(
    /tainted[^]*1 to add, 0 to change, 1 to destroy/,
  );
});

const ENCRYPTED = `variable "passphrase" {}
  variable "rounds" {}
  locals { words = var.passphrase }
  terraform {
    encryption {
      key_provider "pbkdf2" "main" {
        passphrase = local.words
        iterations = var.rounds
      }
      method "aes_gcm" "main" { keys = key_provider.pbkdf2.main }
      state { method = method.aes_gcm.main }
      plan { method = method.aes_gcm.main }
    }
  }\n`;

test("the store is private and checked, and a run is encrypted if a stack encrypts its plans", async () => {
  const key = { TF_VAR_passphrase: "words that open the plans" };
  const cluster = await start();
  cluster.folder.env = { ...cluster.env, ...key };
  await cluster.init(
    stack("app", onPg().file(), ENCRYPTED + cluster.object("app"), { "terraform.tfvars": "rounds = 200000" }),
  );

  const tampered = cluster.apply();
  await tampered.id();
  expect(new Set(cluster.stored.map((path) => statSync(path).mode & 0o777))).toEqual(new Set([0o700, 0o600]));
  for (const path of cluster.stored.slice(1)) writeFileSync(path, readFileSync(path).fill("x", 20, 30));
  const keyless = await cluster.worker("keyless");
  expect((await tampered.ended).text).toContain("does not match its digest");

  const { status, text } = await cluster.apply().ended;
  expect([status, text]).toEqual([1, expect.stringMatching(/cannot decrypt the run[^]*TF_VAR_passphrase/)]);
  keyless.kill("SIGTERM");
  await Promise.all([keyless.ended, cluster.worker("w1", { env: key })]);
  expect([(await cluster.apply().ended).status, cluster.log, cluster.stored]).toEqual([0, ["app w1"], []]);
  await cluster.settled();
});

test("a bucket serves as the store, and is emptied", async () => {
  const cluster = await start();
  cluster.store = "s3://states/runs/";
  const keys = async () =>
    (await new S3Client(servers.aws).send(new ListObjectsV2Command({ Bucket: "states", Prefix: "runs/" }))).KeyCount;
  await cluster.init(chain(cluster, waitFor("go")));
  await cluster.worker("w1");
  const apply = cluster.apply();
  await apply.says(/network: Creating/);
  expect(await keys()).toBeGreaterThan(3);
  cluster.marks.write({ go: "" });
  expect([(await apply.ended).status, cluster.log, await keys()]).toEqual([0, ["network w1", "app w1"], 0]);
  const lost = await launch(cluster.folder, "cairn", "worker", cluster.flags[0], "-store=s3://absent").ended;
  expect([lost.status, lost.text]).toEqual([1, expect.stringContaining("Cannot use the store")]);
});

test("a local state is refused, and so is a worker that would use another state or another store", async () => {
  const cluster = await start({ PG_CONN_STR: servers.postgres.url });
  await cluster.init({
    ...stack("here", 'terraform {\n backend "local" {}\n}'),
    ...stack("app", `terraform {\n backend "pg" { schema_name = "${onPg().name}" }\n}\n${cluster.object("app")}`),
  });
  expect((await cluster.apply().ended).text).toContain("A stack with a local state cannot run on workers");
  await cluster.worker("w1", { env: { PG_CONN_STR: servers.postgres.url.replace("/postgres?", "/template1?") } });
  expect((await cluster.run("plan", "-stack=app")).text).toContain("The worker would use another state");
  cluster.store = new Folder().dir;
  expect((await cluster.run("plan", "-stack=app")).text).toContain("need the same -store");
  expect([cluster.log, cluster.stored]).toEqual([[], []]);
});
