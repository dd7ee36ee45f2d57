// The channel against Node's own HTTP/2 server, which shares no code with it and refuses any breach of the protocol.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { constants, createServer } from "node:http2";
import { createServer as createPlainServer } from "node:net";
import { buffer } from "node:stream/consumers";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { Channel, Disconnected } from "./channel.ts";

async function channelTo(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  const channel = new Channel({ host: "127.0.0.1", port: server.address().port });
  onTestFinished(() => {
    channel.destroy();
    server.close();
  });
  return channel;
}

function answer(stream, body, trailers = { "grpc-status": 0 }) {
  stream.respond({ ":status": 200, "content-type": "application/grpc" }, { waitForTrailers: true });
  stream.once("wantTrailers", () => stream.sendTrailers(trailers)).end(body);
}

const bodyOf = (stream) => buffer(stream.iterator({ destroyOnReturn: false }));

const METHODS = {
  "/echo": async (stream) => answer(stream, await bodyOf(stream)),
  "/fail": async (stream) =>
    answer(stream, undefined, { "grpc-status": 2, "grpc-message": `${(await bodyOf(stream)).subarray(5)}` }),
  "/unknown": (stream) => stream.respond({ ":status": 200, "grpc-status": 12 }, { endStream: true }),
  "/reset": (stream) => stream.close(constants.NGHTTP2_INTERNAL_ERROR),
  "/hang-up": (stream) => stream.session.destroy(),
  "/last": (stream) => {
    stream.session.goaway(0, stream.id);
    return METHODS["/echo"](stream);
  },
  "/ping": (stream) => stream.session.ping(() => METHODS["/echo"](stream)),
};

async function connected(options = {}) {
  const server = createServer({ maxSessionMemory: 1000, maxSendHeaderBlockLength: 1 << 20, ...options });
  server.on("stream", (stream, headers) => void METHODS[headers[":path"]](stream.on("error", () => {})));
  const channel = await channelTo(server);
  await channel.connected;
  return channel;
}

const HELLO = Buffer.from("hello");

test.each([
  ["its defaults", {}],
  ["a small window", { settings: { initialWindowSize: 1000 } }],
  ["two calls at a time", { settings: { maxConcurrentStreams: 2 } }],
  ["no table of headers", { settings: { headerTableSize: 0 } }],
  ["padding", { paddingStrategy: constants.PADDING_STRATEGY_MAX }],
])("each of many calls gets its own answer from a server with %s", async (_name, options) => {
  const channel = await connected(options);
  const requests = [0, 1, 16_378, 16_379, 16_380, 65_535, 300_000, 7, 7].map((size) => randomBytes(size));
  const answers = await Promise.all(requests.map((request) => channel.call("/echo", request)));
  expect(answers.map((each, at) => each.equals(requests[at]))).toEqual(requests.map(() => true));
});

test("an answer may be larger than the window", async () => {
  const request = randomBytes(20 << 20);
  expect((await (await connected()).call("/echo", request)).equals(request)).toBe(true);
});

test("the reason for a failure arrives whole, however its header was compressed", async () => {
  const channel = await connected();
  const arrives = (text) =>
    expect(channel.call("/fail", Buffer.from(text))).rejects.toHaveProperty("message", `failed in fail: ${text}`);
  // Among enough common letters, even the longest code makes a text shorter.
  for (let code = 0x20; code < 0x7f; code++) await arrives(`eeeeeeee${String.fromCharCode(code)}toooooooo`);
  await arrives("a header of several frames ".repeat(2000).trim());
  // Texts that come again are sent as entries of the table, which long ones push out.
  const text = fc.tuple(fc.constantFrom("no", "Not Found", "{~}"), fc.constantFrom(1, 2, 30, 200, 300));
  const property = fc.asyncProperty(text, ([word, times]) => arrives(word.repeat(times)).then(() => true));
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a call that is answered before it is sent in full leaves the channel usable", async () => {
  const channel = await connected({ settings: { maxConcurrentStreams: 1 } });
  await expect(channel.call("/unknown", randomBytes(1 << 20))).rejects.toMatchObject({ kind: "unsupported" });
  await expect(channel.call("/reset", HELLO)).rejects.toThrow(Disconnected);
  expect(await channel.call("/echo", HELLO)).toEqual(HELLO);
});

test("a server that goes away finishes what it has begun, and gets no more", async () => {
  const channel = await connected();
  expect(await channel.call("/last", HELLO)).toEqual(HELLO);
  await expect(channel.call("/echo", HELLO)).rejects.toThrow(Disconnected);
});

test("a server that hangs up fails the calls that are open, and those that wait", async () => {
  const channel = await connected({ settings: { maxConcurrentStreams: 1 } });
  const calls = await Promise.allSettled([channel.call("/hang-up", HELLO), channel.call("/echo", HELLO)]);
  expect(calls.map(({ reason }) => reason instanceof Disconnected)).toEqual([true, true]);
});

test("each side can tell that the other is alive", async () => {
  const channel = await connected();
  await new Promise((resolve) => channel.probe(resolve));
  expect(await channel.call("/ping", HELLO)).toEqual(HELLO);
});

test("a server of another protocol is refused", async () => {
  const server = createPlainServer((socket) => socket.on("error", () => {}).end("HTTP/1.1 400 Bad Request\r\n\r\n"));
  await expect((await channelTo(server)).connected).rejects.toThrow("does not speak HTTP/2");
});
