// The client's side of HTTP/2 (RFC 9113), for requests that are sent whole. `node:http2` makes a Node stream of each
// request, which costs more than all else that cairn does for a call.
import type { Socket } from "node:net";
import { causeOf } from "../../../diagnostics/diagnostic.ts";
import { HeaderDecoder } from "./hpack.ts";

const PREFACE = Buffer.from("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n");
const EMPTY = Buffer.alloc(0);

/** A frame starts with three bytes of length, its type, its flags, and four bytes for its stream. */
const HEAD = 9;
const TYPE = { data: 0, headers: 1, reset: 3, settings: 4, ping: 6, goAway: 7, windowUpdate: 8, continuation: 9 };
const FLAG = { endStream: 0x1, ack: 0x1, endHeaders: 0x4, padded: 0x8, priority: 0x20 };
const SETTING = { enablePush: 2, mostStreams: 3, initialWindow: 4 };
const CANCEL = 8;
const LOW_31_BITS = 0x7fffffff;

/** What holds for both sides until one says otherwise. A larger frame is never needed. */
const FIRST_WINDOW = 65_535;
const LARGEST_FRAME = 16_384;

/** How much the server may send before it hears from us, on the connection and on each stream. */
const OUR_WINDOW = 16 * 2 ** 20;
const LARGEST_HEADER_BLOCK = 16 * 2 ** 20;

export interface Receiver {
  data(chunk: Buffer): void;
  /** With the last headers of the answer, or with why it broke off. */
  end(outcome: ReadonlyMap<string, string> | Error): void;
}

/** The flow control of a stream, or of the whole connection, whose id is 0. */
interface Flow {
  id: number;
  /** How many more bytes the server will take. */
  window: number;
  /** The bytes that came since we last made room. */
  received: number;
}

interface Stream extends Flow {
  readonly headers: Buffer;
  readonly receiver: Receiver;
  unsent: Buffer;
}

const uint32 = (value: number): Buffer => Buffer.of(value >>> 24, value >>> 16, value >>> 8, value);
const setting = (id: number, value: number): Buffer => Buffer.of(0, id, ...uint32(value));

export class Session {
  /** Once the server has spoken. Rejects when the connection cannot be made. */
  readonly connected: Promise<void>;
  readonly #decoder = new HeaderDecoder();
  readonly #connection: Flow = { id: 0, window: FIRST_WINDOW, received: 0 };
  readonly #open = new Map<number, Stream>();
  /** Those that wait for their turn to open, or for room to send. */
  readonly #waiting = new Set<Stream>();
  /** Who waits for each of our SETTINGS to be acknowledged. */
  readonly #unacknowledged: (() => void)[] = [];
  #nextId = 1;
  #mostStreams = Infinity;
  #initialWindow = FIRST_WINDOW;
  #unread: Buffer = EMPTY;
  #unwritten: Buffer[] = [];
  /** A block of headers may go on in further frames. */
  #headers: { block: Buffer; endsStream: boolean } | undefined;
  /** Why no more requests can be made. */
  #refusal: Error | undefined;
  #onSettings = (): void => {};

