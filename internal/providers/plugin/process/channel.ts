// The little of gRPC that plugins need, straight on HTTP/2.
import type { X509Certificate } from "node:crypto";
import {
  connect,
  constants,
  type ClientHttp2Session,
  type ClientHttp2Stream,
  type IncomingHttpHeaders,
} from "node:http2";
import { connect as connectPlain } from "node:net";
import { connect as connectTls, createSecureContext, type SecureContext, type TLSSocket } from "node:tls";
import { causeOf } from "../../../diagnostics/diagnostic.ts";
import { getOrAdd } from "../../../values/maps.ts";
import { Disconnected, Fault } from "../fault.ts";
import { eachMessage, framed, PREFIX } from "../protocol/framing.ts";
import type { Credentials } from "./certificate.ts";
import type { Endpoint } from "./handshake.ts";

const MEGABYTE = 1 << 20;
const LARGEST_MESSAGE = 256 * MEGABYTE;
const WINDOW = 16 * MEGABYTE;

const UNIMPLEMENTED = "12";

/** Our credentials, and the certificate of the plugin's handshake. */
interface Trust {
  readonly secureContext: SecureContext;
  readonly announced: X509Certificate;
}

const contexts = new WeakMap<Credentials, SecureContext>();

/** It trusts no authority. Told to trust any, Node would first read all its root certificates, which takes 40 ms. */
export function secureContextOf(credentials: Credentials): SecureContext {
  return getOrAdd(contexts, credentials, () => createSecureContext({ ...credentials, ca: [] }));
}

export class Channel {
  readonly #session: ClientHttp2Session;
  /** Rejects when the connection cannot be made. */
  readonly connected: Promise<void>;

  /** A provider that was started by hand has no `tls`. */
  constructor(address: Endpoint["address"], tls?: Trust) {
    this.#session = connect(tls ? "https://localhost" : "http://localhost", {
      createConnection: () => (tls ? this.#connectSecurely(address, tls) : connectPlain(address)),
      settings: { initialWindowSize: WINDOW, enablePush: false },
      // In megabytes. Past it Node resets streams, so it must never be reached.
      maxSessionMemory: 1 << 16,
    });
    this.connected = new Promise((resolve, reject) => {
      // In TLS 1.3 a refusal of our certificate comes after the connection seems made, so wait to hear from the plugin.
      this.#session.once("remoteSettings", () => resolve());
      this.#session.on("error", reject).once("close", () => reject(new Disconnected("it closed the connection")));
    });
    this.#session.once("connect", () => this.#session.destroyed || this.#session.setLocalWindowSize(WINDOW));
    this.#session.unref();
  }

  /** Rejects with a `Fault` or a `Disconnected`. With `take`, the answer goes there as it comes, and none is kept. */
  call(path: string, request: Uint8Array, take?: (chunk: Buffer) => void): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      const name = (): string => path.slice(path.lastIndexOf("/") + 1);
      const stream = this.#open(path, request);
      const chunks: Buffer[] = [];
      let size = 0;
      let outcome: IncomingHttpHeaders = {};
      // An error comes with the first headers when nothing else follows them.
      stream.on("response", (headers) => (outcome = headers));
      stream.on("trailers", (trailers: IncomingHttpHeaders) => (outcome = trailers));
      stream.on("data", (chunk: Buffer) => {
        size += chunk.length;
        if (size > PREFIX + LARGEST_MESSAGE) {
          reject(new Fault("response", `answered ${name()} with more than ${LARGEST_MESSAGE / MEGABYTE} MB`));
          stream.close(constants.NGHTTP2_CANCEL);
        } else if (take) take(chunk);
        else chunks.push(chunk);
      });
      stream.on("error", (error) => reject(new Disconnected(error.message)));
      stream.on("close", () => {
        const status = outcome["grpc-status"];
        const body = (chunks.length === 1 && chunks[0]) || Buffer.concat(chunks);
        if (status === undefined) reject(new Disconnected(`${name()} ended without a status`));
        else if (status === UNIMPLEMENTED) reject(new Fault("unsupported", `does not implement ${name()}`));
        else if (status !== "0") reject(new Fault("call", `failed in ${name()}: ${statusText(outcome)}`));
        else if (take) resolve(body);
        else if (size >= PREFIX && body[0] === 0 && body.readUInt32BE(1) === size - PREFIX)
          resolve(body.subarray(PREFIX));
        else reject(new Fault("response", `answered ${name()} with something other than one whole message`));
      });
    });
  }

  /** Follows a stream of small messages until it ends, for whatever reason. */
  subscribe(path: string, receive: (message: Buffer) => void): void {
    this.#open(path, new Uint8Array())
      .on("error", () => {})
      .on("data", eachMessage(receive));
  }

  /**
   * Calls back once the plugin shows a sign of life. A PING would do that too, but a gRPC server hangs up on a client
   * that sends a few of them during one long call. It acknowledges SETTINGS any number of times.
   */
  probe(answered: () => void): void {
    if (!this.#session.destroyed) this.#session.settings({}, (error) => error ?? answered());
  }

  destroy(): void {
    this.#session.destroy();
  }

  /** Trusts only the certificate that the plugin announced. The check is made before the session sends anything. */
  #connectSecurely(address: Endpoint["address"], { secureContext, announced }: Trust): TLSSocket {
    const socket = connectTls({ ...address, secureContext, rejectUnauthorized: false, ALPNProtocols: ["h2"] });
    return socket.once("secureConnect", () => {
      const shown = socket.getPeerX509Certificate();
      if (!shown?.raw.equals(announced.raw) && !shown?.verify(announced.publicKey))
        this.#session.destroy(new Error("its certificate is not the one that it announced"));
    });
  }

  #open(path: string, request: Uint8Array): ClientHttp2Stream {
    try {
      const headers = { ":method": "POST", ":path": path, "content-type": "application/grpc", te: "trailers" };
      return this.#session.request(headers).end(framed(request));
    } catch (error) {
      throw new Disconnected(causeOf(error));
    }
  }
}

function statusText(outcome: IncomingHttpHeaders): string {
  const escaped = String(outcome["grpc-message"] ?? `status ${String(outcome["grpc-status"])}`);
  return escaped.replace(/(?:%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll("%", ""), "hex").toString());
}
