// How gRPC puts messages into a stream.

/** A byte that says whether the message is compressed, and four for its length. */
export const PREFIX = 5;

export function framed(message: Uint8Array): Buffer {
  const frame = Buffer.allocUnsafe(PREFIX + message.length);
  frame[0] = 0;
  frame.writeUInt32BE(message.length, 1);
  frame.set(message, PREFIX);
  return frame;
}

/** Cuts the chunks of a stream into its messages. */
export function eachMessage(receive: (message: Buffer) => void): (chunk: Buffer) => void {
  let unread = Buffer.alloc(0);
  return (chunk) => {
    unread = Buffer.concat([unread, chunk]);
    while (unread.length >= PREFIX && unread.length >= PREFIX + unread.readUInt32BE(1)) {
      const end = PREFIX + unread.readUInt32BE(1);
      receive(unread.subarray(PREFIX, end));
      unread = unread.subarray(end);
    }
  };
}
