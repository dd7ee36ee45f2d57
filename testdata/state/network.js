// A stand-in for the internet on loopback: one server answers for some host names, behind a proxy that refuses all others.
import { generateKeyPairSync } from "node:crypto";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { connect } from "node:net";
import { buffer } from "node:stream/consumers";
import forge from "node-forge";
import { getOrAdd } from "../../internal/values/maps.ts";
import { listen } from "./processes.ts";

let keys;
const certificates = new Map();

/** For 127.0.0.1 and these names. It is its own authority, and all share one key. */
export function certificateFor(names = [], subject = [{ name: "commonName", value: "test" }]) {
  return getOrAdd(certificates, JSON.stringify([names, subject]), () => issue(names, subject));
}

function issue(names, subject) {
  const pem = { type: "pkcs1", format: "pem" };
  keys ??= generateKeyPairSync("rsa", { modulusLength: 2048, publicKeyEncoding: pem, privateKeyEncoding: pem });
  const certificate = forge.pki.createCertificate();
  certificate.publicKey = forge.pki.publicKeyFromPem(keys.publicKey);
  certificate.serialNumber = "01";
  certificate.validity.notAfter = new Date(Date.now() + 86_400_000);
  certificate.setSubject(subject);
  certificate.setIssuer(subject);
  const altNames = [{ type: 7, ip: "127.0.0.1" }, ...names.map((value) => ({ type: 2, value }))];
  certificate.setExtensions([
    { name: "basicConstraints", cA: true },
    { name: "subjectAltName", altNames },
  ]);
  certificate.sign(forge.pki.privateKeyFromPem(keys.privateKey), forge.md.sha256.create());
  return { cert: forge.pki.certificateToPem(certificate), key: keys.privateKey };
}

/**
 * `answer` gets `{ method, url, headers, body }`, and gives `{ status, headers, body }`. It is reached at `plain`, at
 * `secure`, and through `proxy` under each of `names`. `routes` leads further names to ports of their own.
 */
export async function startNetwork(answer, names = [], routes = {}) {
  const tls = certificateFor([...names, ...Object.keys(routes)]);
  const respond = async (request, response) => {
    const url = new URL(request.url, `${request.socket.encrypted ? "https" : "http"}://${request.headers.host}`);
    const asked = { method: request.method, url, headers: request.headers, body: await buffer(request) };
    const { status = 200, headers, body = "" } = (await answer(asked)) ?? { status: 404 };
    const isJson = typeof body === "object" && !Buffer.isBuffer(body);
    response.writeHead(status, { ...(isJson && { "content-type": "application/json" }), ...headers });
    response.end(isJson ? JSON.stringify(body) : body);
  };
  const handler = (request, response) => void respond(request, response).catch(() => response.destroy());
  const proxy = createServer((_, response) => response.writeHead(403).end());
  const servers = [createServer(handler), createSecureServer(tls, handler), proxy];
  const ports = await Promise.all(servers.map(listen));
  proxy.on("connect", ({ url }, client) => {
    const name = url.replace(/:443$/, "");
    const port = names.includes(name) ? ports[1] : routes[name];
    client.on("error", () => {});
    if (!port) return client.end("HTTP/1.1 403 Unknown host\r\n\r\n");
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client.pipe(connect(port, "127.0.0.1").on("error", () => client.destroy())).pipe(client);
  });
  const [plain, secure, via] = ports.map((port) => `127.0.0.1:${port}`);
  return {
    ...tls,
    plain: `http://${plain}`,
    secure: `https://${secure}`,
    /** For a run in a folder that holds `cert` as ca.pem. The metadata services are this server too. */
    environment: {
      ...Object.fromEntries(
        ["https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY"].map((name) => [name, `http://${via}`]),
      ),
      no_proxy: "",
      NO_PROXY: "",
      SSL_CERT_FILE: "ca.pem",
      GCE_METADATA_HOST: plain,
      AZURE_POD_IDENTITY_AUTHORITY_HOST: `http://${plain}`,
    },
    stop: () => servers.forEach((server) => server.close().closeAllConnections()),
  };
}
