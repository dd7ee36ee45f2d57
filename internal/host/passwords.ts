// A user's password and its lock, as shadow(5) keeps them.
import { Failure } from "../platform/failure.ts";
import { sha256 } from "../platform/files/digest.ts";
import { accountTool, option, setPasswordHash } from "./account-tools.ts";
import type { Password, User } from "./accounts.ts";
import type { ResourceContext, Step } from "./resource/resource-type.ts";
import { isRemembered, rememberSecret } from "./resource/write-only.ts";

export interface PasswordArguments {
  readonly name: string;
  readonly password_hash_wo?: string;
  readonly password_hash_wo_version?: string;
  readonly locked?: boolean;
}

type Context = ResourceContext<PasswordArguments>;

/** A locked password still lets an SSH key in. To lock the account, usermod(8) has it expire on this day too. */
const EXPIRED = "1";

/** What useradd leaves. */
const NO_PASSWORD: Password = { hash: "!", expiry: "" };

const withoutLock = (hash: string): string => hash.replace(/^!+/, "");

/** "!" alone is no password. To unlock it would let anyone in. */
const hasLockedPassword = ({ hash }: Password): boolean => hash.startsWith("!") && !/^[!*]+$/.test(hash);

/** Null for an account that is neither wholly locked nor wholly open. */
export function isLocked(password: Password): boolean | null {
  if (password.expiry === EXPIRED) return password.hash.startsWith("!") || null;
  return hasLockedPassword(password) ? null : false;
}

async function passwordOf({ args, machine }: Context): Promise<Password> {
  const password = await machine.accounts.password(args.name);
  if (password) return password;
  const detail = `It has no entry in /etc/shadow on ${machine.namespace.name}. pwconv(8) adds one for a local user.`;
  throw new Failure(`Cannot manage the password of ${args.name}`, detail);
}

/** For a user that exists, or else for the one that the steps before these create. */
export async function passwordSteps(context: Context, user: User | undefined): Promise<Step[]> {
  const { password_hash_wo: hash, locked } = context.args;
  if (hash === undefined && locked === undefined) return [];
  const found = user ? await passwordOf(context) : NO_PASSWORD;
  const setting = hash === undefined ? [] : await hashSteps(context, hash, found);
  if (locked === undefined || locked === isLocked(found)) return setting;
  if (locked && user) await refuseLockOut(context, user);
  // A new password must not open the account for a moment.
  return locked
    ? [{ done: "locked", run: () => lock(context) }, ...setting]
    : [...setting, { done: "unlocked", run: () => unlock(context) }];
}

/** With a version, the hash may be another on each run, so only a new version or drift has it set. */
async function hashSteps(context: Context, hash: string, found: Password): Promise<Step[]> {
  const { args, before, machine } = context;
  const version = args.password_hash_wo_version;
  const isSameVersion = version !== undefined && version === before?.password_hash_wo_version;
  const remember = async (): Promise<void> => {
    if (version !== undefined) await rememberSecret(context, sha256(withoutLock(hash)));
  };
  if (found.hash === hash || found.hash === `!${hash}`) {
    if (!isSameVersion) await remember();
    return [];
  }
  if (isSameVersion && found.hash !== "" && (await isRemembered(context, sha256(withoutLock(found.hash))))) return [];
  const run = async (): Promise<void> => {
    const staysLocked = !hash.startsWith("!") && (args.locked ?? isLocked(await passwordOf(context)) !== false);
    await setPasswordHash(machine, args.name, staysLocked ? `!${hash}` : hash);
    await remember();
  };
  return [{ note: "its password will be set", done: "password set", run }];
}

/** An expired account can use neither sudo nor SSH, so cairn could not take this back. */
async function refuseLockOut({ machine }: Context, { uid, name }: User): Promise<void> {
  if (machine.namespace.root !== undefined) return;
  const sudoer = await machine.runOrFail("sh", { argv: ["sh", "-c", 'echo "$SUDO_UID"'], output: "answer" });
  if (uid !== 0 && uid !== machine.system.uid && String(uid) !== sudoer.trim()) return;
  const detail = `cairn works as ${name} on ${machine.namespace.name}, and would be locked out. To turn off only its password, set password_hash_wo = "!".`;
  throw new Failure("Refusing to lock the account", detail, "locked");
}

async function lock(context: Context): Promise<void> {
  const { args, machine, privateData } = context;
  const { hash, expiry } = await passwordOf(context);
  await accountTool(
    machine,
    "usermod",
    [...(hash.startsWith("!") ? [] : ["--lock"]), ...option("expiredate", EXPIRED)],
    args.name,
  );
  if (expiry !== EXPIRED) privateData.expiry = expiry || undefined;
}

async function unlock(context: Context): Promise<void> {
  const { args, machine, privateData } = context;
  const password = await passwordOf(context);
  if (hasLockedPassword(password)) {
    if (password.hash.startsWith("!!")) await setPasswordHash(machine, args.name, withoutLock(password.hash));
    else await accountTool(machine, "usermod", ["--unlock"], args.name);
  }
  if (password.expiry === EXPIRED)
    await accountTool(machine, "usermod", option("expiredate", privateData.expiry ?? ""), args.name);
  privateData.expiry = undefined;
}
