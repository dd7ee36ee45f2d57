import { chmodSync, readdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { http, HttpResponse } from "msw";
import { beforeAll, describe, expect, test } from "vitest";
import { mockServer, Scene } from "../../../testdata/install/fixtures.js";
import { newKey, sha256, sign, zipOf } from "../../../testdata/install/registry.js";
import { quietly, said } from "../../../testdata/state/fixtures.js";
import type { ProviderSource } from "../../addresses/provider.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { THIS_PLATFORM } from "./builds.ts";
import { findProviders } from "./find.ts";
import { installProviders, type ProviderOptions } from "./install.ts";
import { LOCK_FILE } from "./lock-file.ts";
import { lockProviders, mirrorProviders } from "./platforms.ts";
import { originRegistry } from "./registry.ts";

const SOURCE = "reg.test/acme/box" as ProviderSource;
const EXECUTABLE = "terraform-provider-box";
const OFFER = `/providers/acme/box/1.1.0/download/${THIS_PLATFORM.replace("_", "/")}`;
const FILES = "/files/acme/box/1.1.0";
const PACKAGE = `${FILES}/${EXECUTABLE}_1.1.0_${THIS_PLATFORM}.zip`;
const INSTALLED = `.terraform/providers/${SOURCE}/1.1.0/${THIS_PLATFORM}`;

/** Go's hash of a folder, by its definition. */
const h1 = (content: string): string =>
  `h1:${Buffer.from(sha256(`${sha256(content)}  ${EXECUTABLE}\n`), "hex").toString("base64")}`;

const server = mockServer();
let key: unknown;
beforeAll(async () => void (key = await newKey()));

async function publish(scene: Scene, version: string, ...signing: unknown[]): Promise<void> {
  const zips = {
    [THIS_PLATFORM]: await zipOf({ [EXECUTABLE]: version }),
    plan9_arm: await zipOf({ [EXECUTABLE]: "plan9" }),
  };
  await scene.registry.addProvider("acme/box", version, zips, ...signing);
}

async function setUp(): Promise<Scene> {
  const scene = new Scene(server);
  for (const version of ["1.0.0", "1.1.0", "2.0.0"]) await publish(scene, version, key);
  return scene;
}

const needs = (constraint = "~> 1.0", source = SOURCE) => new Map([[source, { constraints: [constraint] }]]);

function init(scene: Scene, options: Partial<ProviderOptions> = {}, requirements = needs()): Promise<string> {
  return said(async (found: Diagnostics) => {
    const installation = await scene.begin(found);
    const all = { pluginDirectories: [], upgrade: false, readonly: false, ...options };
    if (installation) await installProviders(requirements, all, installation, found);
  });
}

const amend = ({ registry }: Scene, fields: object): unknown =>
  registry.pages.set(OFFER, { ...registry.pages.get(OFFER), ...fields });

function expectNothingInstalled({ folder }: Scene): void {
  expect(folder.has(".terraform") ? readdirSync(folder.path(".terraform")) : []).toEqual([]);
  expect(folder.has(LOCK_FILE)).toBe(false);
}

describe("from a registry", () => {
  test("the newest match is installed and locked for every platform, and then needs no network", async () => {
    const scene = await setUp();
    expect(await init(scene)).toBe("");
    const signed = (await scene.registry.answer(`${FILES}/SUMS`).text()).match(/^\w+/gm)!;
    const hashes = [h1("1.1.0"), ...signed.map((sum) => `zh:${sum}`).sort()].map((hash) => `    "${hash}",\n`).join("");
    expect(scene.folder.read(LOCK_FILE)).toContain(
      `provider "${SOURCE}" {\n  version     = "1.1.0"\n  constraints = "~> 1.0"\n  hashes = [\n${hashes}  ]\n}\n`,
    );
    expect(await init(scene)).toBe("");
    const found = await quietly((diagnostics: Diagnostics) => findProviders(needs(), scene.context, diagnostics));
    expect(found.get(SOURCE).executable).toBe(scene.folder.path(`${INSTALLED}/${EXECUTABLE}`));
    expect(scene.requests).toEqual([]);
  });

  test("the locked version holds until -upgrade", async () => {
    const scene = await setUp();
    await init(scene, {}, needs("1.0.0"));
    await init(scene);
    expect(scene.folder.read(LOCK_FILE)).toContain('version     = "1.0.0"');
    expect(await init(scene, {}, needs(">= 2"))).toMatch(/selects version 1\.0\.0.*init -upgrade/);
    expect(await init(scene, { upgrade: true })).toBe("");
    expect(scene.folder.read(LOCK_FILE)).toContain(h1("1.1.0"));
    expect(scene.folder.read(LOCK_FILE)).not.toContain(h1("1.0.0"));
  });

  test("-lockfile=readonly needs a lock, and never changes it", async () => {
    const scene = await setUp();
    expect(await init(scene, { readonly: true })).toMatch(/^error: Provider dependency changes/);
    await init(scene);
    const locked = scene.folder.read(LOCK_FILE);
    expect(await init(scene, { readonly: true }, needs(">= 1"))).toMatch(/^warning: Provider lock file not updated/);
    expect(scene.folder.read(LOCK_FILE)).toBe(locked);
  });

  test("an installed file that changed is not run, and init mends it", async () => {
    const scene = await setUp();
    await init(scene);
    scene.folder.write({ [`${INSTALLED}/${EXECUTABLE}`]: "6.6.6" });
    expect(await said((found: Diagnostics) => findProviders(needs(), scene.context, found))).toMatch(
      /checksum mismatch/,
    );
    expect(await init(scene)).toBe("");
    expect(scene.folder.read(`${INSTALLED}/${EXECUTABLE}`)).toBe("1.1.0");
  });

  test("a release that was replaced since it was locked is refused, though it is signed", async () => {
    const scene = await setUp();
    await init(scene);
    rmSync(scene.folder.path(".terraform"), { recursive: true });
    await scene.registry.addProvider(
      "acme/box",
      "1.1.0",
      { [THIS_PLATFORM]: await zipOf({ [EXECUTABLE]: "other" }) },
      key,
    );
    expect(await init(scene)).toMatch(/matches no checksum in \.terraform\.lock\.hcl/);
    expect(scene.folder.has(INSTALLED)).toBe(false);
  });

  test.for<[string, (scene: Scene) => unknown, RegExp]>([
    [
      "another package",
      async ({ registry }) => registry.pages.set(PACKAGE, await zipOf({ [EXECUTABLE]: "x" })),
      /checksum mismatch/,
    ],
    ["a checksum that is not signed", (scene) => amend(scene, { shasum: sha256("x") }), /not in the signed list/],
    [
      "a list that changed",
      ({ registry }) => registry.pages.set(`${FILES}/SUMS`, Buffer.from("x")),
      /Invalid provider signature/,
    ],
    [
      "a stranger's signature",
      async ({ registry: { pages } }) =>
        pages.set(`${FILES}/SUMS.sig`, await sign(pages.get(`${FILES}/SUMS`), await newKey())),
      /Invalid provider signature/,
    ],
    [
      "an empty signature",
      ({ registry }) => registry.pages.set(`${FILES}/SUMS.sig`, Buffer.of()),
      /Invalid provider signature/,
    ],
    ["no key", (scene) => publish(scene, "1.1.0"), /Unsigned provider/],
    ["an unknown protocol", (scene) => amend(scene, { protocols: ["7.0"] }), /protocol 7\.0/],
    ["no such provider", ({ registry }) => registry.pages.delete("/providers/acme/box/versions"), /Provider not found/],
    ["no build for this platform", ({ registry }) => registry.pages.delete(OFFER), /Provider not available/],
    ["no discovery document", ({ registry }) => registry.pages.delete("/.well-known/terraform.json"), /Not a registry/],
    ["a page that is no JSON", ({ registry }) => registry.pages.set(OFFER, Buffer.from("<html>")), /Invalid answer/],
    [
      "a 401",
      ({ registry }) => registry.pages.set(OFFER, new Response(null, { status: 401 })),
      /credentials for reg\.test/,
    ],
    ["a lasting 503", ({ registry }) => registry.pages.set(PACKAGE, new Response(null, { status: 503 })), /503/],
    [
      "a redirect loop",
      ({ registry }) => registry.pages.set(PACKAGE, Response.redirect(`https://reg.test${PACKAGE}`)),
      /more than 10/,
    ],
    [
      "a redirect to HTTP",
      ({ registry }) => registry.pages.set(OFFER, Response.redirect("http://reg.test/")),
      /not encrypted/,
    ],
    ["an interruption", (scene) => (scene.onProgress = () => scene.controller.abort()), /Interrupted/],
  ])("%s is refused by name, and nothing is installed", async ([, spoil, message]) => {
    const scene = await setUp();
    await spoil(scene);
    expect(await init(scene)).toMatch(message);
    expectNothingInstalled(scene);
  });

  test("a constraint that nothing satisfies is refused with what there is", async () => {
    expect(await init(await setUp(), {}, needs("> 2"))).toMatch(
      /No version matches "> 2\.0\.0".*2\.0\.0, 1\.1\.0, 1\.0\.0/,
    );
  });

  test.for<[string, (zip: Buffer) => Response]>([
    ["a 429", () => new HttpResponse(null, { status: 429, headers: { "retry-after": "1" } })],
    ["a 502", () => new HttpResponse(null, { status: 502 })],
    ["a lost connection", () => HttpResponse.error()],
    [
      "a cut-off download",
      (zip) => {
        const start = (stream: ReadableStreamDefaultController): void => stream.enqueue(zip.subarray(0, 20));
        const body = new ReadableStream({ start, pull: (stream) => stream.error(new Error("reset")) });
        return new HttpResponse(body, { headers: { "content-length": `${zip.length}` } });
      },
    ],
  ])("%s is tried again", async ([, failure]) => {
    const scene = await setUp();
    server.use(
      http.get(`https://reg.test${PACKAGE}`, () => failure(scene.registry.pages.get(PACKAGE)), { once: true }),
    );
    expect(await init(scene)).toBe("");
    expect(scene.folder.read(`${INSTALLED}/${EXECUTABLE}`)).toBe("1.1.0");
  });

  test("TF_PROVIDER_DOWNLOAD_RETRY says how often a package is tried again", async () => {
    const scene = await setUp();
    scene.context.environment.TF_PROVIDER_DOWNLOAD_RETRY = "0";
    server.use(http.get(`https://reg.test${PACKAGE}`, () => new HttpResponse(null, { status: 502 }), { once: true }));
    expect(await init(scene)).toContain("502");
  });

  test("a key that has expired since it signed counts, unless expiry is enforced", async () => {
    const [scene, date] = [new Scene(server), new Date("2020-01-01")];
    await publish(scene, "1.1.0", await newKey({ date, keyExpirationTime: 3600 }), date);
    scene.context.environment.OPENTOFU_ENFORCE_GPG_EXPIRATION = "true";
    expect(await init(scene)).toMatch(/Expired signing key/);
    delete scene.context.environment.OPENTOFU_ENFORCE_GPG_EXPIRATION;
    expect(await init(scene)).toBe("");
  });

  test("the default registry may lack a key, unless validation is enforced", async () => {
    const [scene, requirements] = [
      new Scene(server),
      needs("1.1.0", "registry.opentofu.org/acme/box" as ProviderSource),
    ];
    await publish(scene, "1.1.0");
    scene.context.environment.OPENTOFU_ENFORCE_GPG_VALIDATION = "true";
    expect(await init(scene, {}, requirements)).toMatch(/Unsigned provider/);
    delete scene.context.environment.OPENTOFU_ENFORCE_GPG_VALIDATION;
    expect(await init(scene, {}, requirements)).toBe("");
  });
});

describe("a token", () => {
  test.for<[string, (scene: Scene) => unknown]>([
    ["the environment", ({ context }) => (context.environment.TF_TOKEN_reg_test = "secret")],
    ["the CLI configuration", (scene) => scene.configure('credentials "reg.test" { token = "secret" }')],
    [
      "a login",
      ({ folder }) =>
        folder.write({ "home/.terraform.d/credentials.tfrc.json": '{"credentials":{"reg.test":{"token":"secret"}}}' }),
    ],
    [
      "a credentials helper",
      (scene) => {
        const helper = "home/.terraform.d/plugins/terraform-credentials-vault";
        scene.configure('credentials_helper "vault" { args = ["-x"] }');
        scene.folder.write({
          [helper]: `#!/bin/sh\n[ "$*" = "-x get reg.test" ] && echo '{"token":"secret"}' || echo {}`,
        });
        chmodSync(scene.folder.path(helper), 0o755);
      },
    ],
  ])("from %s goes to its own host only, also across a redirect", async ([, give]) => {
    const scene = await setUp();
    give(scene);
    scene.registry.pages
      .set("/moved", scene.registry.pages.get(OFFER))
      .set(OFFER, Response.redirect("https://cdn.reg.test/moved"));
    expect(await init(scene)).toBe("");
    const sent = scene.requests.map(
      ({ url, headers }: Request) => `${new URL(url).host} ${headers.get("authorization")}`,
    );
    expect([...new Set(sent)]).toEqual(["reg.test Bearer secret", "cdn.reg.test null"]);
  });
});

describe("mirrors and the cache", () => {
  async function mirrored(): Promise<Scene> {
    const scene = await setUp();
    await quietly(async (found: Diagnostics) =>
      mirrorProviders(
        needs(),
        [THIS_PLATFORM, "plan9_arm"],
        scene.folder.path("mirror"),
        await scene.begin(found),
        found,
      ),
    );
    return scene;
  }

  test("what `providers mirror` saves serves as a file system mirror, for what the method includes", async () => {
    const scene = await mirrored();
    const method = (include: string): string =>
      `provider_installation {\nfilesystem_mirror {\npath = "mirror"\ninclude = ["${include}"]\n}\n}`;
    scene.configure(method("reg.test/other/*"));
    expect(await init(scene)).toMatch(/none includes it/);
    scene.configure(method("reg.test/*/*"));
    expect([await init(scene), scene.requests]).toEqual(["", []]);
    expect(scene.folder.read(LOCK_FILE)).toContain(h1("1.1.0"));
  });

  test("it also serves as a network mirror, whose hashes are checked", async () => {
    const scene = await mirrored();
    const { folder, registry } = scene;
    registry.pages.clear();
    for (const name of readdirSync(folder.path(`mirror/${SOURCE}`))) {
      registry.pages.set(`/m/${SOURCE}/${name}`, readFileSync(folder.path(`mirror/${SOURCE}/${name}`)));
    }
    scene.configure('provider_installation {\nnetwork_mirror { url = "https://mirror.test/m" }\n}');
    expect(await init(scene)).toBe("");
    for (const name of [".terraform", LOCK_FILE]) rmSync(folder.path(name), { recursive: true });
    registry.pages.set(`/m/${SOURCE}/${EXECUTABLE}_1.1.0_${THIS_PLATFORM}.zip`, await zipOf({ [EXECUTABLE]: "x" }));
    expect(await init(scene)).toMatch(/checksum mismatch/);
  });

  test("-plugin-dir is the only place looked at, also by the next init", async () => {
    const scene = await setUp();
    scene.folder.write({ [`plugins/${SOURCE}/1.0.5/${THIS_PLATFORM}/${EXECUTABLE}`]: "1.0.5" });
    expect(await init(scene, { pluginDirectories: ["plugins"] })).toBe("");
    expect([await init(scene, { upgrade: true }), scene.requests]).toEqual(["", []]);
    expect(scene.folder.read(LOCK_FILE)).toContain(h1("1.0.5"));
  });

  test("a provider that Terraform locked under its own registry is used as it is", async () => {
    const scene = new Scene(server);
    const theirs = "registry.terraform.io/acme/box";
    const locked = `# Terraform's\n\nprovider "${theirs}" {\n  version     = "1.0.0"\n  constraints = "1.0.0"\n  hashes = [\n    "${h1("x")}",\n  ]\n}\n`;
    scene.folder.write({
      [LOCK_FILE]: locked,
      [`.terraform/providers/${theirs}/1.0.0/${THIS_PLATFORM}/${EXECUTABLE}`]: "x",
    });
    expect(await init(scene, {}, needs("1.0.0", "registry.opentofu.org/acme/box" as ProviderSource))).toBe("");
    expect([scene.folder.read(LOCK_FILE), scene.requests]).toEqual([locked, []]);
  });

  test("the cache stands in for a download only where the lock file vouches for it", async () => {
    const scene = await setUp();
    const { folder } = scene;
    const cached = `cache/${SOURCE}/1.1.0/${THIS_PLATFORM}`;
    scene.configure('plugin_cache_dir = "$HOME/../cache"');
    folder.write({ [`${cached}/${EXECUTABLE}`]: "stale" });
    expect(await init(scene)).toBe("");
    expect(folder.read(`${cached}/${EXECUTABLE}`)).toBe("1.1.0");
    rmSync(folder.path(".terraform"), { recursive: true });
    expect([await init(scene), scene.requests]).toEqual(["", []]);
    expect(realpathSync(folder.path(INSTALLED))).toBe(folder.path(cached));
  });

  test("dev_overrides are used as they are, with a warning", async () => {
    const scene = new Scene(server);
    scene.configure(`provider_installation {\ndev_overrides {\n"${SOURCE}" = "build"\n}\ndirect {}\n}`);
    scene.folder.write({ [`build/${EXECUTABLE}`]: "" });
    expect([await init(scene), scene.requests]).toEqual([expect.stringMatching(/^warning: Provider development/), []]);
    await said(async (found: Diagnostics) => {
      expect((await findProviders(needs(), scene.context, found)).get(SOURCE)?.executable).toBe(
        scene.folder.path(`build/${EXECUTABLE}`),
      );
    });
  });

  test("`providers lock` adds another platform's hash, and installs nothing", async () => {
    const scene = await setUp();
    await quietly(async (found: Diagnostics) => {
      const installation = await scene.begin(found);
      await lockProviders(needs(), ["plan9_arm"], originRegistry(installation), installation, found);
    });
    expect(scene.folder.read(LOCK_FILE)).toContain(h1("plan9"));
    expect(readdirSync(scene.folder.path(".terraform"))).toEqual([]);
  });

  test.for([
    ['credentials "a" { token = "hunter2 }', /\.tofurc:1/],
    ["provider_installation {\nfilesystem_miror {}\n}", /Did you mean "filesystem_mirror"/],
    ['provider_installation {\nnetwork_mirror { url = "http://mirror.test" }\n}', /must be an https/],
    ['provider_installation {\noci_mirror { repository_template = "x" }\n}', /must hold \$\{hostname\}/],
  ] as const)("the CLI configuration %j is refused", async ([text, message]) => {
    const scene = new Scene(server);
    scene.configure(text);
    const refusal = await init(scene);
    expect(refusal).toMatch(message);
    expect(refusal).not.toContain("hunter2");
  });
});
