import { chmodSync } from "node:fs";
import { http } from "msw";
import { expect, test } from "vitest";
import { mockServer, Scene } from "../../../testdata/install/fixtures.js";
import { Artifacts } from "../../../testdata/install/oci.js";
import { sha256, zipOf } from "../../../testdata/install/registry.js";
import { said } from "../../../testdata/state/fixtures.js";
import { copyModule } from "../modules/from-module.ts";
import { THIS_PLATFORM } from "../providers/builds.ts";
import { installProviders } from "../providers/install.ts";

const server = mockServer();

const SOURCE = "oci://images.test/team/box";
const CHALLENGE = 'Bearer realm="https://auth.test/token",service="images",scope="repository:team/box:pull,push"';
const auth = (pair: string): object => ({ auth: btoa(pair) });
const block = (label: string, body: string): string => `oci_credentials "${label}" {\n${body}\n}\n`;
const password = (text: string): string => `username = "ann"\npassword = "${text}"`;

/** Wants a token, which is had for ann's password or a refresh token. Its blobs are on another host. */
async function setUp(files: Record<string, unknown> = { ".tofurc": block("images.test", password("right")) }) {
  const [scene, artifacts] = [new Scene(server), new Artifacts()];
  const zip = await zipOf({ "main.tf": "# latest" });
  artifacts.addModule("latest", zip);
  const digest = artifacts.addModule("v1", await zipOf({ "main.tf": "# v1", "inner/main.tf": "# inner" }));
  const answer = async (request: Request): Promise<Response> => {
    const [{ host, pathname, searchParams }, given] = [new URL(request.url), request.headers.get("authorization")];
    const path = pathname.replace("/v2/team/box/", "");
    if (host === "auth.test") {
      const form = request.method === "POST" ? new URLSearchParams(await request.text()) : searchParams;
      const known = given === `Basic ${btoa("ann:right")}` || form.get("refresh_token") === "right";
      const asked = form.get("service") === "images" && form.get("scope") === "repository:team/box:pull,push";
      return known && asked ? Response.json({ access_token: "granted" }) : new Response(null, { status: 401 });
    }
    if (given !== (host === "store.test" ? null : "Bearer granted"))
      return new Response(null, { status: 401, headers: { "www-authenticate": CHALLENGE } });
    if (path.startsWith("blobs/") && host !== "store.test") return Response.redirect(`https://store.test${pathname}`);
    if (path === "tags/list" && !searchParams.has("last"))
      return Response.json({ tags: ["latest", "1.0.0"] }, { headers: { link: `<${pathname}?last=1>; rel="next"` } });
    if (path === "tags/list") return Response.json({ tags: ["1.1.0_own"] });
    return new Response(artifacts.content.get(path)?.bytes, { status: artifacts.content.has(path) ? 200 : 404 });
  };
  server.use(http.all("*", ({ request }) => answer(request)));

  const { folder, context } = scene;
  Object.assign(context.environment, { HOME: folder.path(".home"), PATH: `${folder.path(".bin")}:/usr/bin:/bin` });
  for (const [name, content] of Object.entries(files))
    folder.write({ [`.home/${name}`]: typeof content === "string" ? content : JSON.stringify(content) });
  for (const [name, script] of [
    ["own", `[ "$1 $(cat)" = "get https://images.test" ] && echo '{"Username":"ann","Secret":"right"}'`],
    ["broken", "echo hunter2; exit 1"],
  ]) {
    folder.write({ [`.bin/docker-credential-${name}`]: `#!/bin/sh\n${script}\n` });
    chmodSync(folder.path(`.bin/docker-credential-${name}`), 0o755);
  }
  /** Gives the module's text, or else what was said. */
  const pull = async (source = SOURCE): Promise<string> =>
    (await said(async (found) => {
      const installation = await scene.begin(found);
      if (installation) await copyModule(source, installation, found);
    })) || folder.read("main.tf");
  return { scene, artifacts, zip, digest, pull };
}

test.for([
  ["", "# latest"],
  ["?tag=v1", "# v1"],
  ["//inner?digest=DIGEST", "# inner"],
  ["?tag=v2", "does not have v2"],
  [":v1", "Write a tag as ?tag="],
  ["?tag=../x", "is not a tag"],
  ["?tag=v1&digest=DIGEST", "takes one argument"],
  ["?ref=v1", "takes one argument"],
] as const)("the source with %j gives %j", async ([rest, text]) => {
  const { pull, digest } = await setUp();
  expect(await pull(SOURCE + rest.replace("DIGEST", digest))).toContain(text);
});

