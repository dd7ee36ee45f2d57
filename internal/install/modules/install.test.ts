import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { Folder } from "../../../testdata/harness.js";
import { mockServer, Scene } from "../../../testdata/install/fixtures.js";
import { sha256, tarballOf } from "../../../testdata/install/registry.js";
import { said } from "../../../testdata/state/fixtures.js";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { folderFiles } from "../../stack/files.ts";
import { loadFolder } from "../../stack/load.ts";
import { installModules } from "./install.ts";

const server = mockServer();

const call = (name: string, source: string, version?: string): string =>
  `module "${name}" {\n  source = "${source}"\n${version ? `  version = "${version}"\n` : ""}}\n`;

/** A configuration is read from the process's own folder. */
function setUp(): Scene {
  const [scene, outer] = [new Scene(server), process.cwd()];
  process.chdir(scene.folder.dir);
  onTestFinished(() => process.chdir(outer));
  return scene;
}

const runIn = ({ context }, diagnostics) => ({
  context,
  files: folderFiles(context.directory),
  variables: [],
  diagnostics,
});

function init(scene: Scene, configuration: string, upgrade = false): Promise<string> {
  scene.folder.write(configuration);
  return said(async (diagnostics: Diagnostics) => {
    const installation = await scene.begin(diagnostics);
    await installModules(
      (locate, found) => loadFolder(runIn(scene, found), locate),
      upgrade,
      installation,
      diagnostics,
    );
  });
}

const load = (scene: Scene): Promise<string> => said((found: Diagnostics) => loadFolder(runIn(scene, found)));
const manifest = ({ folder }: Scene): Record<string, string>[] =>
  JSON.parse(folder.read(".terraform/modules/modules.json")).Modules;
const mainOf = (scene: Scene, key: string): string =>
  scene.folder.read(`${manifest(scene).find(({ Key }) => Key === key)!.Dir}/main.tf`);

describe("from a registry", () => {
  async function published(): Promise<Scene> {
    const scene = setUp();
    await scene.registry.addModule("acme/leaf/aws", "1.0.0", { "main.tf": "# leaf" });
    for (const version of ["1.0.0", "1.2.0", "2.0.0"]) {
      await scene.registry.addModule("acme/net/aws", version, {
        "main.tf": `# ${version}\n${call("inner", "./parts/inner")}`,
        "parts/inner/main.tf": call("leaf", "reg.test/acme/leaf/aws"),
      });
    }
    return scene;
  }

  test("nested modules are installed and recorded, so that loading needs no network", async () => {
    const scene = await published();
    const configuration = call("net", "reg.test/acme/net/aws", "~> 1.0");
    scene.folder.write(configuration);
    expect(await load(scene)).toMatch(/Module not installed.*cairn init/);
    expect(await init(scene, configuration)).toBe("");
    expect(manifest(scene)).toEqual([
      { Key: "", Source: "", Dir: "." },
      { Key: "net", Source: "reg.test/acme/net/aws", Version: "1.2.0", Dir: ".terraform/modules/net" },
      { Key: "net.inner", Source: "./parts/inner", Dir: ".terraform/modules/net/parts/inner" },
      {
        Key: "net.inner.leaf",
        Source: "reg.test/acme/leaf/aws",
        Version: "1.0.0",
        Dir: ".terraform/modules/net.inner.leaf",
      },
    ]);
    expect([await init(scene, configuration), await load(scene), scene.requests]).toEqual(["", "", []]);
  });

  test("an installed version stays while it matches, until -upgrade", async () => {
    const scene = await published();
    const steps = [
      ["1.0.0", false],
      ["~> 1.0", false],
      ["~> 1.0", true],
      [">= 2", false],
    ] as const;
    const versions: unknown[] = [];
    for (const [constraint, upgrade] of steps) {
      await init(scene, call("net", "reg.test/acme/net/aws", constraint), upgrade);
      versions.push(mainOf(scene, "net").split("\n")[0]);
    }
    expect(versions).toEqual(["# 1.0.0", "# 1.0.0", "# 1.2.0", "# 2.0.0"]);
  });

  test("two calls of one package download it once", async () => {
    const scene = await published();
    expect(
      await init(scene, call("a", "reg.test/acme/net/aws") + call("b", "reg.test/acme/net/aws//parts/inner")),
    ).toBe("");
    expect(scene.requests.filter(({ url }: Request) => url.endsWith("2.0.0.zip"))).toHaveLength(1);
    expect(mainOf(scene, "b")).toContain('"leaf"');
  });

  test("a location may come in the body, with a subdirectory of any name", async () => {
    const scene = await published();
    scene.registry.pages
      .set("/modules/acme/leaf/aws/1.0.0/download", { location: "https://code.test/tarball//*?archive=tar.gz" })
      .set("/tarball", await tarballOf([{ name: "leaf-0a1b2c/main.tf", content: "# from a tarball" }]));
    expect(await init(scene, call("a", "reg.test/acme/leaf/aws"))).toBe("");
    expect(mainOf(scene, "a")).toBe("# from a tarball");
  });

  test.for([
    ["reg.test/acme/none/aws", undefined, /reg\.test has no module acme\/none\/aws/],
    ["reg.test/acme/net/aws", "> 2", /No version of acme\/net\/aws matches "> 2"/],
    ["reg.test/acme/net/aws//missing", undefined, /no single folder "missing"/],
    ["reg.test/acme/net/aws//../..", undefined, /leads outside its package/],
    ["https://code.test/a.zip", "1.0.0", /Only a module from a registry has a version/],
    ["modules/net", undefined, /A local path starts with/],
    ["hg::https://code.test/a", undefined, /does not support hg sources/],
    ["https://code.test/a.tar.xz", undefined, /not tar\.xz/],
    ["git::-oOption", undefined, /git would read it as an option/],
    ["git::ssh://-oOption/a", undefined, /git would read it as an option/],
    ["git::file:///a?ref=--option", undefined, /git would read it as an option/],
    ["git::helper://a/b", undefined, /A git URL starts with/],
  ] as const)("%s with the version %s is refused by name", async ([source, version, message]) => {
    const scene = await published();
    expect(await init(scene, call("m", source, version))).toMatch(message);
    expect(scene.folder.has(".terraform") ? readdirSync(scene.folder.path(".terraform")) : []).toEqual([]);
  });
});

