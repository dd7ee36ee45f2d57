// What gcs, azurerm, kubernetes and consul send and refuse. stores.servers.test.ts has them beside OpenTofu.
import { createHash } from "node:crypto";
import forge from "node-forge";
import { describe, expect, test } from "vitest";
import { idsOf, object, said, stateOf, Subject } from "../../../testdata/state/fixtures.js";
import { GcsMock } from "../../../testdata/state/gcs-mock.js";
import { mockCloud } from "../../../testdata/state/loopback.js";
import { must } from "../../../testdata/state/servers.js";
import { stringifyState } from "../format/state-file.ts";
import { BACKEND_KINDS } from "./kinds.ts";

const KEY = Buffer.alloc(32, 7);
const KEY_HASH = createHash("sha256").update(KEY).digest("base64");

const BLOB = { storage_account_name: "a", container_name: "b", key: "c" };

const subjectOf = ({ folder, options }, type, config, variables = {}) =>
  Subject.of(folder, type, config, { environment: options({}, variables).environment });

describe("gcs", () => {
  const GCS = { bucket: "states", prefix: "/team//app/", access_token: "test" };

  /** `meddle` may answer in the mock's place. */
  async function bucket(config = {}, meddle = (_request, _mock) => undefined) {
    const mock = new GcsMock();
    const cloud = await mockCloud(
      (request) => meddle(request, mock) ?? mock.answer(request),
      ["storage.googleapis.com"],
    );
    return { mock, subject: await subjectOf(cloud, "gcs", { ...GCS, ...config }) };
  }
  const writesState = ({ url }) => url.searchParams.get("name")?.endsWith(".tfstate");

  test.for([
    [{ encryption_key: KEY.toString("base64") }, { keyHash: KEY_HASH }],
    [{ kms_encryption_key: "projects/p" }, { kmsKeyName: "projects/p" }],
  ])("the state and the journal have the key, and the lock has none", async ([config, key]) => {
    const { mock, subject } = await bucket(config);
    const store = await subject.open();
    await store.reset(stateOf(["a.b"]));
    const { "team/app/default.tflock": lock, ...others } = Object.fromEntries(mock.objects);
    expect(lock).toMatchObject({ keyHash: undefined, kmsKeyName: null });
    store.record({ put: [object("a.c")] });
    await store.flush();
    const journal = [...mock.objects].filter(([name]) => name.startsWith("team/app/default.tfstate.journal/"));
    expect(journal).not.toEqual([]);
    for (const each of [others["team/app/default.tfstate"], ...journal.map(([, part]) => part)])
      expect(each).toMatchObject(key);
    await subject.close(store);
    expect(idsOf((await subject.read()).state)).toEqual(["a.b", "a.c"]);
  });

  test.for([
    ["", "default.tfstate"],
    ["./a/./b", "a/b/default.tfstate"],
    ["../a", "../a/default.tfstate"],
  ])("under the prefix %j the state is %s", async ([prefix, name]) => {
    const { mock, subject } = await bucket({ prefix });
    await subject.put(["a.b"]);
    expect([...mock.objects.keys()]).toEqual([name]);
  });

  test.for(["", "http://"])("STORAGE_EMULATOR_HOST as %sHOST names a server that gets no token", async (scheme) => {
    const mock = new GcsMock();
    const cloud = await mockCloud((request) => mock.answer({ ...request, headers: { authorization: "Bearer test" } }));
    const subject = await subjectOf(cloud, "gcs", GCS, { STORAGE_EMULATOR_HOST: scheme + new URL(cloud.plain).host });
    await subject.put(["a.b"]);
    expect([...mock.objects.keys()]).toEqual(["team/app/default.tfstate"]);
    expect(cloud.requests.filter(({ headers }) => headers.authorization)).toEqual([]);
  });

  test("workspaces are listed over several pages", async () => {
    const { mock, subject } = await bucket();
    const names = Array.from({ length: 12 }, (_, at) => `w${at + 10}`);
    for (const name of [...names, "below/other"]) mock.put(`team/app/${name}.tfstate`, "");
    await said(async (found) => expect(await subject.backend.workspaces(found)).toEqual(["default", ...names]));
  });

  test("a write whose answer was lost is recognised", async () => {
    let lost = 0;
    const { subject } = await bucket({}, (request, mock) =>
      writesState(request) && lost++ === 0 ? mock.answer(request) && { status: 503 } : undefined,
    );
    await subject.put(["a.b"]);
    expect(idsOf((await subject.read()).state)).toEqual(["a.b"]);
  });

  test("a state that arrives between the check and the write stays", async () => {
    const theirs = stringifyState(stateOf(["a.theirs"], { lineage: "other" }));
    const { mock, subject } = await bucket({}, (request, mock) => {
      if (writesState(request)) mock.put("team/app/default.tfstate", theirs);
      return undefined;
    });
    const store = await subject.open();
    store.record({ put: [object("a.mine")] });
    expect(await said((found) => store.close(found))).toMatch(/another lineage[^]*errored\.tfstate/);
    expect(mock.objects.get("team/app/default.tfstate").content).toBe(theirs);
  });

  test("credentials that reach only the state do without the journal, and say so", async () => {
    const { subject } = await bucket({}, ({ url }) => (url.href.includes(".journal") ? { status: 403 } : undefined));
    const store = await subject.open();
    const notices: string[] = [];
    store.onNotice = (text) => notices.push(text);
    await store.reset(stateOf([]));
    store.record({ put: [object("a.b")] });
    await subject.close(store);
    expect(notices).toEqual([expect.stringContaining("only on this machine: Cloud Storage answered 403")]);
  });

  test("a bucket that does not exist is no empty state", async () => {
    const { subject } = await bucket({ bucket: "other" });
    expect(await said((found) => subject.backend.read("default", found))).toContain("bucket does not exist");
  });
});

