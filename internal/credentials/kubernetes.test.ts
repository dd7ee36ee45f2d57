import { chmodSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { Folder } from "../../testdata/harness.js";
import { Options } from "../state/backends/options.ts";
import { kubernetesCluster } from "./kubernetes.ts";

// What a pod has, at a path that no test may write.
vi.mock(import("node:fs"), async (original) => {
  const fs = await original();
  const readFileSync = (path, ...rest) => {
    const [, name] = /^\/var\/run\/secrets\/kubernetes\.io\/serviceaccount\/(.*)/.exec(path) ?? [];
    return name ? Buffer.from(`pod-${name}`) : fs.readFileSync(path, ...rest);
  };
  return { ...fs, readFileSync };
});

const V1 = "client.authentication.k8s.io/v1";

const FILES = {
  "kube/first": `\uFEFFcurrent-context: a\r
contexts: [{ name: a, context: { cluster: a, user: a } }, { name: b, context: { cluster: b, user: b } }]\r
clusters: [{ name: a, cluster: { server: "https://a.test/prefix/", certificate-authority: ca, tls-server-name: inner } }]\r
users:\r
  - { name: a, user: { token: of-a, as: deploy } }\r
  - { name: file, user: { tokenFile: token } }\r
  - { name: old, user: { auth-provider: { name: gcp } } }\r
  - name: plugin\r
    user: { exec: { apiVersion: ${V1}, command: ./plugin, args: [x], env: [{ name: OWN, value: y }], provideClusterInfo: true } }\r
`,
  "kube/ca": "authority",
  "kube/token": "of-file\n",
  "kube/plugin": `#!/bin/sh
echo "$KUBERNETES_EXEC_INFO" > told
printf '{"apiVersion":"%s","status":{"token":"%s","expirationTimestamp":"2999-01-01T00:00:00Z"}}' "\${VERSION:-${V1}}" "$1$OWN$RUN"`,
  second: `current-context: b
clusters: [{ name: a, cluster: { server: "https://shadowed.test" } }, { name: b, cluster: { server: "https://b.test", proxy-url: "http://proxy.test" } }]
users: [{ name: b, user: { client-certificate-data: ${btoa("cert")}, client-key-data: ${btoa("key")} } }]`,
  broken: "users:\n  - token: SECRET: [",
  ".kube/config": "current-context: never",
};

async function access(config, variables = {}) {
  const folder = new Folder(FILES);
  chmodSync(folder.path("kube/plugin"), 0o755);
  const options = new Options(config, { directory: folder.dir, environment: { HOME: folder.dir, ...variables } });
  const { server, run, signIn } = await kubernetesCluster(options, options.texts("config_paths"), undefined);
  const { value, expires } = await signIn();
  return { server, proxy: run.environment.https_proxy, ...value, expires, folder };
}

const FIRST = { config_path: "~/kube/first" };
const bearer = (token) => ({ headers: { authorization: `Bearer ${token}` } });

test.for([
  [
    "the first file wins",
    { config_paths: ["kube/first", "second"] },
    {},
    {
      server: "https://a.test/prefix",
      tls: { ca: "authority", servername: "inner", rejectUnauthorized: true },
      headers: { authorization: "Bearer of-a", "impersonate-user": "deploy" },
    },
  ],
  [
    "a context spans files",
    {},
    { KUBE_CONFIG_PATHS: "kube/first:second", KUBE_CTX: "b" },
    { server: "https://b.test", proxy: "http://proxy.test", tls: { cert: "cert", key: "key" } },
  ],
  ["a token's file is beside the kubeconfig", { ...FIRST, config_context_auth_info: "file" }, {}, bearer("of-file")],
  [
    "arguments come before the file",
    { ...FIRST, host: "c.test:6443", insecure: true },
    { KUBE_TOKEN: "given" },
    { server: "https://c.test:6443", tls: { rejectUnauthorized: false }, ...bearer("given") },
  ],
  [
    "arguments do alone",
    { host: "https://c.test", username: "u", password: "p" },
    {},
    { headers: { authorization: `Basic ${btoa("u:p")}` } },
  ],
  [
    "a pod's own account comes before a kubeconfig",
    { ...FIRST, in_cluster_config: true },
    { KUBERNETES_SERVICE_HOST: "fd00::1", KUBERNETES_SERVICE_PORT: "443" },
    { server: "https://[fd00::1]:443", tls: { ca: "pod-ca.crt" }, ...bearer("pod-token") },
  ],
])("%s", async ([, config, variables, expected]) => {
  expect(await access(config, variables)).toMatchObject(expected);
});

test("a plugin runs with the run's variables, and is told of the cluster", async () => {
  const found = await access({ ...FIRST, config_context_auth_info: "plugin" }, { RUN: "z" });
  expect(found).toMatchObject({ ...bearer("xyz"), expires: Date.UTC(2999, 0) });
  const spec = {
    interactive: false,
    cluster: { server: "https://a.test/prefix", "certificate-authority-data": btoa("authority") },
  };
  expect(JSON.parse(found.folder.read("told"))).toMatchObject({ apiVersion: V1, kind: "ExecCredential", spec });
});

test.for([
  [{}, { KUBECONFIG: "kube/first" }, /No cluster is named/],
  [{ ...FIRST, in_cluster_config: true }, {}, /this is no pod/],
  [{ ...FIRST, config_context: "c" }, {}, /has no context "c"/],
  [{ ...FIRST, config_context_auth_info: "old" }, {}, /does not support auth-provider/],
  [{ ...FIRST, config_context_auth_info: "plugin" }, { VERSION: "v0" }, /printed no ExecCredential/],
  [{ config_path: "broken" }, {}, /^broken is not valid YAML, on line 2$/],
])("%j is refused", async ([config, variables, message]) => {
  await expect(access(config, variables)).rejects.toThrow(message);
});
