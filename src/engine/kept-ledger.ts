import { entryKey, type LedgerEntry } from '../domain/throttle.ts';
import { reopen } from './ledger.ts';
import type { Books, PassSave, Store } from './ports.ts';

type Ledger = Books['ledger'];

/** A worker's own copy of the throttle ledger. It spares reads, and outlives the writes that a Redis failover loses. */
export function keepLedger(store: Store, clusterId: string) {
  let kept: { epoch: number; ledger: Ledger; isCurrent: boolean } | undefined;

  async function save(what: PassSave & { ledger: object }) {
    if (kept) kept.isCurrent = false;
    const outcome = await store.savePass(what);
    if (outcome === 'saved') kept = { epoch: what.epoch, ledger: what.ledger.after, isCurrent: true };
    return outcome;
  }

  /** Gives nothing to a worker that has been replaced. */
  async function ledgerAt(epoch: number): Promise<Ledger | undefined> {
    // Within an epoch nobody else writes the ledger.
    if (kept?.epoch === epoch && kept.isCurrent) return kept.ledger;
    const before = await store.ledger(clusterId);
    // A gap between epochs was another worker's turn, and Redis knows best what that one did.
    const lost = kept && epoch <= kept.epoch + 1 ? missingFrom(before, kept.ledger) : [];
    if (lost.length === 0) {
      kept = { epoch, ledger: before, isCurrent: true };
      return before;
    }
    const after = reopen(before, lost);
    return (await save({ clusterId, epoch, ledger: { before, after } })) === 'saved' ? after : undefined;
  }

  return { save, ledgerAt };
}

function missingFrom(stored: Ledger, remembered: Ledger): LedgerEntry[] {
  const isSet = ({ restoredAt }: LedgerEntry) => restoredAt === undefined;
  const values = new Map(stored.filter(isSet).map((entry) => [entryKey(entry), entry.ours[0]]));
  return remembered.filter((entry) => isSet(entry) && values.get(entryKey(entry)) !== entry.ours[0]);
}