describe("azurerm", () => {
  const AZURERM = { storage_account_name: "states", container_name: "apps", key: "app", use_msi: true };

  function azure({ url, headers }) {
    if (url.pathname.startsWith("/metadata/")) return { body: { access_token: url.searchParams.get("resource") } };
    const keys = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Storage/storageAccounts/states/listKeys";
    if (url.pathname === keys && headers.authorization === "Bearer https://management.core.windows.net/") {
      return { body: { keys: [{ value: btoa("key") }] } };
    }
    if (url.pathname === "/apps") return { body: "<EnumerationResults><Blobs/><NextMarker/></EnumerationResults>" };
    return { status: 404, headers: { "x-ms-error-code": "BlobNotFound" } };
  }

  test.for([
    [{ use_azuread_auth: true }, { authorization: "Bearer https://storage.azure.com" }],
    [
      { subscription_id: "s", resource_group_name: "g" },
      { authorization: expect.stringMatching(/^SharedKey states:/) },
    ],
    [{ sas_token: "sig=1", customer_provided_key: KEY.toString("base64") }, { "x-ms-encryption-key-sha256": KEY_HASH }],
  ])("a read with %j", async ([config, headers]) => {
    const cloud = await mockCloud(azure, ["states.blob.core.windows.net", "management.azure.com"]);
    expect(await (await subjectOf(cloud, "azurerm", { ...AZURERM, ...config })).read()).toMatchObject({
      exists: false,
    });
    expect(cloud.requests.find(({ url }) => url.pathname === "/apps/app").headers).toMatchObject(headers);
  });

  test("encryption_scope goes with all that writes a blob or its metadata, and with nothing else", async () => {
    const written = ({ method }) => (method === "GET" ? undefined : { headers: { etag: "1" } });
    const cloud = await mockCloud((request) => written(request) ?? azure(request), ["states.blob.core.windows.net"]);
    const subject = await subjectOf(cloud, "azurerm", { ...AZURERM, sas_token: "sig=1", encryption_scope: "own" });
    const store = await subject.open();
    await store.reset(stateOf(["a.b"]));
    await subject.close(store);
    const kinds = cloud.requests.map(({ method, url, headers }) => {
      const target = url.searchParams.get("comp") ?? (url.pathname.includes(".journal") ? "journal" : "state");
      return `${method} ${target} ${headers["x-ms-encryption-scope"]}`;
    });
    const scoped = kinds.filter((kind) => /^PUT (?!lease)| own$/.test(kind));
    expect(new Set(scoped)).toEqual(new Set(["PUT state own", "PUT journal own", "PUT metadata own"]));
  });
});

test("consul takes its settings from Consul's variables", async () => {
  const cloud = await mockCloud(() => ({ status: 404, headers: { "x-consul-index": "1" } }));
  cloud.folder.write({ token: "stored\n" });
  const variables = {
    CONSUL_HTTP_ADDR: new URL(cloud.secure).host,
    CONSUL_HTTP_SSL: "true",
    CONSUL_CACERT: "ca.pem",
    SSL_CERT_FILE: "token",
    CONSUL_HTTP_TOKEN_FILE: "token",
    CONSUL_HTTP_AUTH: "user:a:b",
    CONSUL_NAMESPACE: "team",
  };
  await (await subjectOf(cloud, "consul", { path: "a b/c", datacenter: "east" }, variables)).read();
  const { url, headers } = cloud.requests.find((each) => each.url.pathname === "/v1/kv/a%20b/c");
  expect(Object.fromEntries(url.searchParams)).toEqual({ dc: "east", ns: "team", consistent: "" });
  expect(headers).toMatchObject({ "x-consul-token": "stored", authorization: `Basic ${btoa("user:a:b")}` });
});

