import { X509Certificate } from "node:crypto";
import { chmodSync } from "node:fs";
import forge from "node-forge";
import { expect, test } from "vitest";
import { claimsOf, mockCloud } from "../../testdata/state/loopback.js";
import { certificateFor } from "../../testdata/state/network.js";
import { azureCloud } from "./azure-cloud.ts";
import { azureSubscription, azureTokens } from "./azure.ts";

const HOSTS = ["login.microsoftonline.com", "login.chinacloudapi.cn", "ci.test", "stack.test", "login.test"];
const RESOURCE = "https://storage.azure.com";
const APPLICATION = { tenant_id: "t", client_id: "c" };

/** Each token says what it was given for. */
function azure({ url: { host, origin, pathname, searchParams: query }, method, headers, form }) {
  const token = (access_token) => ({ body: { access_token, expires_in: 3600, token_type: "Bearer" } });
  if (host === "stack.test") {
    const authentication = { loginEndpoint: "https://login.test/", audiences: ["https://stack.test/"] };
    return { body: [{ authentication, suffixes: { storage: "storage.test" } }] };
  }
  if (pathname.endsWith("/openid-configuration")) {
    const at = `${origin}/t/oauth2/v2.0`;
    return {
      body: {
        token_endpoint: `${at}/token`,
        authorization_endpoint: `${at}/authorize`,
        issuer: `${origin}/t/v2.0`,
        jwks_uri: at,
      },
    };
  }
  if (form.client_secret === "WRONG")
    return { status: 401, body: { error: "invalid_client", error_description: "AADSTS7000215" } };
  if (pathname === "/t/oauth2/v2.0/token" && form.client_id === "c" && form.scope === `${RESOURCE}/.default`) {
    const proof = form.client_secret ?? form.client_assertion;
    return token(`${proof.includes(".") ? claimsOf(proof, 0)["x5t#S256"] : proof} at ${host}`);
  }
  if (host === "ci.test" && headers.authorization === "Bearer job") {
    return {
      body:
        method === "POST"
          ? { oidcToken: `pipelines-${query.get("serviceConnectionId")}` }
          : { value: `actions-${query.get("audience")}` },
    };
  }
  if ((query.get("resource") ?? form.resource) !== RESOURCE) return undefined;
  const proof = headers["x-identity-header"] ?? headers.secret ?? headers.metadata;
  return token(
    [method, pathname, query.get("api-version"), proof, query.get("client_id") ?? query.get("clientid")]
      .filter(Boolean)
      .join(" "),
  );
}

const { cert, key } = certificateFor();
const bundle = forge.pkcs12.toPkcs12Asn1(forge.pki.privateKeyFromPem(key), forge.pki.certificateFromPem(cert), "pass", {
  algorithm: "3des",
});
const PFX = Buffer.from(forge.asn1.toDer(bundle).getBytes(), "binary");
const THUMBPRINT = Buffer.from(new X509Certificate(cert).fingerprint256.replaceAll(":", ""), "hex").toString(
  "base64url",
);

