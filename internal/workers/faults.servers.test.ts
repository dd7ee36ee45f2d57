import { execFile } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { connect, createSecureServer } from "node:http2";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { CAIRN, Folder } from "../../testdata/harness.js";
import { Link } from "../../testdata/state/link.js";
import { remoteBackends } from "../../testdata/state/remote.js";
import { listen, startStateServer } from "../../testdata/state/servers.js";
import { backend, Cluster, reads, stack, until, waitFor } from "../../testdata/workers.js";

const servers = remoteBackends();
const start = () => Cluster.start(servers.moto.environment);

/** One object before a gate, and one behind it. */
function gated(cluster, name, state) {
  const gate = cluster.gate(name, `terraform_data.${name}1`);
  const objects = cluster.object(`${name}1`) + gate.block + cluster.object(`${name}2`, { after: gate.address });
  return { ...gate, files: stack(name, state, `${objects}output "id" { value = terraform_data.${name}2.id }`) };
}

/** One object that is half made until `go` is there, and one after it. */
const slow = (cluster) =>
  cluster.object("slow", { more: waitFor("go") }) + cluster.object("next", { after: "terraform_data.slow" });

test("when a worker is killed another goes on, except where an object might be made twice", async () => {
  const cluster = await start();
  const [s3State, { url }] = [servers.newState("s3"), await startStateServer()];
  const [pg, s3, http] = [
    gated(cluster, "pg", servers.newState("pg").file()),
    gated(cluster, "s3", s3State.file()),
    gated(cluster, "http", backend("http", { address: url, lock_address: url, unlock_address: url })),
  ];
  const behind =
    reads("up", "s3", s3State.config()) +
    cluster.object("behind", { input: "data.terraform_remote_state.up.outputs.id" });
  await cluster.init({
    ...pg.files,
    ...s3.files,
    ...http.files,
    ...stack("behind", servers.newState("pg").file(), behind),
    ...stack("creating", servers.newState("s3").file(), 'resource "time_sleep" "long" { create_duration = "1h" }'),
    ...stack("provisioning", servers.newState("pg").file(), slow(cluster)),
  });
  const doomed = await cluster.worker("w1");
  const apply = cluster.apply();
  await Promise.all([pg.reached(), s3.reached(), http.reached(), apply.says(/time_sleep.long: Creating/)]);
  await until(() => cluster.log.includes("slow w1"));
  // For the snapshot of the backend that has no journal.
  await sleep(4000);
  doomed.kill();
  await doomed.ended;
  for (const gate of [pg, s3, http]) gate.open();
  cluster.marks.write({ go: "" });
  await cluster.worker("w2");

  const { status, text } = await apply.ended;
  const made = ["behind w2", "http1 w1", "pg1 w1", "pg2 w2", "s31 w1", "s32 w2", "slow w1"];
  expect([status, cluster.log.sort(), cluster.stored], text).toEqual([1, made, []]);
  expect(text).toContain("s3: its worker was lost");
  expect(text).toMatch(/time_sleep.long: Creation failed(?![^]*time_sleep.long: Still)/);
  expect(text).toMatch(/These were being created:\s+time_sleep.long/);
  expect(text).toMatch(/terraform_data.slow: it was made, but its provisioners/);
  expect(text).toMatch(/keeps no journal.*\s+terraform_data.http2/);
  expect(text.match(/^ +(pg|s3) +Apply complete! Resources: 2 added/gm), text).toHaveLength(2);
  await cluster.folder.cairnAsync("plan", "-stack=pg", "-stack=s3", "-stack=behind", "-detailed-exitcode");
  expect((await cluster.folder.cairnAsync("plan", "-stack=creating")).text).toContain(
    "An earlier run ended during the create",
  );
});

test("a worker that is cut off from Temporal keeps its lock, finishes its operation, and begins no other", async () => {
  const cluster = await start();
  await cluster.init(stack("app", servers.newState("s3").file(), slow(cluster)));
  const link = await Link.to(`tcp://${cluster.temporal.address}`);
  await cluster.worker("w1", { flags: [`-temporal=${new URL(link.url).host}`] });
  const apply = cluster.apply();
  await until(() => cluster.log.length === 1);
  const lockId = async () => /ID: +(\S+)/.exec((await cluster.folder.runAsync("-chdir=app", "plan")).text)[1];
  const held = await lockId();
  link.mode = "down";
  link.cut();
  await cluster.worker("w2");
  await apply.says(/may still be at work/);
  await sleep(5000);
  expect(await lockId()).toBe(held);
  cluster.marks.write({ go: "" });
  const { status, text } = await apply.ended;
  expect([status, cluster.log], text).toEqual([0, ["slow w1", "next w2"]]);
  expect(text).toContain("2 added");
  await cluster.settled();
});

test("a worker that is told to end finishes its operation, and hands the rest back", async () => {
  const cluster = await start();
  const { url } = await startStateServer();
  await cluster.init(
    stack("app", backend("http", { address: url, lock_address: url, unlock_address: url }), slow(cluster)),
  );
  const leaving = await cluster.worker("w1");
  const apply = cluster.apply();
  await until(() => cluster.log.length === 1);
  leaving.kill("SIGTERM");
  await until(() => leaving.output().includes("Ending"));
  cluster.marks.write({ go: "" });
  expect((await leaving.ended).status).toBe(0);
  await cluster.worker("w2");
  const { status, text } = await apply.ended;
  expect([status, cluster.log], text).toEqual([0, ["slow w1", "next w2"]]);
  expect(text).toMatch(/handed it back[^]*2 added/);
});

