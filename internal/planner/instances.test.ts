// An instance depends on the instances that it reads, on generated configurations.
import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { KEYS, LINKS, MODULES, PRELUDE } from "../../testdata/links.js";
import { World } from "../../testdata/world.js";
import { compareStrings } from "../addresses/order.ts";
import { OperationGraph } from "../ui/review/operation-graph.ts";
import { attributeOf } from "../values/value.ts";

const SEED = Number(process.env.CAIRN_TEST_SEED ?? 16);
const RUNS = Number(process.env.CAIRN_TEST_RUNS ?? 1);

/** Blocks with three instances each, named as in `1a`. A block reads earlier ones, and may be a module around a resource. */
class Chain {
  constructor(readonly blocks) {}

  names = () => this.blocks.flatMap((_, at) => KEYS.map((key) => `${at}${key}`));
  blockAt = (at) => `${this.blocks[at].isModule ? "module" : "cloud_thing"}.b${at}`;
  addressOf = ([at, key]) => `${this.blockAt(at)}["${key}"]${this.blocks[at].isModule ? ".cloud_thing.this" : ""}`;

  /** The instances that one reads directly, or whose ids it is given. */
  linked([at, key], what: "reads" | "gives") {
    return this.blocks[at].links.flatMap(
      ({ from, way }) => LINKS[way][what]?.(key).map((each) => `${from}${each}`) ?? [],
    );
  }

  behind(name) {
    return [name, ...this.linked(name, "reads").flatMap((each) => this.behind(each))];
  }

