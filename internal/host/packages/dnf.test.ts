import { expect, test } from "vitest";
import { parseTable } from "./dnf.ts";

// As dnf 4.14 lays it out, with a row that is too long for one line.
const TABLE = `Dependencies resolved.
================================================================================
 Package        Arch    Version
                             Repo  Size
================================================================================
Installing:
 heir           noarch  1-1  t    5.4 k
     replacing  app.noarch 1.0-1
 a-rival-with-a-long-name
                noarch  2:3-1
                             t    5.6 k
Removing dependent packages:
 base           noarch  1-1  @t     0

Transaction Summary
================================================================================
Install  2 Packages
`;

test("what a transaction replaces counts as removed", () => {
  const { installs, removes } = parseTable({ status: 1, output: TABLE });
  expect(Object.fromEntries(installs)).toEqual({ heir: "1-1", "a-rival-with-a-long-name": "2:3-1" });
  expect(removes).toEqual(["app", "base"]);
});
