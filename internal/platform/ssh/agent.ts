// An SSH agent (draft-miller-ssh-agent) through which ssh uses keys that stay in cairn's memory.
import { once } from "node:events";
import { connect, createServer, type Server, type Socket } from "node:net";
import { strings, uint32, type PrivateKey } from "./private-key.ts";

const [FAILURE, REQUEST_IDENTITIES, IDENTITIES_ANSWER, SIGN_REQUEST, SIGN_RESPONSE] = [5, 11, 12, 13, 14];
const [RSA_SHA2_256, RSA_SHA2_512] = [2, 4];
const REFUSAL = Buffer.of(FAILURE);

/** ssh takes only one agent, so whatever these keys cannot answer is passed on to the user's, at `other`. */
export async function serveAgent(path: string, keys: readonly PrivateKey[], other?: string): Promise<Server> {
  const server = createServer((client) => void converse(client, keys, other));
  await once(server.listen(path), "listening");
  return server;
}

async function converse(client: Socket, keys: readonly PrivateKey[], other: string | undefined): Promise<void> {
  const upstream = other === undefined ? undefined : connect(other).on("error", () => undefined);
  const replies = upstream && messages(upstream);
  const passOn = async (request: Buffer): Promise<Buffer> => {
    upstream?.write(strings(request));
    return (await replies?.next().catch(() => undefined))?.value ?? REFUSAL;
  };
  client.on("close", () => upstream?.destroy());
  try {
    for await (const request of messages(client)) client.write(strings(await answer(request, keys, passOn)));
  } catch {
    // ssh takes an agent that hangs up for one without the key, and says so.
    client.destroy();
  }
}

async function answer(
  request: Buffer,
  keys: readonly PrivateKey[],
  passOn: (request: Buffer) => Promise<Buffer>,
): Promise<Buffer> {
  if (request[0] === REQUEST_IDENTITIES) {
    const others = await passOn(request);
    const count = keys.length + (others[0] === IDENTITIES_ANSWER ? others.readUInt32BE(1) : 0);
    const own = keys.map(({ blob }) => strings(blob, "cairn"));
    return Buffer.concat([Buffer.of(IDENTITIES_ANSWER), uint32(count), ...own, others.subarray(5)]);
  }
  if (request[0] !== SIGN_REQUEST) return passOn(request);
  const [blob, rest] = firstString(request.subarray(1));
  const key = keys.find((each) => each.blob.equals(blob));
  if (!key) return passOn(request);
  const [data, tail] = firstString(rest);
  const flags = tail.readUInt32BE();
  const hash = flags & RSA_SHA2_512 ? "sha512" : flags & RSA_SHA2_256 ? "sha256" : "sha1";
  return Buffer.concat([Buffer.of(SIGN_RESPONSE), strings(key.sign(data, hash))]);
}

function firstString(bytes: Buffer): [string: Buffer, rest: Buffer] {
  const end = 4 + bytes.readUInt32BE();
  return [bytes.subarray(4, end), bytes.subarray(end)];
}

async function* messages(socket: AsyncIterable<Buffer>): AsyncGenerator<Buffer, undefined> {
  let waiting: Buffer = Buffer.alloc(0);
  for await (const chunk of socket) {
    waiting = Buffer.concat([waiting, chunk]);
    while (waiting.length >= 4 && waiting.length >= 4 + waiting.readUInt32BE()) {
      const [message, rest] = firstString(waiting);
      waiting = rest;
      yield message;
    }
  }
  return undefined;
}
