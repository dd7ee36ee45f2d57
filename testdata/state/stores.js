// Consul, Kubernetes, Azurite and a mock of Cloud Storage on loopback. `.ci/install-servers` installs the first three.
// Each gives `config(name)` for a new state, the `files` and `environment` that a folder needs to reach it, and `stop`.
import { spawn } from "node:child_process";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { vi } from "vitest";
import { TokenClient } from "../../internal/credentials/sources.ts";
import { serverProgram } from "../harness.js";
import { GcsMock } from "./gcs-mock.js";
import { certificateFor, startNetwork } from "./network.js";
import { freePort } from "./processes.ts";

const freePorts = (count) => Promise.all(Array.from({ length: count }, freePort));

/** Holds the servers' files, and ends them. */
class Site {
  dir = mkdtempSync(join(tmpdir(), "cairn-store-"));
  #stops = [];

  constructor(network, files = {}) {
    this.files = { "ca.pem": network.cert, ...files };
    this.environment = network.environment;
    this.#stops.push(network.stop);
    for (const [name, content] of Object.entries({ ...this.files, "key.pem": network.key })) {
      writeFileSync(join(this.dir, name), content);
    }
    this.http = new TokenClient({ directory: this.dir, environment: this.environment }, { retries: 0 });
  }

  async start(program, args, env) {
    const child = spawn(serverProgram(program), args, {
      cwd: this.dir,
      env: { ...process.env, ...env },
      stdio: "ignore",
    });
    await once(child, "spawn");
    const ended = once(child, "exit");
    this.#stops.unshift(() => (child.kill("SIGKILL"), ended));
  }

  answers = (url, call) => vi.waitFor(() => this.http.text(url, call), { timeout: 120_000, interval: 200 });

  stop = async () => {
    for (const stop of this.#stops) await stop();
    rmSync(this.dir, { recursive: true });
  };
}

async function consul() {
  const [http, server, lan] = await freePorts(3);
  const site = new Site(await startNetwork(() => undefined));
  const ports = `ports { http = ${http} server = ${server} serf_lan = ${lan} serf_wan = -1 dns = -1 grpc = -1 }`;
  await site.start("consul", [
    "agent",
    "-dev",
    "-bind=127.0.0.1",
    "-hcl",
    ports,
    "-hcl",
    "disable_update_check = true",
  ]);
  const url = `http://127.0.0.1:${http}`;
  await site.answers(`${url}/v1/session/create`, { method: "PUT" });
  return Object.assign(site, {
    url,
    config: (name, via = url) => ({ address: new URL(via).host, path: `${name}/app` }),
  });
}

async function kubernetes() {
  const [store, peer, port] = await freePorts(3);
  const [etcd, peers, url] = [`http://127.0.0.1:${store}`, `http://127.0.0.1:${peer}`, `https://127.0.0.1:${port}`];
  const kubeconfig = `
current-context: test
clusters: [{ name: test, cluster: { server: "${url}", certificate-authority: ca.pem } }]
users: [{ name: test, user: { token: test } }]
contexts: [{ name: test, context: { cluster: test, user: test } }]`;
  const client = certificateFor(
    [],
    [
      { name: "commonName", value: "admin" },
      { name: "organizationName", value: "system:masters" },
    ],
  );
  const site = new Site(await startNetwork(() => undefined), { kubeconfig, "client.pem": client.cert });
  writeFileSync(join(site.dir, "tokens"), "test,admin,1,system:masters\n");
  await site.start("etcd", [
    `--listen-client-urls=${etcd}`,
    `--advertise-client-urls=${etcd}`,
    "--unsafe-no-fsync",
    `--listen-peer-urls=${peers}`,
    `--initial-advertise-peer-urls=${peers}`,
    `--initial-cluster=default=${peers}`,
  ]);
  await site.start("kube-apiserver", [
    `--etcd-servers=${etcd}`,
    "--token-auth-file=tokens",
    "--client-ca-file=client.pem",
    "--authorization-mode=RBAC",

    "--bind-address=127.0.0.1",
    "--advertise-address=127.0.0.1",
    "--endpoint-reconciler-type=none",
    `--secure-port=${port}`,
    "--tls-cert-file=ca.pem",
    "--tls-private-key-file=key.pem",
    "--service-cluster-ip-range=10.0.0.0/24",

    `--service-account-issuer=${url}`,
    "--service-account-key-file=key.pem",
    "--service-account-signing-key-file=key.pem",
  ]);
  await site.answers(`${url}/api/v1/namespaces/default`, { headers: { authorization: "Bearer test" } });
  const config = (name, via) => ({ secret_suffix: name, config_path: "kubeconfig", ...(via && { host: via }) });
  return Object.assign(site, { url, client, config });
}

async function gcs() {
  const mock = new GcsMock();
  const network = await startNetwork((request) => mock.answer(request));
  const url = network.secure;
  const config = (prefix, via = url) => ({
    bucket: "states",
    prefix,
    access_token: "test",
    storage_custom_endpoint: new URL("/storage/v1/", via).href,
  });
  return Object.assign(new Site(network), { url, mock, config });
}

async function azurerm() {
  const [port, secret, host] = [await freePort(), "a key", "states.blob.storage.test"];
  const cloud = {
    name: "Mock",
    resourceManager: "https://manage.test/",
    authentication: { loginEndpoint: "https://login.test/", audiences: ["https://manage.test/"], tenant: "common" },
    suffixes: { storage: "storage.test" },
  };
  const network = await startNetwork(() => ({ body: cloud }), [], { [host]: port });
  const site = new Site(network);
  const flags = [
    "--inMemoryPersistence",
    "--disableTelemetry",
    "--skipApiVersionCheck",
    "--cert",
    "ca.pem",
    "--key",
    "key.pem",
  ];
  await site.start("azurite-blob", ["--blobHost", "127.0.0.1", "--blobPort", `${port}`, ...flags], {
    AZURITE_ACCOUNTS: `states:${btoa(secret)}`,
  });
  const terms = { sp: "rwdlc", ss: "b", srt: "co", se: "2999-01-01T00:00:00Z", sv: "2019-12-12" };
  const signed = ["states", terms.sp, terms.ss, terms.srt, "", terms.se, "", "", terms.sv, ""].join("\n");
  const sas = new URLSearchParams({
    ...terms,
    sig: createHmac("sha256", secret).update(signed).digest("base64"),
  }).toString();
  await site.answers(`https://${host}/apps?restype=container&${sas}`, { method: "PUT" });
  const config = (name) => ({
    storage_account_name: "states",
    container_name: "apps",
    key: `${name}/a & é.tfstate`,
    access_key: btoa(secret),
    metadata_host: new URL(network.secure).host,
    use_cli: false,
  });
  return Object.assign(site, { url: network.environment.https_proxy, container: `https://${host}/apps`, sas, config });
}

export const STORES = { consul, kubernetes, gcs, azurerm };
