// Generates blocks for what the real AWS provider made on moto. OpenTofu says whether they plan no change.
import { setTimeout } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { Folder, PLUGIN_DIR, TESTDATA } from "../../testdata/harness.js";
import { startMoto } from "../../testdata/state/servers.js";

/** Most types are imported by their id. */
const IMPORT_IDS = {
  aws_iam_role_policy_attachment: ({ role, policy_arn }) => `${role}/${policy_arn}`,
  aws_ecs_task_definition: ({ arn }) => arn,
  aws_cloudwatch_event_target: ({ rule, target_id }) => `${rule}/${target_id}`,
};

/** moto stands still once nobody reads its log, and a command keeps this process from it. */
const readLog = () => setTimeout(200);

test("the blocks of a network, a bucket, a role and secrets plan as imports only", async () => {
  const moto = await startMoto();
  onTestFinished(() => moto.stop());
  const [source, folder] = [new Folder(), new Folder()];
  source.env = folder.env = { ...moto.environment, XDG_CACHE_HOME: source.path(".cache") };
  source.copy(`${TESTDATA}/generate`);
  source.cairn("init", `-plugin-dir=${PLUGIN_DIR}`);
  source.apply();
  await readLog();
  const { resources } = JSON.parse(source.read("terraform.tfstate"));
  const imports = resources.map(({ type, instances: [{ attributes }] }) => {
    return `import {\n  to = ${type}.it\n  id = "${IMPORT_IDS[type]?.(attributes) ?? attributes.id}"\n}\n`;
  });
  folder.write({ "provider.tf": source.read("provider.tf"), "imports.tf": imports.join("") });
  folder.cairn("init", `-plugin-dir=${PLUGIN_DIR}`);

  const summary = `${resources.length} to import, 0 to add, 0 to change, 0 to destroy`;
  expect(folder.cairn("plan", "-no-color", "-generate-config-out=new.tf").stdout).toContain(summary);
  const text = folder.read("new.tf").replace(/ +/g, " ");
  for (const part of [
    'cidr_block = "10.4.0.0/16"',
    "vpc_id = aws_vpc.it.id",
    "gateway_id = aws_internet_gateway.it.id",
    "bucket = aws_s3_bucket.it.id",
    '"${aws_s3_bucket.it.arn}/*"',
    "policy = jsonencode({",
    "from_port = 443",
    "volume_size = 20",
    'Name = "main"',
  ])
    expect(text).toContain(part);
  expect(text).not.toMatch(/hunter|user_data =|tags_all|region|null/);
  await readLog();
  folder.tofu("fmt", "-check", "new.tf");
  folder.tofu("init", `-plugin-dir=${PLUGIN_DIR}`);
  expect(folder.tofu("plan", "-no-color", "-var=aws_ssm_parameter_it_value=hunter2hunter2").stdout).toContain(summary);
}, 300_000);