describe("over HTTP", () => {
  async function served(): Promise<{ scene: Scene; sum: string }> {
    const [scene, archive] = [setUp(), await tarballOf([{ name: "sub/main.tf", content: "# sub" }])];
    const page = '<meta name="terraform-get" content="https://code.test/m.tgz">';
    scene.registry.pages.set("/m.tgz", archive).set("/vanity", Buffer.from(page));
    return { scene, sum: sha256(archive) };
  }

  test("an archive is checked against its checksum, and the rest of its query is sent as written", async () => {
    const { scene, sum } = await served();
    expect(await init(scene, call("m", `https://code.test/m.tgz//sub?checksum=sha256:${sha256("")}`))).toMatch(
      /checksum mismatch/,
    );
    expect(await init(scene, call("m", `https://code.test/m.tgz//sub?sig=a%2Fb&checksum=sha256:${sum}`))).toBe("");
    expect([mainOf(scene, "m"), scene.requests[0].url]).toEqual(["# sub", "https://code.test/m.tgz?sig=a%2Fb"]);
  });

  test("a page may say where the module is, and .netrc gives its login", async () => {
    const { scene } = await served();
    scene.folder.write({
      "home/.netrc": "machine other.test login a password b\nmachine www.test login kim password pw\n",
    });
    expect(await init(scene, call("m", "https://www.test/vanity//sub"))).toBe("");
    expect(scene.requests.map(({ url, headers }: Request) => [url, headers.get("authorization")])).toEqual([
      ["https://www.test/vanity?terraform-get=1", `Basic ${btoa("kim:pw")}`],
      ["https://code.test/m.tgz", null],
    ]);
  });

  test("a failed update keeps the installed module, and shows no secret", async () => {
    const { scene } = await served();
    await init(scene, call("m", "https://code.test/m.tgz//sub"));
    const refusal = await init(scene, call("m", "https://kim:hunter2@code.test/gone.tgz?token=hunter2"));
    expect(refusal).toMatch(/404/);
    expect(refusal + scene.notes.join()).not.toContain("hunter2");
    expect(mainOf(scene, "m")).toBe("# sub");
  });
});

describe("from git", () => {
  function repository(): { url: string; first: string } {
    const folder = new Folder({ "sub/main.tf": "# first" });
    const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.test"];
    const git = (...args: string[]): string =>
      execFileSync("git", [...identity, ...args], { cwd: folder.dir, encoding: "utf8" }).trim();
    git("init", "-q", "-b", "main");
    git("add", ".");
    git("commit", "-qm", "First");
    git("tag", "v1");
    git("branch", "old/line");
    folder.write({ "sub/main.tf": "# second" });
    git("commit", "-qam", "Second");
    return { url: `git::file://${folder.dir}//sub`, first: git("rev-parse", "v1") };
  }

  test("a ref is a tag, a branch or a commit, at any depth", async () => {
    const [scene, { url, first }] = [setUp(), repository()];
    const queries = [
      "",
      "?depth=1",
      "?ref=v1",
      "?ref=old/line",
      `?ref=${first.slice(0, 9)}`,
      "?ref=v1&depth=1",
      `?depth=1&ref=${first}`,
    ];
    expect(await init(scene, queries.map((query, at) => call(`m${at}`, url + query)).join(""))).toBe("");
    expect(queries.map((_, at) => mainOf(scene, `m${at}`))).toEqual([
      "# second",
      "# second",
      ...Array(5).fill("# first"),
    ]);
  });

  test("a ref that does not exist is named, and a changed source asks for init", async () => {
    const [scene, { url }] = [setUp(), repository()];
    await init(scene, call("m", url));
    expect(await init(scene, call("m", `${url}?ref=v9`))).toMatch(/git failed.*v9/s);
    expect(await load(scene)).toMatch(/Module source has changed/);
  });
});
