import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { SourceFile } from "../diagnostics/source.ts";
import { MAX_FILE_BYTES } from "./limits.ts";

/** Drops a byte order mark. Line ends stay as they are: a heredoc keeps its CRLF, as it does in OpenTofu. */
export function readSource(name: string, bytes: Uint8Array, diagnostics: Diagnostics): SourceFile | undefined {
  if (bytes.length > MAX_FILE_BYTES) {
    diagnostics.error("File too large", `${name} is over the limit of ${MAX_FILE_BYTES >> 20} MB. Split it up.`);
    return undefined;
  }
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    diagnostics.error("Invalid file encoding", `${name} must be UTF-8 text. Save it again with the UTF-8 encoding.`);
    return undefined;
  }
  // OpenTofu accepts such a file too, and plans to destroy all that it declares.
  const content = text.trim();
  if (/^(#|\/\/)/.test(content) && content.includes("\r") && !content.includes("\n")) {
    // With a range, the message would show that one line: the whole file, and any secret in it.
    const detail = `The lines of ${name} end in a carriage return alone, which ends no comment. Save it with LF or CRLF line ends.`;
    diagnostics.warn("The whole file is one comment", detail);
  }
  return new SourceFile(name, text);
}
