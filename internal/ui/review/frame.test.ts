// Keys and frames without Ink, on plans that are written by hand.
import fc from "fast-check";
import { expect, test } from "vitest";
import { change, plan } from "../../../testdata/render/plans.js";
import { NULL, stringValue } from "../../values/value.ts";
import { widthOf } from "../line.ts";
import { renamesAt } from "./decisions.ts";
import { frameOf } from "./frame.ts";
import { press } from "./keys.ts";
import { Review } from "./review.ts";
import { initialState, selected } from "./state.ts";
import { subjectOf } from "./subject.ts";

function open(given, { columns = 80, rows = 24, purpose = "apply", carried = {} } = {}) {
  const [review, size] = [new Review(subjectOf(given), purpose), { columns, rows }];
  const session = {
    review,
    state: initialState(review, size, carried),
    lines: () => frameOf(review, session.state, size),
    leftOut: () => [...review.leftOut(session.state.chosen)].sort(),
    /** Gives the screen after the keys. */
    press: (...keys) => {
      for (const key of keys) session.state = press(session.state, key, review, size);
      return session
        .lines()
        .map((line) =>
          line
            .map(({ text }) => text)
            .join("")
            .trimEnd(),
        )
        .join("\n");
    },
    search: (text) => session.press("/", ...text.split(""), "enter"),
  };
  return session;
}

/** Each change is written after its causes. */
function planOf(changes, rest = {}, ids = changes.map(({ id }) => id)) {
  const operations = changes.map(({ id, action, causedBy = [] }) => ({
    kind: action === "delete" ? "delete" : "write",
    object: id,
    after: causedBy.map((cause) => ids.indexOf(cause)),
  }));
  return plan(changes, { operations, rootCauses: [], ...rest });
}

const made = (id, action, rest = {}) => ({ ...change(id, action, rest), id });
const replaced = (id, rest) =>
  made(id, "delete-then-create", {
    before: { a: 1, zone: "x" },
    after: { a: 2, zone: "y" },
    forces: ["zone"],
    ...rest,
  });
const updated = (id, rest) => made(id, "update", { before: { size: 1 }, after: { size: 2 }, ...rest });
const many = (count, make) => Array.from({ length: count }, (_, at) => make(at));

const ROOT_CAUSES = [
  { kind: "variable", subject: "var.range", location: { file: "prod.tfvars", line: 3 } },
  { kind: "edit", subject: "local.tags", location: { file: "main.tf", line: 9 } },
];

const NETWORK = planOf(
  [
    replaced("net.vpc", { rootCause: 0 }),
    ...many(40, (at) => replaced(`net.subnet[${at}]`, { causedBy: ["net.vpc"] })),
    ...many(40, (at) => updated(`module.app["m${at}"].vm.main`, { causedBy: [`net.subnet[${at}]`] })),
    ...many(200, (at) => updated(`tagged.t${at}`, { rootCause: 1 })),
  ],
  { rootCauses: ROOT_CAUSES },
);

test("the first screen has every root cause, the most destructive first, with instances folded", () => {
  expect(open(NETWORK).press().split("\n").slice(2, 8)).toEqual([
    expect.stringMatching(/▾ var\.range \(prod\.tfvars:3\) ─+ 41 replace {2}40 update$/),
    expect.stringMatching(/^> -\/\+ net\.vpc +zone = "x" -> "y"$/),
    expect.stringMatching(/-\/\+ └ net\.subnet\[\*\] ×40 +zone$/),
    expect.stringMatching(/~ {3}└ module\.app\[\*\]\.vm\.main ×40 +size$/),
    expect.stringMatching(/▾ the configuration of local\.tags \(main\.tf:9\) ─+ 200 update$/),
    expect.stringMatching(/~ tagged\.t0 +size = 1 -> 2$/),
  ]);
});

test("a large group ends in a row for its rest, so that it hides no other", () => {
  const { press } = open(
    planOf(
      many(300, (at) => updated(`a.b${at}`, { rootCause: at % 2 })),
      { rootCauses: ROOT_CAUSES },
    ),
  );
  expect(press()).toMatch(/var\.range[^]*▸ 143 more {2}143 update\n.*local\.tags[^]*▸ 143 more/);
  expect(press("G", "enter", "G")).toMatch(/> +~ a\.b299/);
});

test("folded instances show their edit only where it is the same in all", () => {
  const sized = (after) => open(planOf(many(3, (at) => updated(`a.b[${at}]`, { after: { size: after(at) } })))).press();
  expect(sized(() => 2)).toMatch(/×3 +size = 1 -> 2$/m);
  expect(sized((at) => at + 2)).toMatch(/×3 +size$/m);
});

