import { once } from "node:events";
import { createServer as createSecureServer } from "node:https";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { Folder } from "../../../testdata/harness.js";
import { listen } from "../../../testdata/state/servers.js";
import { selfSigned } from "../../providers/plugin/process/certificate.ts";
import { proxyAgentFor, trustedAuthorities } from "./connection.ts";
import { proxyFor } from "./proxy.ts";
import { bytesOf, HttpClient } from "./request.ts";

const environment = { https_proxy: "" };

/** A server on loopback that reads and never answers. It is also the proxy for every other host. */
async function silentServer() {
  const server = createServer((socket) => socket.resume());
  const address = `http://127.0.0.1:${await listen(server)}`;
  environment.https_proxy = address;
  onTestFinished(() => void server.close());
  const connected = once(server, "connection");
  return { address, connected, hungUp: connected.then(([socket]) => once(socket, "close")) };
}

const get = (address: string, timeout: number, signal?: AbortSignal) =>
  new HttpClient(
    { directory: "/", environment },
    { retries: 0, firstPause: 0, longestPause: 0, timeout, signal },
  ).exchange({ url: new URL(address), headers: () => ({}) }, async ({ status }) => status);

test.for(["server", "proxy"])("a silent %s is hung up on", async (role) => {
  const { address, hungUp } = await silentServer();
  await expect(get(role === "proxy" ? "https://registry.test" : address, 200)).rejects.toThrow("no answer for 0.2 s");
  await hungUp;
});

test("an interruption does not wait for a proxy to answer", async () => {
  const { connected, hungUp } = await silentServer();
  const controller = new AbortController();
  void connected.then(() => controller.abort());
  await expect(get("https://registry.test", 3_600_000, controller.signal)).rejects.toMatchObject({
    name: "AbortError",
  });
  await hungUp;
});

test("a run trusts only its own authorities, though another has a connection open", async () => {
  const { cert, key } = selfSigned();
  const server = createSecureServer({ cert, key }, (_, response) => response.end());
  onTestFinished(() => server.close().closeAllConnections());
  const address = `https://localhost:${await listen(server)}`;
  const { dir: directory } = new Folder({ "ca.pem": cert });
  const ask = (variables: NodeJS.ProcessEnv) =>
    new HttpClient(
      { directory, environment: variables },
      { retries: 0, firstPause: 0, longestPause: 0, timeout: 30_000 },
    ).exchange(
      { url: new URL(address), headers: () => ({}) },
      async (response) => (await bytesOf(response, 0), response.status),
    );
  expect(await ask({ SSL_CERT_FILE: "ca.pem" })).toBe(200);
  await expect(ask({})).rejects.toThrow(/self-signed certificate/);
});

test("a client certificate is shown to a server that asks for one", async () => {
  const [own, client] = [selfSigned(), selfSigned()];
  const server = createSecureServer({ ...own, ca: client.cert, requestCert: true }, (_, response) => response.end());
  onTestFinished(() => server.close().closeAllConnections());
  const request = { url: new URL(`https://localhost:${await listen(server)}`), headers: () => ({}) };
  const ask = (tls: object) =>
    new HttpClient(
      { directory: "/", environment: {} },
      { retries: 0, firstPause: 0, longestPause: 0, timeout: 30_000, tls },
    ).exchange(request, async ({ status }) => status);
  expect(await ask({ ...client, ca: own.cert })).toBe(200);
  await expect(ask({ ca: own.cert })).rejects.toThrow("cannot be reached");
});

test.for([
  ["https://a.test", { HTTPS_PROXY: "proxy.test" }, true],
  ["http://a.test", { HTTPS_PROXY: "proxy.test" }, false],
  ["http://a.test", { all_proxy: "proxy.test" }, false],
  ["https://localhost", { HTTPS_PROXY: "proxy.test" }, false],
  ["https://a.test", { HTTPS_PROXY: "proxy.test", NO_PROXY: "*" }, false],
  ["https://a.test", { HTTPS_PROXY: "proxy.test", no_proxy: "b.test, A.test" }, false],
  ["https://x.a.test", { HTTPS_PROXY: "proxy.test", NO_PROXY: ".a.test" }, false],
  ["https://a.test", { HTTPS_PROXY: "proxy.test", NO_PROXY: ".a.test" }, true],
  ["https://x.a.test", { HTTPS_PROXY: "proxy.test", NO_PROXY: "a.test" }, false],
  ["https://x.a.test", { HTTPS_PROXY: "proxy.test", NO_PROXY: "*.a.test" }, false],
  ["https://a.test", { HTTPS_PROXY: "proxy.test", NO_PROXY: "b.test", no_proxy: "a.test" }, true],
  ["https://10.1.2.3", { HTTPS_PROXY: "proxy.test", NO_PROXY: "10.0.0.0/8" }, false],
  ["https://11.1.2.3", { HTTPS_PROXY: "proxy.test", NO_PROXY: "10.0.0.0/8,10.0.0.0/99" }, true],
  ["https://[fd00::1]", { HTTPS_PROXY: "proxy.test", NO_PROXY: "fd00::/8" }, false],
  ["https://[fd00::1]", { HTTPS_PROXY: "proxy.test", NO_PROXY: "[fd00:0::1]:443" }, false],
  ["https://[fd00::1]", { HTTPS_PROXY: "proxy.test", NO_PROXY: "fd00::1" }, false],
  ["https://127.3.0.1", { HTTPS_PROXY: "proxy.test" }, false],
  ["https://ba.test", { HTTPS_PROXY: "proxy.test", NO_PROXY: "a.test" }, true],
  ["https://a.test", { HTTPS_PROXY: "proxy.test", NO_PROXY: "a.test:443" }, false],
  ["https://a.test", { HTTPS_PROXY: "proxy.test", NO_PROXY: "a.test:8443" }, true],
] as const)("%s with %j has a proxy: %s", async ([address, variables, proxied]) => {
  expect((await proxyAgentFor(new URL(address), variables, { timeout: 1 })) !== undefined).toBe(proxied);
});

test.for([
  [{ HTTPS_PROXY: "a.test:3128", https_proxy: "http://b.test" }, "http://a.test:3128"],
  [{ https_proxy: "https://b.test" }, "https://b.test"],
] as const)("%j chooses %s", ([variables, proxy]) => {
  expect(proxyFor(new URL("https://c.test"), variables)).toBe(proxy);
});

test("a SOCKS proxy is refused by name, without its password", () => {
  expect(() => proxyFor(new URL("https://c.test"), { HTTPS_PROXY: "socks5://me:secret@a.test" })).toThrow(
    /^HTTPS_PROXY names a socks5 proxy, and cairn supports only HTTP and HTTPS proxies$/,
  );
});

test("the authorities of every folder in SSL_CERT_DIR are trusted, each once", () => {
  const [{ cert: first }, { cert: second }] = [selfSigned(), selfSigned()];
  const { dir } = new Folder({ "a/one.pem": first, "a/sub/x": "", "b/bundle": `# ours\n${first}${second}` });
  const trusted = trustedAuthorities({ directory: dir, environment: { SSL_CERT_DIR: "a:missing:b" } });
  expect(trusted.slice(-2)).toEqual([first.trim(), second.trim()]);
  expect(new Set(trusted).size).toBe(trusted.length);
});