async function setUp(config, variables = {}) {
  const cloud = await mockCloud(azure, HOSTS);
  const az = `#!/bin/sh\ntest -z "$BROKEN" || { echo "$BROKEN" >&2; exit 1; }\nprintf '{"id":"selected","accessToken":"az %s","expires_on":32472144000}' "$*"`;
  cloud.folder.write({ az, "app.pfx": PFX, secret: "stored\r\n", jwt: "projected\n" });
  chmodSync(cloud.folder.path("az"), 0o755);
  const local = Object.entries(variables).map(([name, value]) => [
    name,
    String(value).replace(/^\//, `${cloud.plain}/`),
  ]);
  const args = cloud.options(config, Object.fromEntries(local));
  return { ...cloud, args, token: async () => azureTokens(args, await azureCloud(args))(RESOURCE) };
}

const at = (proof) => `${proof} at login.microsoftonline.com`;
const OIDC = { ...APPLICATION, use_oidc: true };
const CLI = `az account get-access-token --resource ${RESOURCE}`;
const IMDS = "GET /metadata/identity/oauth2/token 2018-02-01 true";

test.for([
  ["a secret", {}, { ARM_TENANT_ID: "t", ARM_CLIENT_ID: "c", ARM_CLIENT_SECRET: "s", ARM_USE_MSI: "true" }, at("s")],
  ["a secret's file", { ...APPLICATION, client_secret_file_path: "secret" }, {}, at("stored")],
  [
    "a certificate, before a secret",
    { ...APPLICATION, client_certificate_path: "app.pfx", client_certificate_password: "pass", client_secret: "s" },
    {},
    at(THUMBPRINT),
  ],
  ["an OIDC token", { ...OIDC, oidc_token: "given" }, {}, at("given")],
  ["an OIDC token's file", { ...OIDC, oidc_token_file_path: "jwt" }, {}, at("projected")],
  [
    "GitHub Actions' token",
    OIDC,
    { ACTIONS_ID_TOKEN_REQUEST_URL: "https://ci.test/?a=1", ACTIONS_ID_TOKEN_REQUEST_TOKEN: "job" },
    at("actions-api://AzureADTokenExchange"),
  ],
  [
    "Azure Pipelines' token",
    { ...OIDC, ado_pipeline_service_connection_id: "x" },
    {
      SYSTEM_OIDCREQUESTURI: "https://ci.test/",
      SYSTEM_ACCESSTOKEN: "job",
      AZURESUBSCRIPTION_SERVICE_CONNECTION_ID: "y",
    },
    at("pipelines-x"),
  ],
  [
    "a pod's token",
    { use_aks_workload_identity: true },
    { AZURE_TENANT_ID: "t", AZURE_CLIENT_ID: "c", AZURE_FEDERATED_TOKEN_FILE: "jwt" },
    at("projected"),
  ],
  ["another cloud", { ...APPLICATION, client_secret: "s", environment: "china" }, {}, "s at login.chinacloudapi.cn"],
  ["a private cloud", { ...APPLICATION, client_secret: "s", metadata_host: "stack.test" }, {}, "s at login.test"],
  ["a machine's identity", { use_msi: true }, {}, IMDS],
  ["an assigned identity", { use_msi: true, client_id: "c" }, {}, `${IMDS} c`],
  [
    "App Service's identity",
    { use_msi: true },
    { IDENTITY_ENDPOINT: "/app", IDENTITY_HEADER: "h", MSI_ENDPOINT: "/old" },
    "GET /app 2019-08-01 h",
  ],
  ["Cloud Shell's identity", { use_msi: true }, { MSI_ENDPOINT: "/shell" }, "POST /shell true"],
  [
    "Machine Learning's identity",
    { use_msi: true, client_id: "c" },
    { MSI_ENDPOINT: "/ml", MSI_SECRET: "h" },
    "GET /ml 2017-09-01 h c",
  ],
  ["the CLI", {}, {}, `${CLI} --output json`],
  ["the CLI where OIDC has no token", OIDC, {}, `${CLI} --tenant t --output json`],
  [
    "the CLI's subscription",
    { ...APPLICATION, subscription_id: "a $b" },
    {},
    `${CLI} --subscription a $b --output json`,
  ],
])("it takes %s", async ([, config, variables, expected]) => {
  expect(await (await setUp(config, variables)).token()).toBe(expected);
});

test.for([
  [{ ...APPLICATION, client_secret: "WRONG" }, {}, /AADSTS7000215/],
  [
    { ...APPLICATION, client_certificate: PFX.toString("base64"), client_certificate_password: "WRONG" },
    {},
    /password is wrong/,
  ],
  [{ ...APPLICATION, client_secret: "WRONG", client_secret_file_path: "secret" }, {}, /differ/],
  [{ client_secret: "WRONG", use_cli: false }, {}, /need both tenant_id and client_id/],
  [{}, { BROKEN: "Please run az login" }, /Please run az login/],
  [{}, { PATH: "none" }, /Cannot run az/],
  [{ environment: "german" }, {}, /public, usgovernment or china/],
  [{ use_msi: true }, { IDENTITY_SERVER_THUMBPRINT: "a" }, /Service Fabric/],
])("a failure names its cause, and no secret: %#", async ([config, variables, message]) => {
  const error = await (await setUp(config, variables)).token().catch((thrown) => thrown);
  expect(error.message).toMatch(message);
  expect(error.message).not.toContain("WRONG");
});

test("a token is fetched once", async () => {
  const { args, requests } = await setUp({ use_msi: true });
  const token = azureTokens(args, await azureCloud(args));
  await Promise.all([token(RESOURCE), token(RESOURCE)]);
  await token(RESOURCE);
  expect(requests).toHaveLength(1);
});

test("without subscription_id, the CLI's counts", async () => {
  expect(await azureSubscription((await setUp({})).args)).toBe("selected");
});