test("a manifest or a layer that differs from its digest is refused, and so is another kind of artifact", async () => {
  const { pull, artifacts, digest, zip } = await setUp();
  artifacts.content.set(`manifests/${digest}`, artifacts.content.get("manifests/latest"));
  expect(await pull(`${SOURCE}?digest=${digest}`)).toContain("does not have the digest");
  artifacts.content.set(`blobs/sha256:${sha256(zip)}`, { bytes: await zipOf({ "main.tf": "# other" }) });
  expect(await pull()).toContain("Module checksum mismatch");
  artifacts.addProvider("other", {});
  expect(await pull(`${SOURCE}?tag=other`)).toContain("not application/vnd.opentofu.modulepkg");
});

const DOCKER = ".docker/config.json";
const [RIGHT, WRONG] = ["right", "wrong"].map((text) => ({ auths: { "images.test": auth(`ann:${text}`) } }));
const defaults = (body: string): string => `oci_default_credentials {\n${body}\n}`;

test.for(
  Object.entries({
    "Docker's file, with a URL as the key": { [DOCKER]: { auths: { "https://images.test/v1/": auth("ann:right") } } },
    "Podman's file before Docker's": { ".config/containers/auth.json": RIGHT, [DOCKER]: WRONG },
    "a block before a file": { ".tofurc": block("images.test", password("right")), [DOCKER]: WRONG },
    "the longest prefix of whole steps": {
      ".tofurc": block("images.test", password("wrong")) + block("images.test/team/bo", password("wrong")),
      [DOCKER]: { auths: { "images.test/team": auth("ann:right") } },
    },
    "an expired access token": { ".tofurc": block("images.test", 'access_token = "old"\nrefresh_token = "right"') },
    "an identity token": { [DOCKER]: { auths: { "images.test": { identitytoken: "right" } } } },
    "a helper for one registry": { [DOCKER]: { credHelpers: { "images.test": "own" }, credsStore: "broken" } },
    "a helper for all, beside an empty entry": { [DOCKER]: { auths: { "images.test": {} }, credsStore: "own" } },
    "the default helper": { ".tofurc": defaults('docker_credentials_helper = "own"') },
    "a named file": { ".tofurc": defaults('docker_style_config_files = ["own"]'), own: RIGHT, [DOCKER]: WRONG },
  }),
)("credentials: %s", async ([, files]) => {
  expect(await (await setUp(files)).pull()).toBe("# latest");
});

test.for([
  ["DOCKER_CONFIG", ".home/own"],
  ["REGISTRY_AUTH_FILE", ".home/own/config.json"],
])("credentials: where %s says that a login was saved", async ([name, path]) => {
  const { scene, pull } = await setUp({ "own/config.json": RIGHT, [DOCKER]: WRONG });
  scene.context.environment[name] = path;
  expect(await pull()).toBe("# latest");
});

test.for([
  [{ ".tofurc": defaults("discover_ambient_credentials = false"), [DOCKER]: RIGHT }, /401 Unauthorized/],
  [{ ".tofurc": defaults("docker_style_config_files = []"), [DOCKER]: RIGHT }, /401 Unauthorized/],
  [{ ".tofurc": block("images.test", password("hunter2")) }, /Check the credentials/],
  [{ ".tofurc": block("images.test", 'password = "hunter2"') }, /\.tofurc:1: Set username and password/],
  [{ [DOCKER]: "{ hunter2" }, /config\.json is not JSON/],
  [{ [DOCKER]: { credsStore: "broken" } }, /Credentials helper failed/],
  [{ [DOCKER]: { credsStore: "absent" } }, /docker-credential-absent is not on the PATH/],
] as const)("%j fails, and shows no secret", async ([files, message]) => {
  const text = await (await setUp(files)).pull();
  expect(text).toMatch(message);
  expect(text).not.toContain("hunter2");
});

test("a mirror gives the newest tag of any page, and the lock file gets its checksum", async () => {
  const mirror =
    'oci_mirror {\nrepository_template = "images.test/${namespace}/${type}"\ninclude = ["reg.test/*/*"]\n}';
  const { scene, artifacts } = await setUp({ ".tofurc": `provider_installation {\n${mirror}\n}`, [DOCKER]: RIGHT });
  const zip = await zipOf({ "terraform-provider-box": "here" });
  artifacts.addProvider("1.1.0_own", { plan9_arm: await zipOf({ other: "" }), [THIS_PLATFORM]: zip });
  const needs = new Map([["reg.test/team/box", { constraints: [] }]]) as never;
  const options = { pluginDirectories: [], upgrade: false, readonly: false };
  expect(await said(async (found) => installProviders(needs, options, (await scene.begin(found))!, found))).toBe("");
  expect(scene.folder.read(".terraform.lock.hcl")).toMatch(new RegExp(`"1.1.0\\+own"[^]*"zh:${sha256(zip)}"`));
});