test.for([
  ["consul", (url) => ({ path: "a", address: url })],
  ["kubernetes", (url) => ({ secret_suffix: "a", host: url })],
  ["azurerm", () => ({ storage_account_name: "states", container_name: "apps", key: "a", sas_token: "sig=SECRET" })],
])("to %s, another server's 404 is no empty state", async ([type, config]) => {
  const cloud = await mockCloud(() => undefined, ["states.blob.core.windows.net"]);
  const { backend } = await subjectOf(cloud, type, config(cloud.secure));
  const text = await said((found) => backend.read("default", found));
  expect(text).toMatch(/does not answer as|answered 404/);
  expect(text).not.toContain("SECRET");
});

test.for([
  ["consul", { path: "a" }, "CONSUL_HTTP_SSL"],
  ["azurerm", { ...BLOB, resource_group_name: "g" }, "ARM_USE_OIDC"],
] as const)(
  "to %s, a variable that is neither true nor false does not count as false",
  async ([type, config, name]) => {
    const { options } = await mockCloud(() => undefined);
    const loading = BACKEND_KINDS.get(type).load(options(config, { [name]: "yes" }));
    await expect(loading).rejects.toThrow(`${name} must be true or false`);
  },
);

test.for(["gcs", "azurerm"])("the built command loads the libraries that %s signs in with", async (type) => {
  const login = "https://login.microsoftonline.com/t";
  const answer = ({ url, headers }) => {
    if (url.pathname.endsWith("/token")) return { body: { access_token: "signed", expires_in: 3600 } };
    if (url.href.startsWith(login)) {
      return {
        body: {
          token_endpoint: `${login}/token`,
          authorization_endpoint: login,
          issuer: `${login}/v2.0`,
          jwks_uri: login,
        },
      };
    }
    if (headers.authorization !== "Bearer signed") return { status: 401 };
    return url.searchParams.has("prefix")
      ? { body: {} }
      : { status: 404, headers: { "x-ms-error-code": "BlobNotFound" } };
  };
  const hosts = [
    "oauth2.googleapis.com",
    "storage.googleapis.com",
    "login.microsoftonline.com",
    "a.blob.core.windows.net",
  ];
  const { folder, environment, cert, key } = await mockCloud(answer, hosts);
  const { asn1, pkcs12, pki } = forge;
  const bundle = pkcs12.toPkcs12Asn1(pki.privateKeyFromPem(key), pki.certificateFromPem(cert), "");
  const config = {
    gcs: { bucket: "a", credentials: JSON.stringify({ type: "service_account", client_email: "a", private_key: key }) },
    azurerm: {
      ...BLOB,
      use_azuread_auth: true,
      tenant_id: "t",
      client_id: "c",
      client_certificate: btoa(asn1.toDer(bundle).getBytes()),
    },
  }[type];
  folder.write({ "main.tf.json": JSON.stringify({ terraform: { backend: { [type]: config } } }) });
  folder.env = environment;
  expect(await must(folder, "cairn", "init", "-reconfigure")).toContain(`uses the ${type} backend`);
});

test.for([
  ["gcs", {}, /"bucket" is required/],
  ["gcs", { bucket: "gs://a" }, /without gs:/],
  ["gcs", { bucket: "a", encryption_key: "short" }, /256 bits/],
  ["gcs", { bucket: "a", encryption_key: KEY.toString("base64"), kms_encryption_key: "k" }, /not both/],
  ["azurerm", BLOB, /resource_group_name/],
  ["azurerm", { ...BLOB, storage_account_name: "a.test/" }, /letters and digits/],
  ["azurerm", { ...BLOB, endpoint: "x" }, /does not support endpoint/],
  ["azurerm", { ...BLOB, lookup_blob_endpoint: true }, /does not support lookup_blob_endpoint/],
  ["kubernetes", { secret_suffix: "My_App" }, /small letters/],
  ["consul", { path: "a/../b" }, /path must not/],
  ["consul", { path: "a", address: "unix:///consul" }, /does not support unix/],
  ["consul", { path: "a", scheme: "ftp" }, /http or https/],
  ["consul", { path: "a", cert_file: "ca.pem" }, /go together/],
])("%s refuses %j", async ([type, config, message]) => {
  const { options } = await mockCloud(() => undefined);
  await expect(BACKEND_KINDS.get(type).load(options(config))).rejects.toThrow(message);
});
