import { render } from "ink-testing-library";
import { act } from "react";
import { expect, onTestFinished, test, vi } from "vitest";
import { change, plan } from "../../../testdata/render/plans.js";
import { ReviewApp } from "./app.tsx";
import { Review } from "./review.ts";
import { subjectOf } from "./subject.ts";

vi.stubGlobal("IS_REACT_ACT_ENVIRONMENT", true);

const [ENTER, ESCAPE, DOWN, PAGE_DOWN, BACKSPACE] = ["\r", "\u001b", "\u001b[B", "\u001b[6~", "\u007f"];

const SITE = plan(
  [
    change("db.main", "delete-then-create", {
      before: { size: "small", zone: "a", password: "hunter2-old", same: "untouched" },
      after: { size: "enormous", zone: "b", password: "hunter2-new", same: "untouched" },
      secret: ["password"],
      forces: ["zone"],
      location: { file: "db.tf", line: 12 },
    }),
    change("page.docs", "create", { after: { text: "\u001b[2Jcleared" } }),
    change("module.web.app.main", "update", {
      before: { script: "one\ntwo\n", policy: '{"allow":["get"]}' },
      after: { script: "one\n2\n", policy: '{"allow":["get","put"]}' },
    }),
    change("module.web.app.idle", "no-op"),
  ],
  {
    drift: [change("db.main", "update", { before: { zone: "b" }, after: { zone: "a" } })],
    operations: [
      { kind: "delete", object: "db.main", after: [] },
      { kind: "write", object: "db.main", after: [0] },
      { kind: "barrier", after: [1] },
      { kind: "write", object: "module.web.app.main", after: [2] },
      { kind: "write", object: "page.docs", after: [] },
    ],
  },
);

async function open(subject = subjectOf(SITE), size = { columns: 80, rows: 24 }) {
  const [onEnd, review] = [vi.fn(), new Review(subject, subject.operations ? "apply" : "read")];
  const app = (at: typeof size) => <ReviewApp review={review} size={at} color={false} onEnd={onEnd} />;
  const ink = await act(async () => render(app(size)));
  onTestFinished(() => act(async () => ink.unmount()));
  return {
    onEnd,
    screen: () => ink.lastFrame()!,
    resize: (to: typeof size) => act(async () => ink.rerender(app(to))),
    press: async (...keys: string[]) => {
      // Ink waits one turn of the event loop to tell Escape from the start of a sequence.
      for (const key of keys) await act(() => (ink.stdin.write(key), new Promise(setImmediate)));
      return ink.lastFrame()!;
    },
  };
}

const manyChanges = () =>
  subjectOf(
    plan(
      Array.from({ length: 10_000 }, (_, at) =>
        change(`module.m[${at >> 3}].a.b[${at}]`, at === 7000 ? "delete" : "create"),
      ),
    ),
  );

test("the list groups changes by module, counts them, and makes replacements stand out without colour", async () => {
  const screen = await (await open()).press("\t");
  expect(screen).toMatch(/^1 create +1 update +1 REPLACE +0 delete/);
  expect(screen).toMatch(
    /root module.*\n> -\/\+ db\.main +zone = "a" -> "b"\n +\+ page\.docs\n.*module\.web.*\n +~ module\.web\.app\.main/,
  );
  expect(screen).not.toMatch(/idle|enormous/);
});

test("an open change says why, shows only what differs, and keeps secrets", async () => {
  const screen = await (await open(undefined, { columns: 80, rows: 40 })).press(ENTER);
  for (const text of [
    "db.tf:12",
    "forced by zone",
    "it was changed outside",
    '"small" -> "enormous"',
    "(sensitive value)",
  ]) {
    expect(screen).toContain(text);
  }
  expect(screen).toMatch(/What depends on it\n +~ module\.web\.app\.main/);
  expect(screen).not.toMatch(/hunter2|untouched/);
});

