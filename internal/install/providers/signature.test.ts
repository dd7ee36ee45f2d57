import * as pgp from "openpgp";
import { expect, test } from "vitest";
import { newKey, sign } from "../../../testdata/install/registry.js";
import { signerOf } from "./signature.ts";

const TEXT = "checksums";
const YEAR = 365 * 86_400;
const check = (signature, ...keys) => signerOf(Buffer.from(TEXT), signature, keys);
const renewed = ({ privateKey }, date, keyExpirationTime) =>
  pgp.reformatKey({
    privateKey,
    userIDs: [{ name: "Test publisher" }],
    date: new Date(date),
    keyExpirationTime,
    format: "object",
  });

test("a key counts whichever side of a renewal the registry's copy is from", async () => {
  const old = await newKey({ date: new Date("2020-01-01"), keyExpirationTime: 2 * YEAR });
  const [expiredAgain, lasting] = [await renewed(old, "2023-01-01", 4 * YEAR), await renewed(old, "2021-01-01", 0)];
  const [early, late] = [
    await sign(TEXT, old, new Date("2021-01-01")),
    await sign(TEXT, lasting, new Date("2023-06-01")),
  ];
  expect(await check(early, expiredAgain.publicKey.armor())).toMatchObject({ hasExpired: true });
  expect(await check(late, old.publicKey.armor())).toMatchObject({ hasExpired: true });
  expect(await check(late, lasting.publicKey.armor())).toMatchObject({ hasExpired: false });
});

test("the signer may be any key of any block", async () => {
  const [first, second] = [await newKey(), await newKey()];
  const both = pgp.armor(pgp.enums.armor.publicKey, Buffer.concat([first, second].map((key) => key.publicKey.write())));
  const keyId = second.publicKey.getKeyID().toHex().toUpperCase();
  expect(await check(await sign(TEXT, second), "no key at all", both)).toMatchObject({ keyId });
});

test("neither a revoked key nor a signature of another text counts", async () => {
  const key = await newKey();
  expect(await check(await sign("other", key), key.publicKey.armor())).toBeUndefined();
  const signature = await sign(TEXT, key);
  const { publicKey: revoked } = await pgp.revokeKey({ key: key.privateKey });
  expect(await check(signature, revoked)).toBeUndefined();
});