  /** Those in `moved` are in another zone, which replaces them. */
  files(moved = []) {
    const texts = this.blocks.map(({ links, isModule, place }, at) => {
      const parts = (field) =>
        links.flatMap(
          ({ from, way }, position) =>
            LINKS[way][field]?.replaceAll("FROM", this.blockAt(from)).replaceAll("NAME", `h${at}${position}`) ?? [],
        );
      const text = `${parts("helpers").join("\n")}
        ${isModule ? `module "b${at}" {\nsource = "./thing"` : `resource "cloud_thing" "b${at}" {`}
          for_each = ${parts("forEach")[0] ?? "local.keys"}
          name = "${at}\${each.key}"
          zone = contains(${JSON.stringify(moved)}, "${at}\${each.key}") ? "new" : "old"
          uses = concat(${["[]", ...parts("ids")].join(", ")})
          ${parts("line").join("\n")}
        }\n`;
      return { text, place };
    });
    return {
      ...MODULES,
      "main.tf":
        PRELUDE +
        texts
          .toSorted((a, b) => a.place - b.place)
          .map(({ text }) => text)
          .join(""),
    };
  }
}

const isValue = (way) => !LINKS[way].line && !LINKS[way].forEach;

const chains = fc
  .array(
    fc.record({
      links: fc.array(fc.record({ from: fc.nat(), way: fc.constantFrom(...Object.keys(LINKS)) }), {
        minLength: 1,
        maxLength: 2,
      }),
      isModule: fc.boolean(),
      place: fc.nat(9),
    }),
    { minLength: 2, maxLength: 4 },
  )
  .map((blocks) =>
    blocks.map(({ links, isModule, place }, at) => {
      const kept = at === 0 ? [] : links.filter(({ way }, position) => position === 0 || isValue(way));
      return {
        links: kept.map(({ from, way }) => ({ from: from % at, way })),
        isModule: isModule && !kept.some(({ way }) => LINKS[way].line && !way.startsWith("depends_on")),
        place,
      };
    }),
  );

/** Its operations take turns by `delays`, and it notes each write that began while one that it reads was not done. */
function worldFor(chain: Chain, delays: number[]) {
  const world = new World();
  const [create, done] = [world.cloud.create.bind(world.cloud), []];
  const log: string[] = [];
  world.cloud.create = () => {
    const provider = create();
    const apply = async (request) => {
      const name = attributeOf(request.planned.value, "name")?.value;
      if (name) log.push(`start ${name}`);
      for (let turns = delays[done.push(name) % delays.length]; turns > 0; turns--) await setImmediate();
      if (name) log.push(`end ${name}`);
      return provider.apply(request);
    };
    return { ...provider, apply };
  };
  /** Gives the names of those that were written. */
  const apply = async (files, options) => {
    log.length = 0;
    const plan = await world.plan(files, options);
    const leftOut = new Set(new OperationGraph(plan.operations).leftOut(options.review ?? []).keys());
    await world.execute({ ...plan, leftOut }, options);
    const written = chain.names().filter((name) => log.includes(`start ${name}`));
    for (const name of written) {
      const early = chain
        .behind(name)
        .filter((read) => read !== name && log.indexOf(`end ${read}`) > log.indexOf(`start ${name}`));
      expect(early, `${name} began too early`).toEqual([]);
    }
    return written;
  };
  return { world, apply };
}

/** Every instance exists, and holds the ids that those which it reads have now. */
function expectComplete(chain: Chain, world) {
  expect(world.errors).toBe("");
  expect([...world.cloud.things.values()].map(({ name }) => name).sort(compareStrings)).toEqual(chain.names());
  for (const name of chain.names())
    expect(world.cloud.named(name).uses, name).toEqual(
      chain.linked(name, "gives").map((each) => world.cloud.named(each).id),
    );
}

const pair = (way) =>
  new Chain([
    { links: [], place: 1 },
    { links: [{ from: 0, way }], place: 0 },
  ]);

test.each(Object.keys(LINKS))("a failure skips just the instances that read it through %s", async (way) => {
  const chain = pair(way);
  const { world, apply } = worldFor(chain, [0, 3, 1]);
  world.cloud.faults["create 0c"] = () => ({ error: "Refused" });
  const written = await apply(chain.files(), { parallelism: 3 });
  expect(written).toEqual(chain.names().filter((name) => name === "0c" || !chain.behind(name).includes("0c")));
  expect(world.diagnostics.all.map(({ summary }) => summary)).toEqual(["Refused"]);
});

const trials = fc.record({
  blocks: chains,
  delays: fc.array(fc.nat(4), { minLength: 1, maxLength: 7 }),
  parallelism: fc.integer({ min: 1, max: 5 }),
  part: fc.constantFrom("failure", "target", "exclude", "review"),
  chosen: fc.nat(),
  moved: fc.array(fc.nat(), { minLength: 1, maxLength: 3 }),
});

test(
  "no instance starts before what it reads is final, and a part followed by the rest gives the whole",
  async () => {
    const property = fc.asyncProperty(trials, async ({ blocks, delays, parallelism, part, ...picks }) => {
      const chain = new Chain(blocks);
      const names = chain.names();
      const [chosen, ...moved] = [picks.chosen, ...picks.moved].map((pick) => names[pick % names.length]);
      const { world, apply } = worldFor(chain, delays);
      const takesPart = (name) =>
        part === "target" ? chain.behind(chosen).includes(name) : !chain.behind(name).includes(chosen);
      const options = part === "failure" ? { parallelism } : { parallelism, [part]: [chain.addressOf(chosen)] };

      if (part === "failure") world.cloud.faults[`create ${chosen}`] = () => ({ error: "Refused" });
      const created = await apply(chain.files(), options);
      expect(created).toEqual(names.filter((name) => takesPart(name) || (part === "failure" && name === chosen)));
      if (part !== "failure") expect(world.errors).toBe("");
      world.cloud.faults = {};
      await apply(chain.files(), { parallelism });
      expectComplete(chain, world);

      // Now there are old values, which a reader must not be given.
      const changed = await apply(chain.files(moved), options);
      if (part === "target" || part === "exclude") expect(changed.filter((name) => !takesPart(name))).toEqual([]);
      expect(world.errors).toBe("");
      await apply(chain.files(moved), { parallelism });
      expectComplete(chain, world);
      expect(names.filter((name) => world.cloud.named(name).zone === "new")).toEqual(
        names.filter((name) => moved.includes(name)),
      );
    });
    await fc.assert(property, { seed: SEED, numRuns: 30 * RUNS });
  },
  60_000 * RUNS,
);
