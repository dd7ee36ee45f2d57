import { createPrivateKey, X509Certificate } from "node:crypto";

/** The key of a `.pfx` file and its certificate. Node can use such a file for TLS, but does not give out the key. */
export async function pemOfPkcs12(bundle: Buffer, password: string): Promise<string> {
  const { asn1, pkcs12, pki } = (await import("node-forge")).default;
  try {
    const { safeContents } = pkcs12.pkcs12FromAsn1(asn1.fromDer(bundle.toString("binary")), password);
    const bags = safeContents.flatMap(({ safeBags }) => safeBags);
    const [key = ""] = bags.flatMap(({ key }) => (key ? pki.privateKeyToPem(key) : []));
    const certificates = bags.flatMap(({ cert }) => (cert ? pki.certificateToPem(cert) : []));
    const own = certificates.find((each) => new X509Certificate(each).checkPrivateKey(createPrivateKey(key)));
    if (own) return own + key;
  } catch {
    // The library's messages do not tell a wrong password from a damaged file.
  }
  throw new Error(
    "The client certificate is no PKCS#12 file with an RSA key and its certificate, or the password is wrong",
  );
}