test("instances unfold, each with what follows from it alone", () => {
  const { press } = open(NETWORK);
  expect(press("j", "enter")).toMatch(
    /├ net\.subnet\[0\].*\n.*│ └ module\.app\["m0"\]\.vm\.main.*\n.*├ net\.subnet\[1\]/,
  );
  expect(press("left", "left")).toMatch(/×40 +▸ 40 follow\n.*local\.tags/);
});

test("n stops at each replacement, folded or not, and Escape brings the first screen back", () => {
  const { press } = open(NETWORK);
  const first = press();
  expect(press("n", "n")).toMatch(/^> .*net\.subnet\[1\]/m);
  expect(press("N", "N", "N")).toMatch(/^> .*net\.subnet\[39\]/m);
  expect(press("escape")).toBe(first);
});

test.each([
  ["2", /root module[^]*module\.app\[\*\] ─+ 40 update\n.*▾ module\.app\["m0"\]/],
  ["3", /▾ net ─+ 41 replace[^]*▾ tagged ─+ 200 update[^]*▾ vm ─+ 40 update/],
  ["4", /▾ Replaced ─+ 41 replace[^]*▾ Updated ─+ 240 update/],
])("view %s groups the same changes", (key, pattern) => {
  expect(open(NETWORK).press(key)).toMatch(pattern);
});

test("a group, or a block's instances, is left out and put back as a whole", () => {
  const { press, leftOut } = open(NETWORK);
  expect(press("j", " ")).toContain('Left out 40, with 40 more: module.app["m0"].vm.main');
  expect(press("k", "k", " ")).toMatch(/var\.range.* 81 left out/);
  press(" ");
  expect(leftOut()).toEqual([]);
});

test("a wide screen has the detail beside the list, with the attribute that forces the replacement first", () => {
  expect(open(NETWORK, { columns: 119 }).press()).not.toContain("must be replaced");
  expect(open(NETWORK, { columns: 120 }).press("j", "enter", "j")).toMatch(
    /│ +follows from -\/\+ net\.vpc\n.*│ +root cause: var\.range[^]*│ Changes\n.*~ zone .*# forces replacement\n.*~ a /,
  );
});

test("a long address loses its middle, and keeps its action and its key", () => {
  const address = `module.${"long".repeat(30)}.db.main["eu"]`;
  expect(open(planOf([made(address, "delete")])).press()).toMatch(/^> +- module\.long\w*…\w*\.db\.main\["eu"\]$/m);
});

const SEARCHED = planOf([
  updated("a.untouched", { before: { size: 1, owner: "ledger" }, after: { size: 2, owner: "ledger" } }),
  updated("a.edited", { before: { owner: "nobody" }, after: { owner: "Ledger-Team" } }),
  updated("a.ledger"),
  updated("a.vault", {
    before: { password: { tokenname: "hunter2-old" }, copy: "is hunter2-old" },
    after: { password: { tokenname: "hunter2-new" }, copy: "is hunter2-new" },
    secret: ["password"],
  }),
]);

test("a search finds addresses first, then values that change, then those that stay", () => {
  expect(open(SEARCHED).search("ledger")).toMatch(
    /in the address.*\n> +~ a\.ledger.*\n.*what changes.*\n.*a\.edited +owner = "nobody" -> "Ledger-Team"\n.*stays the same.*\n.*a\.untouched +owner = "ledger"\n/,
  );
  expect(open(SEARCHED).search("vault password")).toMatch(/> +~ a\.vault +password = \(sensitive value\)/);
});

test.each(["hunter2", "hunter2-new", "tokenname"])("a search for the secret %s finds nothing", (guess) => {
  expect(open({ ...SEARCHED, copies: ["hunter2-old", "hunter2-new"] }).search(guess)).toContain("Nothing matches");
});

const result = (object, status, severity) => {
  const location = { file: "policy.tf", line: 2, start: 0, end: 0 };
  return { policy: "keep", object, status, severity, message: status === "unknown" ? "" : "It holds data.", location };
};
const judged = (...results) => ({ ...NETWORK, policies: { files: [], names: ["keep"], results } });

