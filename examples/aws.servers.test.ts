// The examples that use the real AWS provider, against moto. What they made is read back from moto's own API.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { exampleFolder, EXAMPLES } from "../testdata/examples.js";
import { CAIRN, peerProgram, PLUGIN_DIR } from "../testdata/harness.js";
import { startMoto } from "../testdata/state/servers.js";

let moto;
let shared;

beforeAll(async () => {
  moto = await startMoto();
  shared = mkdtempSync(join(tmpdir(), "cairn-test-"));
  symlinkSync(CAIRN, join(shared, "cairn"));
});

afterAll(async () => {
  await moto?.stop();
  rmSync(shared, { recursive: true });
});

/** One cache serves all, so that the provider is hashed and asked for its schema once. */
function onMoto(folder) {
  folder.env = {
    ...moto.environment,
    XDG_CACHE_HOME: shared,
    PATH: [shared, dirname(process.execPath), dirname(peerProgram("tofu")), process.env.PATH].join(":"),
    TF_CLI_CONFIG_FILE: "",
    TF_CLI_ARGS_init: `-plugin-dir=${PLUGIN_DIR}`,
    NO_COLOR: "1",
  };
  return folder;
}

function shell(folder, args, within = ".") {
  const options = { cwd: folder.path(within), env: { ...process.env, ...folder.env }, encoding: "utf8" };
  const { status, stdout, stderr } = spawnSync("bash", args, { ...options, timeout: 200_000 });
  return { status, text: stdout + stderr };
}

/** moto reads the service and the region from the signature, and checks nothing else of it. */
async function ask(service, { path = "", region = "eu-west-1", method = "POST", headers, body }) {
  const authorization = `AWS4-HMAC-SHA256 Credential=test/20260101/${region}/${service}/aws4_request, Signature=0`;
  const request = { method, body, headers: { authorization, connection: "close", ...headers } };
  const response = await fetch(`${moto.environment.AWS_ENDPOINT_URL}/${path}`, request);
  const text = await response.text();
  expect(response.status, text).toBe(200);
  return text;
}

const query = (service, parameters) => ask(service, { body: new URLSearchParams(parameters) });

async function call(service, target, body, region) {
  const headers = { "x-amz-target": target, "content-type": "application/x-amz-json-1.1" };
  return JSON.parse((await ask(service, { region, headers, body: JSON.stringify(body) })) || "{}");
}

const inside = (xml, tag) => Array.from(xml.matchAll(new RegExp(`<${tag}>(.*?)</${tag}>`, "g")), ([, text]) => text);

const lineOf = (folder, text) => folder.read("main.tf").split(text)[0].split("\n").length;

describe("aws-network", () => {
  test("one command creates it, finds it settled and destroys it", () => {
    const folder = onMoto(exampleFolder("aws-network"));
    const { status, text } = shell(folder, [join(EXAMPLES, "on-moto"), "."]);
    expect(status, text).toBe(0);
    expect(text).toMatch(/13 added[^]*No changes[^]*13 destroyed/);
    expect(folder.has("terraform.tfstate")).toBe(false);
  });

  test("routes as blocks and as a list reach AWS, and OpenTofu finds nothing to change", async () => {
    const folder = onMoto(exampleFolder("aws-network"));
    const routes = async (name) => {
      const filter = { "Filter.1.Name": "tag:Name", "Filter.1.Value.1": name };
      const xml = await query("ec2", { Action: "DescribeRouteTables", Version: "2016-11-15", ...filter });
      expect(inside(xml, "associationSet")).toHaveLength(1);
      const gateways = inside(xml, "(?:gatewayId|egressOnlyInternetGatewayId)").filter((id) => id !== "local");
      return gateways.map((id) => id.split("-")[0]);
    };
    folder.cairn("init");
    folder.apply();
    expect([await routes("public"), await routes("private")]).toEqual([["igw", "igw"], ["eigw"]]);
    folder.tofu("init");
    folder.tofu("plan", "-detailed-exitcode");

    // No route block leaves the routes alone, and an empty list removes them.
    const without = folder.read("main.tf").replace(/^ {2}route \{[^}]*\}\n/gm, "");
    folder.write(without.replace(/^ {2}route = \[[^\]]*\]/m, "route = []"));
    expect(without).not.toContain("route {");
    expect(folder.apply().text).toContain("0 added, 1 changed, 0 destroyed");
    expect([await routes("public"), await routes("private")]).toEqual([["igw", "igw"], []]);
  });

  test("a route table's tags written as a block are refused at their line, and -fix mends them", () => {
    const folder = onMoto(exampleFolder("aws-network"));
    const right = folder.read("main.tf");
    const tags = 'tags   = { Name = "public" }';
    const line = lineOf(folder, tags);
    folder.write(right.replace(tags, 'tags { Name = "public" }'));
    folder.cairn("init");
    const { status, text } = folder.run("plan");
    expect(status).toBe(1);
    expect(text).toContain('"tags" is an argument, not a block');
    expect(text).toContain(`on main.tf line ${line}, in resource "aws_route_table" "public"`);
    folder.cairn("validate", "-fix");
    folder.cairn("fmt");
    expect(folder.read("main.tf")).toBe(right);
  });
});

