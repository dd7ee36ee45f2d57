// For tests of credentials, whose libraries know the real services' addresses.
import { Socket } from "node:net";
import { expect, onTestFinished, vi } from "vitest";
import { Options } from "../../internal/state/backends/options.ts";
import { Folder } from "../harness.js";
import { startNetwork } from "./network.js";

/** Until the test ends, a connection to anything but loopback is not made, and fails the test. */
function keepToLoopback() {
  const connect = Reflect.get(Socket.prototype, "connect");
  const strays = [];
  const spy = vi.spyOn(Socket.prototype, "connect").mockImplementation(function (...args) {
    const [{ host }] = args.flat();
    if (host === "127.0.0.1") return connect.apply(this, args);
    strays.push(host);
    throw new Error(`${host} is not on loopback`);
  });
  onTestFinished(() => {
    spy.mockRestore();
    expect(strays).toEqual([]);
  });
}

/** A mock network that records what it is asked, and a folder whose runs reach only that. */
export async function mockCloud(answer, names) {
  keepToLoopback();
  const requests = [];
  const network = await startNetwork((asked) => {
    const request = { ...asked, form: Object.fromEntries(new URLSearchParams(asked.body.toString())) };
    requests.push(request);
    return answer(request);
  }, names);
  onTestFinished(network.stop);
  const folder = new Folder({ "ca.pem": network.cert });
  const environment = { ...network.environment, HOME: folder.dir, PATH: `${folder.dir}:/usr/bin:/bin` };
  const options = (config = {}, variables = {}) =>
    new Options(config, { directory: folder.dir, environment: { ...environment, ...variables } });
  return { ...network, requests, folder, options };
}

export const claimsOf = (jwt, part = 1) => JSON.parse(Buffer.from(jwt.split(".")[part], "base64url").toString());