test("text shows as a line diff, JSON as structure, and the upstream change as the cause", async () => {
  const screen = await (await open(undefined, { columns: 80, rows: 40 })).press("j", DOWN, "k", ENTER);
  expect(screen).toContain("depends on -/+ db.main");
  expect(screen).toMatch(/- two\n +\+ 2\n/);
  expect(screen).toMatch(/jsonencode\([^]*\+ "put",/);
});

test("neither another instance of a module nor drift from null to empty is given as a cause", async () => {
  const ids = ["module.m[0].a.app", "module.m[0].a.db", "module.m[1].a.db"];
  const subject = subjectOf(
    plan(
      ids.map((id) => change(id, "update", { before: { size: 1 }, after: { size: 2 } })),
      {
        drift: [change(ids[0], "update", { before: { tags: null }, after: { tags: {} } })],
        operations: ids.map((object, at) => ({ kind: "write", object, after: at === 0 ? [1, 2] : [] })),
      },
    ),
  );
  const { press, screen } = await open(subject);
  expect(screen()).toMatch(/a\.app +size/);
  expect(await press(ENTER)).toMatch(/Why\n +depends on ~ module\.m\[0\]\.a\.db\n\s*\nChanges/);
});

test("an escape sequence in a value is shown as text", async () => {
  expect(await (await open()).press("G", ENTER)).toContain(String.raw`"\x1b[2Jcleared"`);
});

test("typing narrows the list, Enter keeps the search, and Escape ends it", async () => {
  const { press, onEnd } = await open();
  expect(await press("/", "WEBq", BACKSPACE)).not.toContain("db.main");
  expect(await press(ENTER)).toMatch(/only \/WEB[^]*> +~ module\.web\.app\.main/);
  expect(await press(ESCAPE)).toMatch(/db\.main[^]*> +~ module\.web\.app\.main/);
  expect(await press("/nothing\r", ENTER, " ")).toContain("Nothing matches");
  expect(onEnd).not.toHaveBeenCalled();
});

test("filters add up and leave the counts alone", async () => {
  const { press } = await open();
  expect(await press("c")).toMatch(/1 REPLACE[^]*2 of 2/);
  expect(await press("u")).toContain("2 of 3");
  expect(await press("c", "u")).toContain("3 of 5");
});

test("Space leaves out a change with what needs it, and says what that was", async () => {
  const { press, onEnd } = await open();
  const screen = await press(" ");
  expect(screen).toContain("Left out, with 1 more: module.web.app.main");
  expect(screen).toMatch(/0 replace +0 delete +2 left out[^]*app\.main +left out: needs db\.main/);
  expect(await press("j", " ")).toContain("It needs db.main");
  await press("a", "y");
  expect(onEnd).toHaveBeenCalledExactlyOnceWith({ leftOut: new Set(["db.main", "module.web.app.main"]) });
});

test("Space again puts them back", async () => {
  expect(await (await open()).press(" ", " ")).toMatch(/^1 create +1 update +1 REPLACE +0 delete +cairn/);
});

test("with a replacement, only its count applies the plan, whatever is listed", async () => {
  const { press, onEnd } = await open();
  expect(await press("c", "a", "y", ENTER, "a", "2", ENTER)).toContain("Nothing was applied");
  expect(onEnd).not.toHaveBeenCalled();
  await press("a", "1", ENTER);
  expect(onEnd).toHaveBeenCalledExactlyOnceWith({ leftOut: new Set() });
});

test.each([[["q"]], [[ENTER, "q"]], [["?", "q"]], [["a", "q"]], [["/", "\u0003"]]])("%j quits", async (keys) => {
  const { press, onEnd } = await open();
  await press(...keys);
  expect(onEnd).toHaveBeenCalledExactlyOnceWith(undefined);
});

test("a read-only review applies nothing", async () => {
  const { press, onEnd } = await open({ ...subjectOf(SITE), operations: undefined });
  expect(await press("a")).toContain("This review is read-only.");
  await press("1", ENTER, "y");
  expect(onEnd).not.toHaveBeenCalled();
});

test("the help lists the keys", async () => {
  expect(await (await open()).press("?")).toMatch(/Space +leave a change or a group out/);
});

test("among 10,000 changes, one key finds the delete", async () => {
  expect(await (await open(manyChanges())).press("n")).toMatch(
    /^9,999 create[^]*\n> +- module\.m\[875\]\.a\.b\[7000\]/,
  );
});

test("the frame fills any terminal and keeps the selection in view", async () => {
  const { press, resize, screen } = await open(manyChanges());
  for (const size of [
    { columns: 80, rows: 24 },
    { columns: 40, rows: 8 },
    { columns: 100, rows: 50 },
  ]) {
    await resize(size);
    for (const frame of [
      screen(),
      await press(PAGE_DOWN),
      await press("G"),
      await press("k"),
      await press("g"),
      await press("n"),
    ]) {
      const lines = frame.split("\n");
      expect(lines).toHaveLength(size.rows);
      expect(Math.max(...lines.map(({ length }) => length))).toBeLessThanOrEqual(size.columns);
      expect(frame).toMatch(/^> /m);
    }
  }
});
