import { gunzipSync } from "node:zlib";
import { hasCode } from "../../platform/files/durable.ts";
import { LARGEST_SNAPSHOT, tooLarge } from "../size.ts";

const GZIP_MAGIC = Buffer.of(0x1f, 0x8b);

/** The text of a snapshot that may be compressed. */
export function unzipped(bytes: Buffer): string {
  if (!bytes.subarray(0, GZIP_MAGIC.length).equals(GZIP_MAGIC)) return bytes.toString();
  try {
    return gunzipSync(bytes, { maxOutputLength: LARGEST_SNAPSHOT }).toString();
  } catch (error) {
    throw hasCode(error, "ERR_BUFFER_TOO_LARGE") ? tooLarge() : new Error("The compressed state is cut off or damaged");
  }
}