  constructor(private readonly socket: Socket) {
    this.connected = new Promise((resolve, reject) => {
      this.#onSettings = resolve;
      socket.on("error", (error) => this.destroy(error));
      socket.once("close", () => {
        this.destroy(new Error("it closed the connection"));
        reject(this.#refusal);
      });
    });
    socket.on("data", (chunk: Buffer) => this.#read(chunk));
    this.#write(PREFACE);
    const settings = [setting(SETTING.enablePush, 0), setting(SETTING.initialWindow, OUR_WINDOW)];
    this.sendSettings(() => {}, Buffer.concat(settings));
    this.#send(TYPE.windowUpdate, 0, 0, uint32(OUR_WINDOW - FIRST_WINDOW));
  }

  /** `body` is not empty. Gives what cancels the request, after which the receiver hears no more. */
  request(headers: Buffer, body: Buffer, receiver: Receiver): () => void {
    const stream: Stream = { id: 0, window: 0, received: 0, headers, receiver, unsent: body };
    if (this.#refusal) receiver.end(this.#refusal);
    else if (!this.#advance(stream)) this.#waiting.add(stream);
    return () => {
      if (this.#open.has(stream.id)) this.#send(TYPE.reset, 0, stream.id, uint32(CANCEL));
      this.#forget(stream);
    };
  }

  sendSettings(acknowledged: () => void, settings: Buffer = EMPTY): void {
    this.#unacknowledged.push(acknowledged);
    this.#send(TYPE.settings, 0, 0, settings);
  }

  /** Requests under way end with the reason. */
  destroy(reason: Error): void {
    this.socket.destroy();
    this.#refuse(0, reason);
  }

  /** Ends all requests but the open ones up to `lastId`. */
  #refuse(lastId: number, reason: Error): void {
    this.#refusal ??= reason;
    for (const stream of new Set([...this.#waiting, ...this.#open.values()]))
      if (stream.id === 0 || stream.id > lastId) this.#end(stream, this.#refusal);
  }

  /** Sends as much of a request as the server allows, and tells whether that was all. */
  #advance(stream: Stream): boolean {
    if (stream.id === 0) {
      if (this.#refusal || this.#open.size >= this.#mostStreams) return false;
      stream.id = this.#nextId;
      stream.window = this.#initialWindow;
      this.#nextId += 2;
      this.#open.set(stream.id, stream);
      this.#send(TYPE.headers, FLAG.endHeaders, stream.id, stream.headers);
    }
    while (stream.unsent.length > 0) {
      const { unsent } = stream;
      const size = Math.min(unsent.length, LARGEST_FRAME, stream.window, this.#connection.window);
      if (size <= 0) return false;
      const isLast = size === unsent.length;
      this.#send(TYPE.data, isLast ? FLAG.endStream : 0, stream.id, isLast ? unsent : unsent.subarray(0, size));
      stream.unsent = isLast ? EMPTY : unsent.subarray(size);
      stream.window -= size;
      this.#connection.window -= size;
    }
    return true;
  }

  #advanceWaiting(): void {
    for (const stream of this.#waiting) if (this.#advance(stream)) this.#waiting.delete(stream);
  }

  #forget(stream: Stream): void {
    this.#open.delete(stream.id);
    this.#waiting.delete(stream);
    this.#advanceWaiting();
  }

  #end(stream: Stream, outcome: Parameters<Receiver["end"]>[0]): void {
    // The server may answer before it has read the whole request.
    if (stream.unsent.length > 0 && !(outcome instanceof Error)) this.#send(TYPE.reset, 0, stream.id, uint32(CANCEL));
    this.#forget(stream);
    stream.receiver.end(outcome);
  }

  #send(type: number, flags: number, id: number, payload: Buffer): void {
    const head = Buffer.allocUnsafe(HEAD);
    head.writeUInt32BE((payload.length << 8) | type);
    head[4] = flags;
    head.writeUInt32BE(id, 5);
    this.#write(head);
    this.#write(payload);
  }

  /** All that is sent in one turn of the event loop goes in one write. */
  #write(bytes: Buffer): void {
    if (this.#unwritten.push(bytes) > 1) return;
    setImmediate(() => {
      if (this.socket.writable) this.socket.write(Buffer.concat(this.#unwritten));
      this.#unwritten = [];
    });
  }

  #read(chunk: Buffer): void {
    const bytes = this.#unread.length > 0 ? Buffer.concat([this.#unread, chunk]) : chunk;
    let at = 0;
    try {
      while (bytes.length - at >= HEAD) {
        const size = bytes.readUInt32BE(at) >>> 8;
        if (size > LARGEST_FRAME) throw new Error(`a frame has ${size} bytes`);
        if (at + HEAD + size > bytes.length) break;
        const payload = bytes.subarray(at + HEAD, at + HEAD + size);
        this.#onFrame(bytes.readUInt8(at + 3), bytes.readUInt8(at + 4), bytes.readUInt32BE(at + 5), payload);
        at += HEAD + size;
      }
    } catch (error) {
      this.destroy(new Error(`it does not speak HTTP/2: ${causeOf(error)}`));
    }
    this.#unread = bytes.subarray(at);
  }

  /** A frame of another type, or for a stream that has ended, is passed over. */
  #onFrame(type: number, flags: number, id: number, payload: Buffer): void {
    const stream = this.#open.get(id & LOW_31_BITS);
    if (this.#headers && type !== TYPE.continuation) throw new Error("its headers break off");
    if (type === TYPE.data) {
      this.#makeRoom(this.#connection, payload.length);
      stream?.receiver.data(withoutPadding(payload, flags));
      if (!stream || !this.#open.has(stream.id)) return;
      if (flags & FLAG.endStream) this.#end(stream, new Map());
      else this.#makeRoom(stream, payload.length);
    } else if (type === TYPE.headers) {
      const block = withoutPadding(payload, flags).subarray(flags & FLAG.priority ? 5 : 0);
      this.#onHeaders(stream, flags, block, (flags & FLAG.endStream) !== 0);
    } else if (type === TYPE.continuation) {
      if (!this.#headers) throw new Error("it continues no headers");
      this.#onHeaders(stream, flags, Buffer.concat([this.#headers.block, payload]), this.#headers.endsStream);
    } else if (type === TYPE.windowUpdate) {
      const flow = id === 0 ? this.#connection : stream;
      if (flow) flow.window += payload.readUInt32BE() & LOW_31_BITS;
      this.#advanceWaiting();
    } else if (type === TYPE.settings) {
      if (flags & FLAG.ack) this.#unacknowledged.shift()?.();
      else this.#applySettings(payload);
    } else if (type === TYPE.ping) {
      if (!(flags & FLAG.ack)) this.#send(TYPE.ping, FLAG.ack, 0, payload);
    } else if (type === TYPE.reset) {
      if (stream) this.#end(stream, new Error(`it reset a call, with code ${payload.readUInt32BE()}`));
    } else if (type === TYPE.goAway) {
      const reason = new Error(`it takes no more calls, with code ${payload.readUInt32BE(4)}`);
      this.#refuse(payload.readUInt32BE() & LOW_31_BITS, reason);
    }
  }

  #onHeaders(stream: Stream | undefined, flags: number, block: Buffer, endsStream: boolean): void {
    if (block.length > LARGEST_HEADER_BLOCK) throw new Error("its headers do not end");
    this.#headers = flags & FLAG.endHeaders ? undefined : { block, endsStream };
    if (this.#headers) return;
    const fields = this.#decoder.decode(block);
    if (stream && endsStream) this.#end(stream, fields);
  }

  #makeRoom(flow: Flow, bytes: number): void {
    if ((flow.received += bytes) < OUR_WINDOW / 2) return;
    this.#send(TYPE.windowUpdate, 0, flow.id, uint32(flow.received));
    flow.received = 0;
  }

  #applySettings(payload: Buffer): void {
    for (let at = 0; at < payload.length; at += 6) {
      const [id, value] = [payload.readUInt16BE(at), payload.readUInt32BE(at + 2)];
      if (id === SETTING.mostStreams) this.#mostStreams = value;
      if (id !== SETTING.initialWindow) continue;
      for (const stream of this.#open.values()) stream.window += value - this.#initialWindow;
      this.#initialWindow = value;
    }
    this.#send(TYPE.settings, FLAG.ack, 0, EMPTY);
    this.#onSettings();
    this.#advanceWaiting();
  }
}

function withoutPadding(payload: Buffer, flags: number): Buffer {
  return flags & FLAG.padded ? payload.subarray(1, payload.length - payload.readUInt8()) : payload;
}