test("default-tags: one block tags whatever can be tagged", async () => {
  const folder = onMoto(exampleFolder("default-tags"));
  folder.cairn("init");
  folder.apply();
  const group = await call("logs", "Logs_20140328.ListTagsLogGroup", { logGroupName: "app" });
  expect(group.tags).toEqual({ team: "core" });
  const streams = await call("logs", "Logs_20140328.DescribeLogStreams", { logGroupName: "app" });
  expect(streams.logStreams).toMatchObject([{ logStreamName: "main" }]);
  for (const ResourceId of ["/app/colour", "/app/size"]) {
    const { TagList } = await call("ssm", "AmazonSSM.ListTagsForResource", { ResourceType: "Parameter", ResourceId });
    expect(TagList).toEqual([{ Key: "team", Value: "core" }]);
  }
  const userTags = async (UserName) => {
    const xml = await query("iam", { Action: "ListUserTags", Version: "2010-05-08", UserName });
    return Object.fromEntries(inside(xml, "Key").map((key, at) => [key, inside(xml, "Value")[at]]));
  };
  expect(await userTags("deploy")).toEqual({ team: "core", purpose: "pipeline" });
  expect(await userTags("guest")).toEqual({});
  folder.settled();
  const explained = folder.cairn("explain", "aws_iam_user.deploy").stdout;
  for (const tag of ['team = "core"', 'purpose = "pipeline"']) {
    expect(explained).toContain(`main.tf:${lineOf(folder, tag)}`);
  }
});

test("teams-from-facts: one apply gives each team a user, a folder and a parameter", async () => {
  const folder = onMoto(exampleFolder("teams-from-facts"));
  const expectTeams = async (teams) => {
    const accounts = folder.lines("image/etc/passwd").map((line) => line.split(":"));
    expect(accounts.map(([name]) => name)).toEqual(teams);
    const { Parameters } = await call("ssm", "AmazonSSM.GetParametersByPath", { Path: "/teams", Recursive: true });
    expect(Object.fromEntries(Parameters.map(({ Name, Value }) => [Name, Value]))).toEqual(
      Object.fromEntries(accounts.map(([name, , uid]) => [`/teams/${name}/uid`, uid])),
    );
    for (const [name, , uid] of accounts) expect(statSync(folder.path(`image/srv/${name}`)).uid).toBe(Number(uid));
  };
  folder.cairn("init");
  folder.apply();
  await expectTeams(["billing", "search", "storage"]);
  folder.settled();

  folder.write({ "facts/teams.json": '{ "teams": ["billing", "storage", "web"] }' });
  expect(folder.apply().text).toContain("3 added, 1 changed, 3 destroyed");
  await expectTeams(["billing", "storage", "web"]);
  expect(folder.has("image/srv/search")).toBe(false);

  folder.destroy();
  await expectTeams([]);
  expect(folder.has("image/srv")).toBe(false);
});

const groups = async () => (await call("logs", "Logs_20140328.DescribeLogGroups", {}, "us-east-1")).logGroups;

