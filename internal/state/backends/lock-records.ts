// Locks that are records in some store, and so outlive a run that dies.
import { parseLockInfo } from "../lock.ts";
import { LockLost, type Busy, type Held, type LockInfo } from "../storage.ts";

export interface LockRecord {
  /** False if there is one already. */
  create(text: string): Promise<boolean>;
  read(): Promise<string | undefined>;
  /** `text` is what it was just seen to hold. */
  delete(text: string): Promise<void>;
}

/** Takes all the records or none. */
export async function takeRecords(records: readonly LockRecord[], info: LockInfo): Promise<Held | Busy> {
  const taken: LockRecord[] = [];
  const release = async (): Promise<void> => {
    await deleteRecords(taken, info.ID);
  };
  try {
    for (const record of records) {
      const holder = (await record.create(JSON.stringify(info))) ? info : parseLockInfo(await record.read());
      // When an answer is lost, the retry finds this run's own record.
      if (holder.ID !== info.ID) {
        await release();
        return { kind: "busy", holder, endsWithHolder: false };
      }
      taken.push(record);
    }
  } catch (error) {
    await Promise.allSettled([release()]);
    throw error;
  }
  const verify = async (): Promise<void> => {
    for (const record of records) {
      const { ID, Who = "another run" } = parseLockInfo(await record.read());
      if (ID !== info.ID) throw new LockLost(ID === undefined ? "it was removed" : `${Who} has it now`);
    }
  };
  return { kind: "held", verify, release };
}

export async function forceRecords(records: readonly Omit<LockRecord, "create">[], id: string): Promise<void> {
  const holders = await deleteRecords(records, id);
  if (holders.includes(id)) return;
  throw new Error(holders.length === 0 ? "It is not locked" : `Its lock has the ID "${holders[0]}", and not "${id}"`);
}

/** Deletes those with this ID, and gives the IDs of all that there were. */
async function deleteRecords(records: readonly Omit<LockRecord, "create">[], id: string): Promise<string[]> {
  const holders: string[] = [];
  for (const record of records) {
    const text = await record.read();
    if (text === undefined) continue;
    holders.push(parseLockInfo(text).ID ?? "");
    if (holders.at(-1) === id) await record.delete(text);
  }
  return holders;
}