test("every kind of note is on the first screen, however many there are", () => {
  const instances = many(30, (at) => ({ address: `check.c${at}`, status: "fail", messages: ["One is fragile."] }));
  const screen = open({
    ...judged(...many(30, (at) => result(`net.subnet[${at}]`, "fail", "error")), result("net.vpc", "fail", "warning")),
    checks: [{ instances }],
    warnings: many(30, () => ({ summary: "Deprecated \u001b[2J", detail: "" })),
    drift: many(30, (at) => updated(`tagged.t${at}`)),
    deferred: [{ address: { module: [{ name: "later" }] }, detail: "its count is not known" }],
  }).press();
  for (const text of [
    "30 POLICY ERRORS",
    "policy warning",
    "fragile",
    String.raw`Deprecated \u001b`,
    "changed outside",
  ])
    expect(screen).toContain(text);
  expect(screen).toMatch(/module\.later +its count[^]*var\.range[^]*local\.tags/);
});

test.each(["apply", "save"])("a policy error refuses to %s until its change is left out", (purpose) => {
  const session = open(judged(result("net.subnet[7]", "fail", "error"), result("net.vpc", "unknown", "error")), {
    purpose,
  });
  expect(session.press("u", "a")).toMatch(/> ! policy error +It holds data\. +net\.subnet\[7\][^]*Refused: 1 policy/);
  expect(session.state.outcome).toBeUndefined();
  expect(session.press(" ")).toMatch(/^(?![^]*POLICY ERROR)[^]*cleared/);
  expect(session.leftOut()).toEqual(['module.app["m7"].vm.main', "net.subnet[7]"]);
  session.press("a", ...(purpose === "save" ? ["y"] : ["4", "0", "enter"]));
  expect(session.state.outcome).toBe("accept");
});

test("the confirmation counts as the apply does, and lists all that is destroyed", () => {
  const { press } = open(planOf([...NETWORK.changes, made("db.old", "delete"), made("db.new", "create")]));
  expect(press("a")).toMatch(
    /\nPlan: 42 to add, 240 to change, 42 to destroy\.[^]*Deleted \(1\)\n +- db\.old\n[^]*anew \(41\)\n.*net\.vpc[^]*Type 42 and/,
  );
  expect(press("G")).toContain("net.subnet[39]");
});

test("it says first when a replacement goes ahead without its dependent's update", () => {
  const { press, search } = open(NETWORK);
  search('"m3"');
  expect(press(" ", "a")).toMatch(
    /─\n This part would leave 1 object broken\n +module\.app\["m3"\]\.vm\.main .*\n +net\.subnet\[3\], which is replaced/,
  );
});

test("it says so too when what is left out still names a deleted object, or reads through a data source", () => {
  const changes = [
    made("group.old", "delete", { before: { id: "sg-1" } }),
    updated("vm.user", { before: { groups: ["sg-1"] }, after: { groups: [] } }),
    updated("vm.stranger", { before: { name: "sg-1" }, after: { name: "other" } }),
    replaced("key.main"),
    made("data.text.policy", "read", { causedBy: ["key.main"] }),
    updated("vm.reader", { causedBy: ["data.text.policy"] }),
    made("vm.new", "create", { causedBy: ["key.main"] }),
  ];
  const objects = new Map([["vm.user", { address: changes[1].address, dependencies: ["group.old"] }]]);
  const { press, search } = open(planOf(changes, { priorState: { objects } }), { purpose: "save" });
  search("vm.");
  expect(press("k", " ", "a")).toMatch(
    /2 objects broken\n +vm\.user .*\n +group\.old, which is deleted\n +vm\.reader .*\n +key\.main, which[^]*Save this part/,
  );
});

test.each([["app"], ["arn:bucket"], ['{"Resource":["arn:bucket/*"]}']])("and when it names it as %s", (text) => {
  const changes = [
    made("bucket.old", "delete", { before: { id: "b-1", name: "app", arn: "arn:bucket" } }),
    updated("vm.user", { before: { uses: text }, after: { uses: "" } }),
  ];
  const objects = new Map([["vm.user", { address: changes[1].address, dependencies: ["bucket.old"] }]]);
  const { press, search } = open(planOf(changes, { priorState: { objects } }));
  search("vm.");
  expect(press(" ", "a")).toMatch(/1 object broken\n +vm\.user .*\n +bucket\.old, which is deleted/);
});

test("an output loses its planned value once what it reads is left out", () => {
  const output = (name) => ({ name, action: "create", before: NULL, after: stringValue("new"), reads: [`vm.${name}`] });
  const given = planOf([updated("vm.a"), updated("vm.b")], { outputChanges: [output("a"), output("b")] });
  const { press } = open(given, { columns: 140, carried: { chosen: ["vm.a"] } });
  expect(press("z")).toMatch(/output\.a +\(known after apply\)[^]*output\.b +"new"/);
  expect(press("G", "k", "enter")).toContain("a = (known after apply)");
});

