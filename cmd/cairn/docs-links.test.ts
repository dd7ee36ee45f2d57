import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect, test } from "vitest";

const ROOT = resolve(import.meta.dirname, "../..");
const inFolder = (folder) => readdirSync(join(ROOT, folder)).map((name) => join(ROOT, folder, name));

const PAGES = [
  join(ROOT, "README.md"),
  join(ROOT, "CHANGELOG.md"),
  ...inFolder("docs").filter((path) => path.endsWith(".md")),
  ...inFolder("examples")
    .map((folder) => join(folder, "README.md"))
    .filter((path) => existsSync(path)),
];

const prose = (page) => readFileSync(page, "utf8").replace(/^```[^]*?^```$/gm, "");

/** As GitHub names them. */
const anchorsOf = (page) =>
  Array.from(prose(page).matchAll(/^#+ (.*)/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test("every link leads to a file, and to a heading in it", () => {
  const links = PAGES.flatMap((page) =>
    Array.from(prose(page).matchAll(/\]\((?!https?:)([^)]+)\)/g), ([, link]) => ({ page, link })),
  );
  const broken = links.filter(({ page, link }) => {
    const [path, anchor] = link.split("#");
    const target = path ? resolve(dirname(page), path) : page;
    return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
  });
  expect(links.length).toBeGreaterThan(PAGES.length);
  expect(broken).toEqual([]);
});
