// cairn and OpenTofu beside each other, on the reference registry.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { hashSync } from "bcryptjs";
import { expect, onTestFinished, test } from "vitest";
import { Folder } from "../../../testdata/harness.js";
import { Artifacts } from "../../../testdata/install/oci.js";
import { zipOf } from "../../../testdata/install/registry.js";
import { certificateFor } from "../../../testdata/state/network.js";
import { basicAuthorization, HttpClient } from "../../platform/http/request.ts";
import { THIS_PLATFORM } from "../providers/builds.ts";

const CONFIG = `version: 0.1
storage: { inmemory: {} }
http: { addr: "127.0.0.1:0", tls: { certificate: cert, key: key } }
auth: { htpasswd: { realm: test, path: users } }`;

/** Gives the registry's host, and a folder that trusts it. The one repository is team/box. */
async function published(artifacts: Artifacts): Promise<{ host: string; folder: Folder }> {
  const folder = new Folder({ ...certificateFor(), "registry.yml": CONFIG, users: `ann:${hashSync("right", 4)}\n` });
  const registry = spawn("docker-registry", ["serve", "registry.yml"], {
    cwd: folder.dir,
    stdio: ["ignore", "ignore", "pipe"],
  });
  onTestFinished(() => void registry.kill());
  let [log, host] = ["", ""];
  while (!(host = /listening on ([\d.:]+)/.exec(log)?.[1] ?? "")) log += await once(registry.stderr, "data");

  const files = { HOME: folder.dir, XDG_RUNTIME_DIR: "", XDG_CONFIG_HOME: "", SSL_CERT_FILE: folder.path("cert") };
  folder.env = { ...files, PATH: `${folder.dir}:${process.env.PATH}` };
  const run = { directory: folder.dir, environment: files };
  const client = new HttpClient(run, { retries: 0, firstPause: 0, longestPause: 0, timeout: 30_000 });
  const send = (method: string, path: string, body: Buffer | string, type = "application/octet-stream") => {
    const headers = () => ({ ...basicAuthorization("ann", "right"), "content-type": type });
    return client.exchange(
      { url: new URL(path, `https://${host}/v2/team/box/`), method, body, headers },
      async (answer) => {
        expect(answer.status).toBeLessThan(300);
        return answer.headers.location;
      },
    );
  };
  for (const [path, { mediaType, bytes }] of artifacts.content) {
    if (path.startsWith("manifests/")) await send("PUT", path, bytes, mediaType);
    else await send("PUT", `${await send("POST", "blobs/uploads/", "")}&digest=${path.slice("blobs/".length)}`, bytes);
  }
  return { host, folder };
}

const recorded = (folder: Folder, engine: string): string[] =>
  JSON.parse(folder.read(`.data-${engine}/modules/modules.json`))
    .Modules.map(({ Key, Source, Dir }) => `${Key} ${Source} ${folder.read(`${Dir}/main.tf`)}`)
    .sort();

test("modules, with a login from a credential helper", async () => {
  const artifacts = new Artifacts();
  artifacts.addModule("latest", await zipOf({ "main.tf": "# latest" }));
  const digest = artifacts.addModule("v1", await zipOf({ "main.tf": "# v1", "inner/main.tf": "# inner" }));
  const { host, folder } = await published(artifacts);
  const calls = ["", "?tag=v1", `//inner?digest=${digest}`].map(
    (rest, at) => `module "m${at}" { source = "oci://${host}/team/box${rest}" }`,
  );
  folder.write({
    "main.tf": calls.join("\n"),
    ".docker/config.json": JSON.stringify({ credHelpers: { [host]: "own" } }),
    "docker-credential-own": `#!/bin/sh\necho "$(cat)" >>${folder.path("asked")}\necho '{"Username":"ann","Secret":"right"}'`,
  });
  chmodSync(folder.path("docker-credential-own"), 0o755);
  await folder.tofuAsync("init");
  await folder.cairnAsync("init");
  expect(recorded(folder, "cairn")).toEqual(recorded(folder, "tofu"));
  expect(new Set(folder.lines("asked")).size).toBe(1);
});

test("a mirror of providers gives the same lock file", async () => {
  const artifacts = new Artifacts();
  for (const version of ["1.0.0", "1.1.0", "2.0.0"]) {
    const zipFor = (text: string) => zipOf({ "terraform-provider-box": version + text });
    artifacts.addProvider(version, { plan9_arm: await zipFor("plan9"), [THIS_PLATFORM]: await zipFor("here") });
  }
  const { host, folder } = await published(artifacts);
  folder.write({
    "main.tf": 'terraform {\nrequired_providers {\nbox = { source = "reg.test/team/box", version = "~> 1.0" }\n}\n}',
    ".tofurc": `oci_credentials "${host}" {\nusername = "ann"\npassword = "right"\n}
provider_installation {
  oci_mirror {
    repository_template = "${host}/\${namespace}/\${type}"
    include             = ["reg.test/*/*"]
  }
}`,
  });
  const lock = (): string[] => folder.lines(".terraform.lock.hcl").filter((line) => !line.startsWith("#"));
  await folder.tofuAsync("init");
  const theirs = lock();
  folder.remove(".terraform.lock.hcl");
  await folder.cairnAsync("init");
  expect(lock()).toEqual(theirs);
});
