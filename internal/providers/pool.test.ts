// Plans' reads against a simulated API, on a simulated clock, each beside the same reads with -parallelism=10.
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { STRING } from "../values/type.ts";
import { stringValue, unknownValue } from "../values/value.ts";
import { errorMessage } from "./error-message.ts";
import { Paces } from "./pace.ts";
import { ProviderPool } from "./pool.ts";

beforeEach(() => void vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"], loopLimit: 1e6 }));
afterEach(() => void vi.useRealTimers());

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const SOURCE = "example.com/test/cloud";
const QUIET = { messages: [] };

function seeded(seed) {
  return () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
}

/** Each limit tells whether one more call is allowed now. */
const bucket = (perSecond, burst) => {
  let [tokens, last] = [burst, performance.now()];
  return () => {
    tokens = Math.min(burst, tokens + ((performance.now() - last) * perSecond) / 1000);
    last = performance.now();
    return tokens >= 1 && tokens-- > 0;
  };
};

const quota = (calls, milliseconds) => {
  const times = [];
  return () => (times.at(-calls) ?? -Infinity) <= performance.now() - milliseconds && times.push(performance.now()) > 0;
};

/** What an API and its provider do above the limit. Each gives whether the read succeeded. */
const REACTIONS = {
  refuses: async (allows, answer) => (allows() ? answer() : sleep(100).then(() => false)),
  "slows down": async (allows, answer) => (allows() ? answer() : sleep(600).then(answer)),
  "makes calls wait": async (allows, answer) => {
    while (!allows()) await sleep(100);
    return answer();
  },
  // These are the AWS provider's waits.
  "refuses, and the provider backs off": async (allows, answer, random) => {
    for (let tries = 0; !allows(); tries++) await sleep(1000 * 2 ** tries * (1 + random()));
    return answer();
  },
};

/** An answer takes about 200 ms, so ten at once make 50 calls a second. */
async function simulate({ given, reads = 400, stacks = 1, limit = () => () => true, react = REACTIONS.refuses }) {
  const [allows, random, began] = [limit(), seeded(7), performance.now()];
  const answer = () => sleep(180 + 40 * random()).then(() => true);
  const result = { calls: 0, most: 0, failed: 0, seconds: 0 };
  let underWay = 0;
  const read = async (_type, index) => {
    result.calls++;
    result.most = Math.max(result.most, ++underWay);
    const succeeded = await react(allows, answer, random, index);
    underWay--;
    return succeeded ? QUIET : { messages: [errorMessage("Refused", "")] };
  };
  const paces = given ? undefined : new Paces(() => performance.now());
  const plans = Array.from({ length: stacks }, async () => {
    const { pool } = poolOf({ read }, given, paces);
    const { provider } = await pool.configure(SOURCE, stringValue("region"));
    const all = Array.from({ length: reads }, (_, index) =>
      pool.limitRead(SOURCE, () => provider.read("thing", index)),
    );
    for (const { messages } of await Promise.all(all)) result.failed += messages.length;
    result.seconds = (performance.now() - began) / 1000;
    await pool.close();
  });
  await Promise.all([...plans, vi.runAllTimersAsync()]);
  return result;
}

function poolOf(members, parallelism = 10, paces, capabilities = { sharesConfigurations: true, schema: {} }) {
  const quiet = async () => QUIET;
  const create = vi.fn(() => ({ validateConfig: quiet, configure: quiet, interrupt: quiet, close: quiet, ...members }));
  return {
    create,
    pool: new ProviderPool(new Map([[SOURCE, { ...capabilities, create }]]), parallelism, "plan", paces),
  };
}

test("reads grow while the answers stay quick", async () => {
  const [grown, ten] = [await simulate({}), await simulate({ given: 10 })];
  expect(grown).toMatchObject({ calls: 400, most: 64, failed: 0 });
  expect(ten.seconds / grown.seconds).toBeGreaterThan(4);
});

test.each([1, 10, 100])("a given parallelism of %i is the bound", async (given) => {
  expect(await simulate({ given, reads: 200 })).toMatchObject({ calls: 200, most: given });
});

test("many stacks share the extra reads", async () => {
  const { most } = await simulate({ stacks: 4, reads: 200 });
  expect(most).toBeGreaterThan(80);
  expect(most).toBeLessThan(2 * 64);
});

// `lostToBackoff` is in seconds. cairn cannot cut a provider's own wait short, and that may outlast the plan.
describe.each(Object.entries(REACTIONS))("an API that %s", (name, react) => {
  test.each([
    ["30 calls a second", { limit: () => bucket(30, 30) }],
    ["55 calls a second", { limit: () => bucket(55, 15) }],
    ["60 calls a second, after a burst of 100", { limit: () => bucket(60, 100) }],
    ["70 calls in any second", { limit: () => quota(70, 1000) }],
    ["275 calls in five seconds", { limit: () => quota(275, 5000), lostToBackoff: 4 }],
    ["180 calls a second from three stacks", { limit: () => bucket(180, 60), stacks: 3, reads: 200, lostToBackoff: 1 }],
  ])("above %s is read about as fast as by ten, and as reliably", async (_limit, api) => {
    const [paced, ten] = [await simulate({ ...api, react }), await simulate({ ...api, react, given: 10 })];
    expect(paced.failed).toBeLessThanOrEqual(ten.failed);
    // A plan with an error has failed, however soon.
    if (ten.failed > 0) return;
    const lost = name.endsWith("backs off") ? (api.lostToBackoff ?? 0) : 0;
    expect(paced.seconds).toBeLessThan(ten.seconds * 1.1 + lost);
  });
});

test("an error that has nothing to do with the rate is reported, no later than by ten", async () => {
  const react = async (_allows, answer, _random, index) => (await answer()) && index !== 300;
  const [paced, ten] = [await simulate({ react }), await simulate({ react, given: 10 })];
  expect(paced.failed).toBe(1);
  expect(paced.seconds).toBeLessThan(ten.seconds * 1.1);
});

test("a read that fails where no more than ten were made is not tried again", async () => {
  expect(await simulate({ reads: 10, react: async () => false })).toMatchObject({ calls: 10, failed: 10 });
});

describe("once the plan is ahead", () => {
  async function ahead(last) {
    const read = vi.fn((_type, isLast) => (isLast ? Promise.resolve(last) : sleep(200).then(() => QUIET)));
    const { pool } = poolOf({ read, plan: () => read("thing", true) }, 10, new Paces(() => performance.now()));
    const { provider } = await pool.configure(SOURCE, stringValue("region"));
    for (let index = 0; index < 200; index++) void pool.limitRead(SOURCE, () => provider.read("thing"));
    await vi.runAllTimersAsync();
    read.mockClear();
    return { pool, provider, read };
  }
  const REFUSED = { messages: [errorMessage("Refused", "")] };

  test("a call to plan, which may use the API too, is tried again as a read is", async () => {
    const { provider, read } = await ahead(REFUSED);
    const planned = provider.plan({});
    read.mockResolvedValue(QUIET);
    await vi.runAllTimersAsync();
    expect(await planned).toBe(QUIET);
  });

  test("a crash is reported at once", async () => {
    const crash = { messages: [{ ...errorMessage("Provider crashed", ""), isFault: true }] };
    expect(await (await ahead(crash)).provider.read("thing", true)).toBe(crash);
  });

  test("an interruption ends the pause", async () => {
    const { pool, provider } = await ahead(REFUSED);
    const reading = provider.read("thing", true);
    await vi.advanceTimersByTimeAsync(1);
    await pool.interrupt();
    expect(await reading).toBe(REFUSED);
    expect(vi.getTimerCount()).toBe(0);
  });
});

test.each([
  ["equal", [stringValue("a"), stringValue("a")], undefined, 1],
  ["different", [stringValue("a"), stringValue("b")], undefined, 2],
  ["not known yet", [unknownValue(STRING), unknownValue(STRING)], undefined, 2],
  ["equal, of a provider that does not share", [stringValue("a"), stringValue("a")], {}, 2],
])("two configurations that are %s", async (_name, configs, capabilities, providers) => {
  const { pool, create } = poolOf({}, 10, undefined, capabilities);
  await Promise.all(configs.map((config) => pool.configure(SOURCE, config)));
  expect(create).toHaveBeenCalledTimes(providers);
});

test.each([
  ["is accepted is validated once", QUIET, 1],
  ["gets a warning is validated by each", { messages: [{ severity: "warning", summary: "Old", detail: "" }] }, 2],
])("a configuration of two stacks that %s, and configured by each", async (_name, reply, validations) => {
  const members = { validateConfig: vi.fn(async () => reply), configure: vi.fn(async () => QUIET) };
  const plugin = { sharesConfigurations: true, schema: {} };
  const stacks = [1, 2].map(() => poolOf(members, 10, undefined, plugin).pool.configure(SOURCE, stringValue("a")));
  expect((await Promise.all(stacks)).map(({ replies }) => replies[0])).toEqual([reply, reply]);
  expect([members.validateConfig.mock.calls.length, members.configure.mock.calls.length]).toEqual([validations, 2]);
});
