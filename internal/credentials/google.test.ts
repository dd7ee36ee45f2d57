import { expect, test, vi } from "vitest";
import { claimsOf, mockCloud } from "../../testdata/state/loopback.js";
import { certificateFor } from "../../testdata/state/network.js";
import { HttpFailure } from "../platform/http/request.ts";
import { googleAuthorization } from "./google.ts";

const HOSTS = ["oauth2.googleapis.com", "sts.googleapis.com", "iamcredentials.googleapis.com", "private.test"];

/** Each token says what it was given for. */
function google({ url, headers, form, body }) {
  const token = (access_token) => ({ body: { access_token, expires_in: 3600, token_type: "Bearer" } });
  if (form.refresh_token === "busy") return { status: 503 };
  if (form.refresh_token === "old") return { status: 400, body: { error: "invalid_grant" } };
  if (form.refresh_token) return token(`user-${form.refresh_token}`);
  if (form.assertion) return token(`${claimsOf(form.assertion).iss}-at-${url.host}`);
  if (form.subject_token)
    return token(`federated-${/Credential%3D(\w+)/.exec(form.subject_token)?.[1] ?? form.subject_token}`);
  if (url.pathname === "/subject" && headers["x-job"] === "1") return { body: { value: "job" } };
  if (url.pathname.endsWith("/default/token") && headers["metadata-flavor"] === "Google") return token("machine");
  const target = /([^/]+):generateAccessToken$/.exec(url.pathname)?.[1];
  if (!target) return undefined;
  const accessToken = [target, ...(JSON.parse(body).delegates ?? []), headers.authorization.slice(7)].join("<");
  return { body: { accessToken, expireTime: "2999-01-01T00:00:00Z" } };
}

const user = (refresh_token) => ({ type: "authorized_user", client_id: "c", client_secret: "SECRET", refresh_token });
const robot = { type: "service_account", client_email: "robot", private_key: certificateFor().key };
const federated = (credential_source) => ({
  type: "external_account",
  audience: "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/p/providers/q",
  subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
  token_url: "https://sts.googleapis.com/v1/token",
  credential_source,
});
const impersonation = {
  service_account_impersonation_url:
    "https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/boss:generateAccessToken",
};
const PROGRAM = { executable: { command: `sh -c 'printf "{\\"success\\":true,\\"id_token\\":\\"$WHO\\"}"'` } };
const LOGIN = ".config/gcloud/application_default_credentials.json";

async function authorization(settings, files = {}, variables = {}) {
  const cloud = await mockCloud(google, HOSTS);
  cloud.folder.write({ jwt: "from-file" });
  for (const [name, json] of Object.entries(files)) cloud.folder.write({ [name]: `\uFEFF${JSON.stringify(json)}\r\n` });
  return { ...cloud, headers: googleAuthorization(settings, cloud.options({}, variables)) };
}

test.for<[string, object, object, object, string]>([
  ["a token, before all else", { accessToken: "given", credentials: "a" }, {}, {}, "given"],
  ["a file's content", { credentials: JSON.stringify(user("a")) }, { [LOGIN]: user("b") }, {}, "user-a"],
  ["a named file", {}, { a: user("a"), [LOGIN]: user("b") }, { GOOGLE_APPLICATION_CREDENTIALS: "a" }, "user-a"],
  ["gcloud's login", {}, { [LOGIN]: user("b") }, {}, "user-b"],
  ["the machine's account", {}, {}, {}, "machine"],
  ["an impersonation by the machine", { impersonate: "boss" }, {}, {}, "boss<machine"],
  [
    "an impersonation by a token",
    { accessToken: "given", impersonate: "boss", delegates: ["aide"] },
    {},
    {},
    "boss<projects/-/serviceAccounts/aide<given",
  ],
])("it takes %s", async ([, settings, files, variables, token]) => {
  expect(await (await authorization(settings, files, variables)).headers()).toMatchObject({
    authorization: `Bearer ${token}`,
  });
});

test.for<[string, object, string]>([
  ["a service account", robot, "robot-at-oauth2.googleapis.com"],
  [
    "a service account with its own token_uri",
    { ...robot, token_uri: "https://private.test/token" },
    "robot-at-private.test",
  ],
  [
    "an impersonation",
    { type: "impersonated_service_account", source_credentials: user("a"), ...impersonation },
    "boss<user-a",
  ],
  ["a workforce's login", { ...user("a"), type: "external_account_authorized_user" }, "user-a"],
  ["federation by a file", federated({ file: "jwt" }), "federated-from-file"],
  ["federation with an impersonation", { ...federated({ file: "jwt" }), ...impersonation }, "boss<federated-from-file"],
  [
    "federation by a URL",
    federated({
      url: "https://private.test/subject",
      headers: { "x-job": "1" },
      format: { type: "json", subject_token_field_name: "value" },
    }),
    "federated-job",
  ],
  ["federation by a program", federated(PROGRAM), "federated-run"],
  ["federation by AWS's keys", federated({ environment_id: "aws1" }), "federated-RUN"],
])("a file may hold %s, and the process's variables do not count", async ([, file, token], { onTestFinished }) => {
  for (const name of ["WHO", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "GOOGLE_CLOUD_QUOTA_PROJECT"])
    vi.stubEnv(name, "stray");
  onTestFinished(() => void vi.unstubAllEnvs());
  const aws = { AWS_REGION: "eu-west-1", AWS_ACCESS_KEY_ID: "RUN", AWS_SECRET_ACCESS_KEY: "s" };
  const variables = { ...aws, WHO: "run", GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES: "1" };
  const { headers } = await authorization({ credentials: "~/file" }, { file }, variables);
  expect(await headers()).toEqual({ authorization: `Bearer ${token}` });
});

test("a token is fetched once, and the quota project goes with it", async () => {
  const { headers, requests } = await authorization({}, { [LOGIN]: { ...user("a"), quota_project_id: "p" } });
  for (const each of [...(await Promise.all([headers(), headers()])), await headers()]) {
    expect(each).toEqual({ authorization: "Bearer user-a", "x-goog-user-project": "p" });
  }
  expect(requests).toHaveLength(1);
});

test.for([
  ["missing", /Cannot read the file that credentials names: no such file/],
  ['{"private_key": SECRET}', /not a JSON object/],
  ['{"type": "api_key"}', /type "api_key"/],
  [JSON.stringify(user("old")), /invalid_grant/],
  [JSON.stringify(federated(PROGRAM)), /GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES/],
  [JSON.stringify(federated({ certificate: {} })), /does not support .* certificate/],
])("credentials that fail are not passed over for the machine's: %#", async ([credentials, message]) => {
  const error = await (await authorization({ credentials })).headers().catch((thrown) => thrown);
  expect(error.message).toMatch(message);
  expect(error.message).not.toContain("SECRET");
});

test("a server that is away is told from a refusal", async () => {
  const error = await (await authorization({}, { [LOGIN]: user("busy") })).headers().catch((thrown) => thrown);
  expect([error instanceof HttpFailure, error.retryAfter]).toEqual([true, 0]);
});

test("a machine without credentials says how to get some", async () => {
  const { options } = await mockCloud(() => undefined);
  await expect(googleAuthorization({}, options())()).rejects.toThrow(/No Google credentials.*gcloud auth/);
});
