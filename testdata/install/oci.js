// Modules and providers as OpenTofu's manual lays them out in an OCI repository.
import { sha256 } from "./registry.js";

const MANIFEST = "application/vnd.oci.image.manifest.v1+json";
const INDEX = "application/vnd.oci.image.index.v1+json";
const BUILD = "application/vnd.opentofu.provider-target";

/** `content` maps a path such as `blobs/sha256:...` to its type and bytes, in an order in which they can be pushed. */
export class Artifacts {
  content = new Map();

  /** Gives the manifest's digest. */
  addModule(tag, zip) {
    return this.#image("application/vnd.opentofu.modulepkg", zip, tag).digest;
  }

  /** `zips` maps each platform to its package. */
  addProvider(tag, zips) {
    const manifests = Object.entries(zips).map(([platform, zip]) => {
      const [os, architecture] = platform.split("_");
      return { ...this.#image(BUILD, zip), artifactType: BUILD, platform: { os, architecture } };
    });
    this.#manifest({ mediaType: INDEX, artifactType: "application/vnd.opentofu.provider", manifests }, tag);
  }

  #image(artifactType, zip, tag) {
    const config = this.#add("blobs", "application/vnd.oci.empty.v1+json", Buffer.from("{}"));
    const layers = [this.#add("blobs", "archive/zip", zip)];
    return this.#manifest({ mediaType: MANIFEST, artifactType, config, layers }, tag);
  }

  #manifest(fields, tag) {
    const bytes = Buffer.from(JSON.stringify({ schemaVersion: 2, ...fields }));
    if (tag) this.content.set(`manifests/${tag}`, { mediaType: fields.mediaType, bytes });
    return this.#add("manifests", fields.mediaType, bytes);
  }

  #add(kind, mediaType, bytes) {
    const digest = `sha256:${sha256(bytes)}`;
    this.content.set(`${kind}/${digest}`, { mediaType, bytes });
    return { mediaType, digest, size: bytes.length };
  }
}
