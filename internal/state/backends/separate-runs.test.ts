// Two stacks in one process, whose own environment would lead each of them astray.
import { chmodSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { startAws } from "../../../testdata/aws/mock.js";
import { Folder } from "../../../testdata/harness.js";
import { said, Subject } from "../../../testdata/state/fixtures.js";
import { listen } from "../../../testdata/state/servers.js";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";

type Variables = Record<string, string>;

const keysOf = (key: string) => `[default]\naws_access_key_id = ${key}\naws_secret_access_key = secret\n`;
const S3 = { bucket: "states", key: "app", region: "eu-west-1", use_path_style: true, max_retries: 0 };

/** The server that the process's variables point to. It must hear nothing. */
let stray: { url: string; seen: string[] };

beforeEach(async () => {
  stray = await startAws();
  const home = new Folder({ ".aws/credentials": keysOf("STRAY"), ".pgpass": "*:*:*:*:stray" });
  chmodSync(home.path(".pgpass"), 0o600);
  const variables = {
    ...Object.fromEntries(["http_proxy", "https_proxy", "AWS_ENDPOINT_URL"].map((name) => [name, stray.url])),
    AWS_EC2_METADATA_SERVICE_ENDPOINT: stray.url,
    AWS_CONTAINER_AUTHORIZATION_TOKEN: "STRAY",
    AWS_ACCESS_KEY_ID: "STRAY",
    AWS_SECRET_ACCESS_KEY: "secret",
    AWS_PROFILE: "stray",
    HOME: home.dir,
    KEY: "STRAY",
    ...Object.fromEntries(["PGUSER", "PGPASSWORD", "PGDATABASE", "PGOPTIONS"].map((name) => [name, "stray"])),
  };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  return () => {
    vi.unstubAllEnvs();
    expect(stray.seen).toEqual([]);
  };
});

/** Reads a state, and gives what was reported. */
async function read(folder: Folder, type: string, config: object, variables: Variables): Promise<string> {
  const { backend } = await Subject.of(folder, type, config, { environment: { HOME: folder.dir, ...variables } });
  return said((found: Diagnostics) => backend.read("default", found));
}

async function readS3(files: Variables, variables: (url: string) => Variables) {
  const { url, seen } = await startAws();
  const environment = { AWS_ENDPOINT_URL: url, PATH: process.env.PATH ?? "", ...variables(url) };
  return { message: await read(new Folder(files), "s3", S3, environment), seen };
}

const COMMAND = `printf '{"Version":1,"AccessKeyId":"%s%s","SecretAccessKey":"s"}' "$KEY" "$(cat key)"`;

test.for<[string, (key: string) => [Variables, (url: string) => Variables, string]]>([
  ["keys", (key) => [{}, () => ({ AWS_ACCESS_KEY_ID: key, AWS_SECRET_ACCESS_KEY: "s" }), key]],
  ["home folder", (key) => [{ ".aws/credentials": keysOf(key) }, () => ({}), key]],
  ["relative file", (key) => [{ team: keysOf(key) }, () => ({ AWS_SHARED_CREDENTIALS_FILE: "team" }), key]],
  [
    "credential_process",
    (key) => [{ key, ".aws/config": `[default]\ncredential_process = ${COMMAND}` }, () => ({ KEY: key }), key + key],
  ],
  [
    "web identity",
    (key) => [{ jwt: key }, () => ({ AWS_WEB_IDENTITY_TOKEN_FILE: "jwt", AWS_ROLE_ARN: "role/r" }), `r-by-${key}`],
  ],
  [
    "container",
    (key) => [{}, (url) => ({ AWS_CONTAINER_CREDENTIALS_FULL_URI: `${url}/container`, KEY: key }), "CONTAINER"],
  ],
])("each s3 backend has its own %s", async ([, setup]) => {
  const runs = ["A", "B"].map(async (key) => {
    const [files, variables, signer] = setup(key);
    expect(await readS3(files, variables)).toMatchObject({ message: "", seen: expect.arrayContaining([signer]) });
  });
  await Promise.all(runs);
});

test("a credential_process runs once, however many requests follow", async () => {
  const folder = new Folder({ key: "A", ".aws/config": `[default]\ncredential_process = echo >> runs && ${COMMAND}` });
  const { url, seen } = await startAws();
  expect(await read(folder, "s3", S3, { AWS_ENDPOINT_URL: url, PATH: process.env.PATH ?? "" })).toBe("");
  expect(seen.length).toBeGreaterThan(1);
  expect(folder.read("runs")).toBe("\n");
});

test("credentials that the SDK would take from the process's home or metadata service are refused", async () => {
  const sso = await readS3({ ".aws/config": "[default]\nsso_role_name = admin" }, () => ({}));
  expect(sso).toEqual({ message: expect.stringContaining("need HOME to be the same"), seen: [] });
  const machine = await readS3({}, (url) => ({ AWS_EC2_METADATA_SERVICE_ENDPOINT: url }));
  expect(machine).toEqual({ message: expect.stringContaining("need AWS_EC2_METADATA_SERVICE_ENDPOINT"), seen: [] });
});

test.for(["http", "s3"])("each %s backend has its own proxy", async (type) => {
  const runs = ["a.test", "b.test"].map(async (host) => {
    const { url, seen } = await startAws();
    const config = { ...S3, endpoint: `https://${host}`, address: `https://${host}`, retry_max: 0 };
    await read(new Folder(), type, { ...config, access_key: "A", secret_key: "s" }, { HTTPS_PROXY: url });
    expect(new Set(seen)).toEqual(new Set([`tunnel to ${host}:443`]));
  });
  await Promise.all(runs);
});

test.for(["https_proxy", "http_proxy"])("the %s of an s3 backend leads to its endpoint", async (name) => {
  const { url, seen } = await startAws();
  const config = {
    ...S3,
    endpoint: "https://a.test",
    access_key: "A",
    secret_key: "s",
    no_proxy: "b.test",
    [name]: url,
  };
  await read(new Folder(), "s3", config, {});
  expect(new Set(seen)).toEqual(new Set(["tunnel to a.test:443"]));
});

/** Asks for a password in the clear, as PostgreSQL's protocol has it, and hangs up. Gives the words that it heard. */
async function startPostgresLogin() {
  const words: string[] = [];
  const converse = (socket: Socket) =>
    socket.once("data", (startup) => {
      words.push(...startup.subarray(8).toString().split("\0"));
      socket.write(Buffer.from("520000000800000003", "hex"));
      socket.once("data", (password) => (words.push(password.subarray(5, -1).toString()), socket.destroy()));
    });
  const server = createServer(converse);
  onTestFinished(() => void server.close());
  return { words, conn_str: `host=127.0.0.1 port=${await listen(server)} sslmode=disable` };
}

test("each pg backend has its own user and password", async () => {
  const [first, second] = [await startPostgresLogin(), await startPostgresLogin()];
  const folder = new Folder({ ".pgpass": "*:*:*:ann:wrong\r\n127.0.0.1:*:bob:bob:pass\\:word\r\n" });
  chmodSync(folder.path(".pgpass"), 0o600);
  await Promise.all([
    read(new Folder(), "pg", { conn_str: first.conn_str }, { PGUSER: "ann", PGPASSWORD: "hers" }),
    read(folder, "pg", { conn_str: second.conn_str }, { USER: "bob" }),
  ]);
  expect(first.words.join(" ")).toMatch(/^user ann database ann .* hers$/);
  expect(second.words.join(" ")).toMatch(/^user bob database bob .* pass:word$/);
  expect([...first.words, ...second.words]).not.toContain("stray");
});
