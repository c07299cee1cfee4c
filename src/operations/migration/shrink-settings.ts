import { mapValues, pickBy } from 'es-toolkit';
import type { Settings } from '../../domain/cluster.ts';
import { ownValue } from '../../domain/seen.ts';
import { THROTTLE_KEYS } from '../../domain/throttle.ts';
import type { Migrate } from '../../steps/migrate/memo.ts';

const NO_LIMIT = '9223372036854775807';
/** Above any batch that re-encoding can make, and under a broker's limit on a whole request. */
const ANY_BATCH_BYTES = 64 * 2 ** 20;

/** Values under which Kafka takes a copied record as it is. Which of the three limits exist depends on its version. */
const PERMISSIVE: Record<string, (today: string) => string> = {
  'message.timestamp.type': () => 'CreateTime',
  'message.timestamp.before.max.ms': () => NO_LIMIT,
  'message.timestamp.after.max.ms': () => NO_LIMIT,
  'message.timestamp.difference.max.ms': () => NO_LIMIT,
  'max.message.bytes': (today) => String(Math.max(Number(today), ANY_BATCH_BYTES)),
};

/** The new topic's settings at its creation, and those of them that change at cut-over. */
export function settingsForCopy(old: Settings, from: number, to: number, forward: boolean) {
  const own = mapValues(
    pickBy(old, (setting, key) => setting.own && !THROTTLE_KEYS.topic.includes(key)) as Settings,
    ({ value }) => value,
  );
  // These limits are for each partition, so even an inherited one must grow.
  const scaled = ['retention.bytes', 'local.retention.bytes'].flatMap((key) => {
    const limit = BigInt(old[key]?.value ?? -1);
    const grown = (limit * BigInt(from) + BigInt(to - 1)) / BigInt(to);
    return limit > 0n ? [[key, grown < BigInt(NO_LIMIT) ? String(grown) : NO_LIMIT] as const] : [];
  });
  const heldBack: Migrate['heldBack'] = Object.fromEntries(
    Object.entries(forward ? PERMISSIVE : {}).flatMap(([key, permit]) => {
      const today = old[key]?.value;
      return today === undefined || permit(today) === today
        ? []
        : [[key, { until: permit(today), after: ownValue(old, key) }]];
    }),
  );
  const lasting = { ...own, ...Object.fromEntries(scaled) };
  return { settings: { ...lasting, ...mapValues(heldBack, ({ until }) => until) }, scaled, heldBack };
}
