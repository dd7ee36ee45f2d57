import { expect, test } from "vitest";
import { inFull } from "../config/version-constraint.ts";
import { matchingVersions, normalConstraints } from "./versions.ts";

// The right side is what OpenTofu wrote to a lock file.
test.for([
  [
    ">= 3, ~> 3, < 4, != 3.0.0, > 2.1, <= 10.1,>=3.0.0, ~> 3.0",
    "> 2.1.0, >= 3.0.0, ~> 3.0, != 3.0.0, < 4.0.0, <= 10.1.0",
  ],
  [
    "!= 3.9.0-a, <= 3.9.0, = 3.9.0, ~> 3.9, ~> 3.9.0, >= 3.9, 3.9.0, 3.9",
    "!= 3.9.0-a, >= 3.9.0, 3.9.0, ~> 3.9.0, ~> 3.9, <= 3.9.0",
  ],
  [
    "!= 4.0.0, < 4, <= 4, != 3.1, > 3.1, >=3.1, ~> 3.1",
    "> 3.1.0, >= 3.1.0, ~> 3.1, != 3.1.0, <= 4.0.0, < 4.0.0, != 4.0.0",
  ],
  [">= 3.0.0-beta, ~>3.9.0+x, >= 03.1", ">= 3.0.0-beta, >= 3.1.0, ~> 3.9.0+x"],
] as const)("%s is written as %s", ([given, written]) => {
  expect(normalConstraints(given)).toBe(written);
});

test.for([
  [[], "2.0.0"],
  [["~> 1.2"], "1.10.0"],
  [["~> 1.2", "< 1.10"], "1.9.0"],
  [["3.0.0-rc1", ">= 1"], "3.0.0-rc1"],
  [["> 2"], undefined],
] as const)("%j selects %s", ([constraints, newest]) => {
  expect(matchingVersions(["1.9.0", "2.0.0", "3.0.0-rc1", "1.10.0", "latest"], constraints)[0]).toBe(newest);
});

test.for([
  [["1.0.0", "1.1"], "", "1.1.0"],
  [["0.9.0", "v1.0.0", "latest"], "", "1.0.0"],
  [["0.9.0", "1.0.0-beta.01"], "1.0.0-beta.01", "1.0.0-beta.01"],
  [["1.0.0+build.1", "1.0.0+build.2"], "1.0.0+build.1", "1.0.0+build.1"],
] as const)("of a module's versions %j, %j chooses %s", ([listed, constraint, chosen]) => {
  expect(
    matchingVersions(
      listed.flatMap((version) => inFull(version) ?? []),
      [constraint],
    )[0],
  ).toBe(chosen);
});