test("a whole part is saved at once", () => {
  const session = open(NETWORK, { purpose: "save" });
  session.press(" ", "a");
  expect(session.state.outcome).toBe("accept");
});

test("what an earlier review left out stays out", () => {
  const earlier = { ...NETWORK, leftOut: new Set(["tagged.t1"]) };
  expect(open(earlier, { carried: { chosen: ["tagged.t2", "gone.now"] } }).leftOut()).toEqual([
    "tagged.t1",
    "tagged.t2",
  ]);
});

const RENAMES = ["a", "b"].map((type) => ({
  from: `${type}.old`,
  to: `${type}.new`,
  objects: [[`${type}.old`, `${type}.new`]],
}));
const RENAMED = planOf(
  [...RENAMES.flatMap(({ from, to }) => [made(from, "delete"), made(to, "create")]), updated("c.other")],
  { renames: RENAMES },
);

test("m asks for the moved block of the selected rename only", () => {
  const session = open(RENAMED);
  session.search("b.new");
  session.press("m");
  expect([session.state.outcome, renamesAt(selected(session.review, session.state), session.review)]).toEqual([
    "move",
    [RENAMES[1]],
  ]);
});

test("elsewhere m only shows a rename, and a saved plan cannot be made again", () => {
  const [session, saved] = [open(RENAMED), open(RENAMED, { purpose: "save" })];
  session.search("other");
  expect(session.press("m", "enter")).toMatch(/moved \{\n +from = a\.old\n +to += a\.new/);
  expect(saved.press("m")).toContain("Copy the block");
  expect([session.state.outcome, saved.state.outcome]).toEqual([undefined, undefined]);
});

test("a provider's actions are in the list, the detail and the confirmation", () => {
  const invocation = (name, trigger) => ({
    address: { module: [], type: "cloud_ping", name },
    config: change("a.b", "create", { after: { to: "everyone" } }).after,
    trigger,
  });
  const { press } = open(
    planOf(
      [
        updated("a.changed", { invocations: [invocation("after", { event: "after_update" })] }),
        made("a.same", "no-op", { invocations: [invocation("again", { event: "after_create", pending: true })] }),
      ],
      { invoked: [invocation("now")] },
    ),
  );
  expect(press()).toMatch(/invoke +action\.cloud_ping\.now[^]*a\.changed +invokes [^]*\* a\.same +invokes action/);
  expect(press("enter")).toMatch(/size = 1 -> 2[^]*will be invoked after this change[^]*to += "everyone"/);
  expect(press("a")).toMatch(/3 to invoke[^]*Actions invoked \(3\)\n +\* action\.cloud_ping\.after for a\.changed/);
});

test("a chain of 20,000 causes opens, and its end can be reached", () => {
  const chain = many(20_000, (at) => updated(`a.b${at}`, at === 0 ? { rootCause: 0 } : { causedBy: [`a.b${at - 1}`] }));
  expect(open(plan(chain, { rootCauses: ROOT_CAUSES })).press("G")).toMatch(/^> +~ … +└ a\.b19999/m);
});

test("no keys take the selection out of sight, or accept what was not confirmed", () => {
  const key = fc.constantFrom(
    ..."jkgGhlznN1234crx /eJ?a".split(""),
    "enter",
    "escape",
    "tab",
    "shift-tab",
    "page-down",
  );
  const size = fc.record({ columns: fc.integer({ min: 20, max: 220 }), rows: fc.integer({ min: 7, max: 40 }) });
  const noted = { ...judged(result("net.vpc", "fail", "warning")), drift: many(9, (at) => updated(`tagged.t${at}`)) };
  fc.assert(
    fc.property(fc.array(key, { maxLength: 25, size: "max" }), size, (keys, { columns, rows }) => {
      const session = open(noted, { columns, rows });
      for (const each of keys) {
        const screen = session.press(each);
        if (session.state.page === "list") expect(screen).toMatch(/^> |^Nothing matches/m);
      }
      expect(session.lines()).toHaveLength(rows);
      if (columns >= 120) expect(Math.max(...session.lines().slice(0, -2).map(widthOf))).toBe(columns);
      if (session.state.outcome) expect(session.state.page).toBe("confirm");
    }),
    { seed: 1, numRuns: 60 },
  );
});
