import { once } from "node:events";
import { chmodSync, statSync } from "node:fs";
import { get } from "node:https";
import { expect, test } from "vitest";
import { TOKEN } from "../../../testdata/state/cloud-api.js";
import { startCloud } from "../../../testdata/state/cloud-folder.js";

const FILE = "home/.terraform.d/credentials.tfrc.json";
const OTHER = { "other.example": { token: "kept" } };

async function logIn(folder, host, input, onOutput = () => {}) {
  const child = folder.start("login", host);
  let text = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => onOutput((text += chunk)));
  child.stdin.end(input);
  return { status: (await once(child, "close"))[0], text };
}

test("a pasted token is checked, saved beside the others for its owner alone, and removed by logout", async () => {
  const api = await startCloud();
  const folder = api.folder({});
  folder.write({ [FILE]: JSON.stringify({ credentials: OTHER }) });
  expect(await logIn(folder, api.host, "wrong\n")).toEqual({ status: 1, text: expect.stringContaining("401") });
  const { status, text } = await logIn(folder, api.host, `${TOKEN}\n`);
  expect([status, text.includes("deployer"), text.includes(TOKEN)]).toEqual([0, true, false]);
  expect(JSON.parse(folder.read(FILE)).credentials).toEqual({ ...OTHER, [api.host]: { token: TOKEN } });
  expect(statSync(folder.path(FILE)).mode & 0o777).toBe(0o600);
  await folder.cairnAsync("logout", api.host);
  expect(JSON.parse(folder.read(FILE)).credentials).toEqual(OTHER);
});

test("the login protocol ends with the token in the credentials helper", async () => {
  const api = await startCloud();
  api.services["login.v1"] = { client: "cli", authz: "/oauth/authorize", token: "/oauth/token", ports: [20000, 20100] };
  const folder = api.folder({});
  const helper = "home/.terraform.d/plugins/terraform-credentials-file";
  folder.remove(FILE);
  folder.write({
    "home/.terraformrc": `credentials_helper "file" {}`,
    [helper]: `#!/bin/sh\ncase $1 in store) cat >stored;; get) cat stored 2>/dev/null || echo {};; esac`,
  });
  chmodSync(folder.path(helper), 0o755);
  const visits = [];
  const browse = async (page) => {
    const [{ headers }] = await once(get(page, { ca: api.certificate }), "response");
    const forged = await fetch(headers.location.replace(/state=.*/, "state=forged"));
    return [forged.status, (await fetch(headers.location)).status];
  };
  const result = await logIn(folder, api.host, "", (text) => {
    const [page] = /https:\S+(?=\n)/.exec(text) ?? [];
    if (page && visits.length === 0) visits.push(browse(page));
  });
  expect([result.status, await visits[0], JSON.parse(folder.read("stored"))]).toEqual([
    0,
    [400, 200],
    { token: TOKEN },
  ]);
  expect(result.text).not.toContain("Warning");
});
