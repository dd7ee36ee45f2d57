import type { Socket } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { Folder } from "../../testdata/harness.js";
import { siteOn, startFleet } from "../../testdata/host/fleet.ts";

const QUIET_MILLISECONDS = 200;

/** One machine whose answers are held until both ends are silent, so that each delivery is one round trip. */
async function machine() {
  const folder = new Folder();
  let trips = 0;
  const relay = (client: Socket, server: Socket): void => {
    const held: Buffer[] = [];
    const timer = setTimeout(() => {
      if (held.length === 0) return;
      trips++;
      client.write(Buffer.concat(held.splice(0)));
    }, QUIET_MILLISECONDS);
    server.on("data", (data) => (held.push(data), timer.refresh()));
    client.on("data", (data) => (server.write(data), timer.refresh())).on("close", () => server.end());
  };
  const fleet = await startFleet(folder.dir, 1, relay);
  onTestFinished(() => fleet.stop());
  const cost = async (...args: string[]) => {
    const before = { trips, calls: fleet.sudoCalls() };
    await folder.cairnAsync(...args);
    return { trips: trips - before.trips, sudo: fleet.sudoCalls() - before.calls };
  };
  return { folder, fleet, cost };
}

const files = (folder: Folder, count: number): string => `
resource "host_file" "many" {
  count    = ${count}
  provider = host.web["web1"]
  path     = "${folder.dir}/many/\${count.index}"
  content  = "x"
}`;

test("a plan of 50 mixed resources, or of 250, takes a handful of round trips after the login, and one sudo", async () => {
  const { folder, fleet, cost } = await machine();
  const site = siteOn(fleet);
  const provider = site.slice(0, site.indexOf("resource"));
  // A plan of one command logs in and looks at nothing.
  folder.write(`${provider}resource "host_exec" "a" {\nprovider = host.web["web1"]\nscript = "true"\n}`);
  const login = (await cost("plan")).trips;

  folder.write(site);
  const few = await cost("plan");
  folder.write(Object.fromEntries(Array.from({ length: 200 }, (_, at) => [`many/${at}`, "x"])));
  folder.write(site + files(folder, 200));
  await cost("apply", "-auto-approve");
  const many = await cost("plan", "-detailed-exitcode");
  for (const { trips, sudo } of [few, many]) {
    expect(trips - login).toBeLessThanOrEqual(6);
    expect(sudo).toBe(1);
  }
});