test("a run survives a restart of the server", async () => {
  const cluster = await start();
  const first = servers.newState("pg");
  await cluster.init({
    ...stack("first", first.file(), slow(cluster)),
    ...stack("second", servers.newState("pg").file(), reads("up", "pg", first.config()) + cluster.object("second")),
  });
  await cluster.worker("w1");
  const apply = cluster.apply();
  await until(() => cluster.log.length === 1);
  await cluster.temporal.stop();
  cluster.marks.write({ go: "" });
  await apply.says(/Temporal does not answer/);
  await cluster.temporal.start();
  const { status, text } = await apply.ended;
  expect([status, cluster.log, cluster.stored], text).toEqual([0, ["slow w1", "next w1", "second w1"], []]);
  expect(text).toContain("3 added");
  await cluster.settled();
});

/** Stands before the server as a hosted one's gateway does: it wants a client certificate and a key. */
async function gateway(address, { cert, key }, apiKey) {
  const upstream = connect(`http://${address}`).on("error", () => {});
  const server = createSecureServer({ cert, key, ca: cert, requestCert: true });
  server
    .on("session", (session) => onTestFinished(() => session.destroy()))
    .on("stream", (stream, headers) => {
      stream.on("error", () => {});
      if (headers.authorization !== `Bearer ${apiKey}`)
        return stream.respond(
          { "content-type": "application/grpc", "grpc-status": 7, "grpc-message": "wrong key" },
          { endStream: true },
        );
      const request = upstream.request({ ...headers, ":scheme": "http" }).on("error", () => stream.destroy());
      let trailers = {};
      request.on("trailers", (all) => (trailers = all));
      request.on("response", (answer) => {
        if (stream.destroyed) return;
        if ("grpc-status" in answer) return stream.respond(answer, { endStream: true });
        stream.respond(answer, { waitForTrailers: true });
        request.pipe(stream.on("wantTrailers", () => stream.sendTrailers(trailers)));
      });
      stream.on("close", () => request.close(8)).pipe(request);
    });
  onTestFinished(() => {
    server.close();
    upstream.destroy();
  });
  return `127.0.0.1:${await listen(server)}`;
}

test("TLS and the API key follow Temporal's environment variables", async () => {
  const cluster = await start();
  const request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=temporal.test";
  const extensions = "-addext subjectAltName=DNS:temporal.test -addext basicConstraints=CA:FALSE";
  await promisify(execFile)("openssl", `${request} ${extensions}`.split(" "), { cwd: cluster.marks.dir });
  const pair = { cert: cluster.marks.read("cert.pem"), key: cluster.marks.read("key.pem") };
  await cluster.init(stack("app", servers.newState("pg").file(), cluster.object("app")));
  cluster.temporal.address = await gateway(cluster.temporal.address, pair, "the-api-key");
  Object.assign(cluster.env, {
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: cluster.marks.path("cert.pem"),
    TEMPORAL_TLS_SERVER_NAME: "temporal.test",
    TEMPORAL_TLS_CLIENT_CERT_PATH: cluster.marks.path("cert.pem"),
    TEMPORAL_TLS_CLIENT_KEY_DATA: pair.key,
    TEMPORAL_API_KEY: "another-key",
  });
  for (const refused of [await cluster.apply().ended, await cluster.run("worker")]) {
    expect([refused.status, refused.text]).toEqual([1, expect.stringMatching(/Cannot use Temporal at[^]*wrong key/)]);
    expect(refused.text).not.toContain("another-key");
  }
  cluster.env.TEMPORAL_API_KEY = "the-api-key";
  const worker = await cluster.worker("w1");
  const { status, text } = await cluster.apply().ended;
  expect([status, cluster.log, cluster.stored], text).toEqual([0, ["app w1"], []]);
  expect(text + worker.output()).not.toContain("the-api-key");
});

test("a linked install asks for the SDK, and finds it once npm install -g has put it beside", async () => {
  const [prefix, clone] = [new Folder(), new Folder()];
  const packages = resolve(CAIRN, "../../node_modules");
  cpSync(dirname(CAIRN), clone.path("dist"), { recursive: true });
  for (const folder of [clone.path("node_modules"), prefix.path("bin"), prefix.path("lib/node_modules")])
    mkdirSync(folder, { recursive: true });
  for (const name of readdirSync(packages).filter((each) => each !== "@temporalio"))
    symlinkSync(join(packages, name), clone.path(`node_modules/${name}`));
  symlinkSync(clone.path("dist/cairn.js"), prefix.path("bin/cairn"));
  const cluster = await start();
  const words = [prefix.path("bin/cairn"), "worker", ...cluster.flags];
  const serve = () =>
    promisify(execFile)(process.execPath, words, { cwd: prefix.dir, env: { PATH: process.env.PATH } });
  await expect(serve()).rejects.toThrow("SDK is not installed");

  symlinkSync(join(packages, "@temporalio"), prefix.path("lib/node_modules/@temporalio"));
  const running = serve();
  running.child.stdout.on("data", (text) => text.includes("Serving") && running.child.kill("SIGTERM"));
  expect((await running).stdout).toContain("Serving the queue cairn");
});
