import { expect, test } from "vitest";
import { quietly, said } from "../../../testdata/state/fixtures.js";
import { parseReattach } from "./reattach.ts";

const naming = (fields: object): string =>
  JSON.stringify({ "acme/box": { Protocol: "grpc", Addr: { Network: "unix", String: "/run/box" }, ...fields } });

test("without a version, the protocol is 5", async () => {
  expect([...(await quietly((found) => parseReattach(naming({}), found)))]).toEqual([
    ["registry.opentofu.org/acme/box", { protocol: 5, address: { path: "/run/box" } }],
  ]);
});

test.each([
  ["'{}'", /must be the JSON object/],
  ["[]", /must be the JSON object/],
  ['{"a b": {}}', /not a provider's source/],
  ['{"acme/box": null}', /Protocol "grpc"/],
  [naming({ ProtocolVersion: 4 }), /5 or 6/],
  [naming({ Addr: { Network: "tcp", String: "box.test:1234" } }), /neither a Unix socket nor a loopback port/],
])("%s is refused", async (text, message) => {
  expect(await said((found) => parseReattach(text, found))).toMatch(message);
});
