// The part of Cloud Storage's API that cairn and OpenTofu use, for the one bucket "states" and the token "test".
const PAGE = 5;
const KEY_HASH = "x-goog-encryption-key-sha256";

const failure = (status, message) => ({ status, body: { error: { code: status, message } } });

export class GcsMock {
  objects = new Map();
  #generation = 1000;

  answer({ method, url: { pathname, searchParams: query }, headers, body }) {
    if (headers.authorization !== "Bearer test") return failure(401, "Invalid Credentials");
    const [known, api, path] =
      /^(?:(?:\/upload)?(\/storage\/v1)\/b\/states\/o|\/states)(?:\/(.+))?$/.exec(pathname) ?? [];
    if (!known) return failure(404, "The specified bucket does not exist.");
    const name = path ? decodeURIComponent(path) : query.get("name");
    if (!name) return this.#list(query);

    const old = this.objects.get(name);
    if (!old && method !== "POST") return failure(404, "No such object");
    const wanted = query.get("ifGenerationMatch");
    if (wanted !== null && wanted !== (old?.generation ?? "0")) return failure(412, "Precondition Failed");
    if (method === "POST")
      return { body: this.put(name, contentOf(body, headers), headers[KEY_HASH], query.get("kmsKeyName")) };
    if (method === "DELETE") return this.objects.delete(name) && { status: 204 };
    if (api && query.get("alt") !== "media") return { body: { name, generation: old.generation } };
    if (old.keyHash !== headers[KEY_HASH]) return failure(400, "The encryption key is missing or incorrect");
    return { body: old.content, headers: { "x-goog-generation": old.generation } };
  }

  put(name, content, keyHash, kmsKeyName) {
    const generation = String(++this.#generation);
    this.objects.set(name, { content, generation, keyHash, kmsKeyName });
    return { name, generation };
  }

  #list(query) {
    const [prefix, after] = [query.get("prefix") ?? "", query.get("pageToken") ?? ""];
    const isListed = (name) =>
      name.startsWith(prefix) && !(query.get("delimiter") && name.includes("/", prefix.length));
    const names = [...this.objects.keys()]
      .filter((name) => isListed(name) && name > after)
      .sort((a, b) => (a < b ? -1 : 1));
    const items = names.slice(0, PAGE).map((name) => ({ name }));
    return {
      body: { ...(items.length > 0 && { items }), ...(names.length > PAGE && { nextPageToken: names[PAGE - 1] }) },
    };
  }
}

/** A multipart upload has the object's description first. */
function contentOf(body, headers) {
  const boundary = /boundary=(.+)/.exec(headers["content-type"] ?? "")?.[1];
  return boundary ? Buffer.from(/\r\n\r\n(.*)\r\n$/s.exec(body.toString().split(`--${boundary}`)[2])[1]) : body;
}
