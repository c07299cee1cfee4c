import { chunk } from 'es-toolkit';
import { DEEDS_KEPT_MS, type Deed } from '../domain/deed.ts';
import { entryKey } from '../domain/throttle.ts';
import type { PassSave } from '../engine/ports.ts';
import type { Command } from './atomic.ts';
import { difference, FIELDS_IN_A_COMMAND, hashWrites } from './hashes.ts';
import { appendEvents, jobWrites, markUnsent } from './job-writes.ts';
import type { Keys } from './keys.ts';

export function passWrites(keys: Keys, save: PassSave): Command[] {
  const { clusterId, changes = [], shelved = [], snapshots, ledger, abandoned, watch } = save;
  const cluster = keys.cluster(clusterId);
  const commands = changes.flatMap((change) => jobWrites(keys, change));
  for (const [job, snapshot] of snapshots ?? [])
    commands.push(['HSET', keys.job(job), 'snapshot', JSON.stringify(snapshot)]);
  for (const { job, place, run } of shelved) commands.push(['HSET', keys.shelves(job), place, JSON.stringify(run)]);
  commands.push(...deedWrites(keys.deeds(clusterId), save.deeds ?? []));
  if (ledger) commands.push(...ledgerWrites(keys.ledger(clusterId), ledger));
  if (abandoned) commands.push(['HSET', cluster, 'abandoned', JSON.stringify(abandoned)]);
  if (watch) commands.push(['HSET', cluster, 'watch', JSON.stringify(watch.record)]);
  if (watch?.events.length) {
    commands.push(...appendEvents(keys, { clusterId }, watch.events), markUnsent(keys, { clusterId }));
  }
  return commands;
}

const deedWrites = (key: string, deeds: readonly Deed[]): Command[] => [
  ...deeds.slice(0, 1).map(({ at }) => ['ZREMRANGEBYSCORE', key, '-inf', at - DEEDS_KEPT_MS]),
  ...chunk(deeds, FIELDS_IN_A_COMMAND).map((some) => [
    'ZADD',
    key,
    ...some.flatMap((deed) => [deed.at, JSON.stringify(deed)]),
  ]),
];

function ledgerWrites(key: string, { before, after }: NonNullable<PassSave['ledger']>): Command[] {
  const byKey = (entries: typeof before) => new Map(entries.map((entry) => [entryKey(entry), entry]));
  return hashWrites(key, difference(byKey(before), byKey(after)));
}