test("ci-stacks: a merge applies every stack, and one comment shows what a pull request does downstream", async () => {
  const folder = onMoto(exampleFolder("ci-stacks"));
  const { env, jobs } = parse(folder.read("workflow.yml"));
  Object.assign(folder.env, env, { TF_VAR_state_bucket: "stacks", GITHUB_STEP_SUMMARY: folder.path("summary.md") });
  const perform = (script) =>
    expect(shell(folder, ["-eo", "pipefail", "-c", script], "infrastructure")).toMatchObject({ status: 0 });
  const step = (name) => perform(jobs.infrastructure.steps.find((each) => each.name === name).run);
  const commit = () =>
    perform("git init -q .; git add -A; git -c user.name=t -c user.email=t@example.org commit -qm edit");
  await ask("s3", { method: "PUT", path: "stacks", region: "us-east-1" });

  commit();
  for (const name of ["Check", "Apply"]) step(name);
  const subscriptions = await ask("sns", {
    region: "us-east-1",
    body: new URLSearchParams({ Action: "ListSubscriptions" }),
  });
  expect(inside(subscriptions, "Endpoint")).toEqual([expect.stringMatching(/:orders$/)]);

  folder.write({ "infrastructure/.gitignore": ".terraform*" });
  const path = "infrastructure/queues/main.tf";
  folder.write({ [path]: folder.read(path).replace('"orders"', '"sales"') });
  commit();
  step("Plan");
  const comment = folder.read("infrastructure/plan.md");
  expect(comment).toMatch(/alerts:aws_sns_topic_subscription.queue must be replaced[^]*queues:var\.name/);
  expect(comment).not.toContain("logs");

  expect(await groups()).toMatchObject([{ logGroupName: "audit" }]);
  perform("cairn destroy -all -stack=logs -auto-approve");
  expect(await groups()).toEqual([]);
});

test("ci-workflow: a pull request only plans, a merge applies, the policy stops a deletion, and drift is reported", async () => {
  /** Runs the steps that call cairn, on a fresh checkout, until one fails. */
  function runJob(event, edit = (text) => text) {
    const folder = onMoto(exampleFolder("ci-workflow"));
    folder.write({ "infrastructure/main.tf": edit(folder.read("infrastructure/main.tf")) });
    const { env, jobs } = parse(folder.read("workflow.yml"));
    const { steps, defaults } = jobs.infrastructure;
    Object.assign(folder.env, env, { STATE_BUCKET: "states", GITHUB_STEP_SUMMARY: folder.path("summary.md") });
    const isDue = (condition = "!=") => condition.includes("!=") !== condition.includes(`'${event}'`);
    const due = steps.filter((step) => /^ *cairn /m.test(step.run ?? "") && isDue(step.if));
    const job = { passed: [], log: "" };
    for (const { name, run } of due) {
      const { status, text } = shell(folder, ["-eo", "pipefail", "-c", run], defaults.run["working-directory"]);
      job.log += text;
      if (status !== 0) break;
      job.passed.push(name);
    }
    return { ...job, comment: folder.lines(`infrastructure/${event === "schedule" ? "drift" : "plan"}.md`).join("\n") };
  }
  await ask("s3", { method: "PUT", path: "states", region: "us-east-1" });

  const request = runJob("pull_request");
  expect(request.passed, request.log).toEqual(["Check", "Plan"]);
  expect(request.comment).toContain("aws_cloudwatch_log_group.audit");
  expect(await groups()).toEqual([]);

  const merge = runJob("push");
  expect(merge.passed, merge.log).toEqual(["Check", "Plan", "Apply"]);
  expect(await groups()).toMatchObject([{ logGroupName: "audit", retentionInDays: 365 }]);

  const renaming = runJob("push", (text) => text.replace('= "audit"', '= "trail"'));
  expect(renaming.passed, renaming.log).toEqual(["Check"]);
  expect(renaming.log).toContain("::error file=");
  expect(renaming.comment).toMatch(/aws_cloudwatch_log_group.audit would be deleted[^]*var\.log_name/);
  expect(await groups()).toMatchObject([{ logGroupName: "audit" }]);

  expect(runJob("schedule")).toMatchObject({ passed: ["Check", "Drift"], comment: "" });
  await call("logs", "Logs_20140328.PutRetentionPolicy", { logGroupName: "audit", retentionInDays: 7 }, "us-east-1");
  expect(runJob("schedule")).toMatchObject({
    passed: ["Check", "Drift"],
    comment: expect.stringContaining("365 -> 7"),
  });
});
