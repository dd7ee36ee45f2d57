// Private keys in the forms that people have, and SSH's encoding of their public halves and signatures (RFC 4251, 4253, 5656, 8709).
import { createPrivateKey, sign, type KeyObject } from "node:crypto";

export interface PrivateKey {
  readonly type: string;
  /** The public half, as the protocol has it. */
  readonly blob: Buffer;
  /** An RSA key has several algorithms, of which `rsaHash` picks one. */
  sign(data: Buffer, rsaHash: "sha1" | "sha256" | "sha512"): Buffer;
}

export const KEY_PROBLEMS = {
  public: "it is a public key",
  locked: "it has a passphrase",
  passphrase: "the passphrase is wrong",
  format: "it is not an RSA, ECDSA or Ed25519 key in OpenSSH, PEM or PKCS#8 format",
} as const;

export type KeyProblem = keyof typeof KEY_PROBLEMS;

const CURVES: Readonly<Record<string, { name: string; hash: string }>> = {
  "P-256": { name: "nistp256", hash: "sha256" },
  "P-384": { name: "nistp384", hash: "sha384" },
  "P-521": { name: "nistp521", hash: "sha512" },
};

const RSA_ALGORITHMS = { sha1: "ssh-rsa", sha256: "rsa-sha2-256", sha512: "rsa-sha2-512" } as const;

export async function readPrivateKey(written: string, passphrase?: string): Promise<PrivateKey | KeyProblem> {
  // Editors add a byte order mark and CRLF, and a heredoc adds indentation.
  const text = `${written.trim().replace(/\s*\n\s*(?=\S)/g, (gap) => (/\n\s*\n/.test(gap) ? "\n\n" : "\n"))}\n`;
  const locked = passphrase ? "passphrase" : "locked";
  if (/^(ssh-|ecdsa-|sk-)|^-+ ?BEGIN [\w ]*PUBLIC KEY/.test(text)) return "public";
  try {
    // Node reads every PEM form but OpenSSH's own. Without a passphrase, OpenSSL would ask the terminal for one.
    if (/^-----BEGIN (?!OPENSSH)/m.test(text)) {
      return signerOf(createPrivateKey({ key: text, passphrase: passphrase ?? "" })) ?? "format";
    }
    const parsed = (await import("ssh2")).default.utils.parseKey(text, passphrase);
    if (parsed instanceof Error) return /passphrase/i.test(parsed.message) ? locked : "format";
    return signerOf(createPrivateKey(parsed.getPrivatePEM())) ?? "format";
  } catch {
    return text.includes("ENCRYPTED") ? locked : "format";
  }
}

function signerOf(key: KeyObject): PrivateKey | undefined {
  const { kty, crv = "", ...parts } = key.export({ format: "jwk" });
  const part = (name: "x" | "y" | "e" | "n"): Buffer => Buffer.from(parts[name] ?? "", "base64url");
  const curve = CURVES[crv];
  if (crv === "Ed25519") {
    const type = "ssh-ed25519";
    return { type, blob: strings(type, part("x")), sign: (data) => strings(type, sign(null, data, key)) };
  }
  if (kty === "RSA") {
    return {
      type: "ssh-rsa",
      blob: strings("ssh-rsa", integer(part("e")), integer(part("n"))),
      sign: (data, hash) => strings(RSA_ALGORITHMS[hash], sign(hash, data, key)),
    };
  }
  if (!curve) return undefined;
  const type = `ecdsa-sha2-${curve.name}`;
  return {
    type,
    blob: strings(type, curve.name, Buffer.concat([Buffer.of(4), part("x"), part("y")])),
    sign(data) {
      const both = sign(curve.hash, data, { key, dsaEncoding: "ieee-p1363" });
      const half = both.length / 2;
      return strings(type, strings(integer(both.subarray(0, half)), integer(both.subarray(half))));
    },
  };
}

/** Each with its length before it. */
export function strings(...values: readonly (string | Buffer)[]): Buffer {
  return Buffer.concat(values.flatMap((value) => [uint32(Buffer.byteLength(value)), Buffer.from(value)]));
}

export function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

/** The bytes of an `mpint`: no zeros lead, except one that keeps it from reading as negative. */
function integer(bytes: Buffer): Buffer {
  const digits = bytes.subarray(bytes.findIndex((byte) => byte !== 0));
  return digits.readUInt8() < 0x80 ? digits : Buffer.concat([Buffer.of(0), digits]);
}
