// Who signed a provider's list of checksums.
import { enums, config as defaults, createMessage, readKeys, readSignature, type Config, type Key } from "openpgp";

export interface Signer {
  readonly keyId: string;
  readonly hasExpired: boolean;
}

/** Publishers still use DSA, short RSA keys and SHA-1, and OpenTofu accepts them. */
const CONFIG: Config = {
  ...defaults,
  rejectPublicKeyAlgorithms: new Set(),
  minRSABits: 1024,
  rejectMessageHashAlgorithms: new Set([enums.hash.md5, enums.hash.ripemd]),
};

const DOCUMENT_SIGNATURES: readonly (enums.signature | null)[] = [enums.signature.binary, enums.signature.text];

/** Checks a detached signature against blocks of keys. Gives nothing if none of them made it, or that one is revoked. */
export async function signerOf(
  document: Uint8Array,
  signature: Uint8Array,
  armoredBlocks: readonly string[],
): Promise<Signer | undefined> {
  const blocks = await Promise.all(armoredBlocks.map((armoredKeys) => readKeys({ armoredKeys }).catch(() => [])));
  for (const key of blocks.flat()) {
    if (!(await hasSigned(key, document, signature))) continue;
    const expires = await key.getExpirationTime(undefined, CONFIG);
    return { keyId: key.getKeyID().toHex().toUpperCase(), hasExpired: expires instanceof Date && expires < new Date() };
  }
  return undefined;
}

/**
 * The key's dates are left out of this. A registry has one copy of a key, which may be from before or after a renewal,
 * so it cannot tell whether the key was current when it signed.
 */
async function hasSigned(key: Key, document: Uint8Array, binarySignature: Uint8Array): Promise<boolean> {
  try {
    const [[data], { packets }] = [
      (await createMessage({ binary: document })).packets,
      await readSignature({ binarySignature }),
    ];
    const ofDocuments = packets.filter(({ signatureType }) => DOCUMENT_SIGNATURES.includes(signatureType));
    await Promise.any(
      ofDocuments.map(async (packet) => {
        const { keyPacket } = await key.getSigningKey(packet.issuerKeyID, null, undefined, CONFIG);
        await packet.verify(keyPacket, packet.signatureType!, data!, new Date(), true, CONFIG);
      }),
    );
    return true;
  } catch {
    return false;
  }
}
