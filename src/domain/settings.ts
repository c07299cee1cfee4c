import type { Settings } from './cluster.ts';
import { bytes, clip, duration } from './wording.ts';

/** A resource's own values; null is unset. */
export type Values = Readonly<Record<string, string | null>>;

/** Kafka reads `Compact, delete` and `0.50`, and gives them back tidied. */
function canonical(value: string): string {
  const tidied = value.toLowerCase().replace(/\s/g, '');
  if (/^[+-]?\d+$/.test(tidied)) return String(BigInt(tidied));
  return tidied && !Number.isNaN(Number(tidied)) ? String(Number(tidied)) : tidied;
}

export const sameValue = (a: string | null | undefined, b: string | null | undefined): boolean =>
  a === b || (typeof a === 'string' && typeof b === 'string' && canonical(a) === canonical(b));

/** The value that will be in force. Nothing, where unsetting uncovers a value that Kafka does not show. */
export function effective(settings: Settings, changes: Values, key: string): string | undefined {
  const today = settings[key];
  const change = changes[key];
  return change === undefined ? today?.value : (change ?? (today?.own ? today.beneath : today?.value));
}

export const hasPolicy = (value: string | undefined, policy: 'compact' | 'delete'): boolean =>
  value?.toLowerCase().includes(policy) === true;

/** A limit of retention, where a negative one is none. One that is unknown counts as the tightest. */
export const limitOf = (value: string | undefined): number => (Number(value) < 0 ? Infinity : Number(value ?? 0));

/** Whether a change of one of these deletes records, and which, depends on the others. */
export const RETENTION_KEYS = [
  'cleanup.policy',
  'retention.ms',
  'retention.bytes',
  'delete.retention.ms',
  'min.compaction.lag.ms',
  'remote.storage.enable',
];

/** Why a change lets Kafka delete records that it would have kept, and whether only those past retention. */
export function whyErases(settings: Settings, changes: Values): { why: string; reach: 'expired' | 'any' } | undefined {
  const [before, after] = [(key: string) => settings[key]?.value, (key: string) => effective(settings, changes, key)];
  const has = (when: typeof before, policy: 'compact' | 'delete') => hasPolicy(when('cleanup.policy'), policy);
  const lowers = (...keys: string[]) =>
    keys.some((key) => key in changes && limitOf(after(key)) < limitOf(before(key)));
  const isTiered = (when: typeof before) => sameValue(when('remote.storage.enable'), 'true');

  const reasons = [
    [!has(before, 'compact') && has(after, 'compact'), 'any', "Compaction deletes all but each key's latest value."],
    [
      has(after, 'compact') && lowers('delete.retention.ms', 'min.compaction.lag.ms'),
      'any',
      'Compaction will delete tombstones and older values sooner.',
    ],
    [isTiered(before) && !isTiered(after), 'any', 'Turning tiered storage off deletes the remote records.'],
    [
      isTiered(after) && lowers('retention.bytes'),
      'any',
      'A lower size limit deletes remote records too, and Steward cannot see their size.',
    ],
    [
      has(before, 'compact') && !has(after, 'compact'),
      'expired',
      "Without compaction, retention deletes even a key's latest value.",
    ],
    [
      !has(before, 'delete') && has(after, 'delete'),
      'expired',
      "With the delete policy, retention deletes even a key's latest value.",
    ],
    [
      has(after, 'delete') && lowers('retention.ms', 'retention.bytes'),
      'expired',
      'Shorter retention deletes records.',
    ],
  ] as const;
  const reason = reasons.find(([applies]) => applies);
  return reason && { reach: reason[1], why: reason[2] };
}

/** With what a count of milliseconds or bytes comes to. */
export function showValue(key: string, value: string): string {
  const amount = Number(value);
  if (key.endsWith('.ms') && amount >= 0 && amount < 2 ** 53)
    return amount < 1000 ? `${value} ms` : `${value} (${duration(amount)})`;
  return key.endsWith('.bytes') && amount >= 1000 && amount < 2 ** 53 ? `${value} (${bytes(amount)})` : clip(value, 60);
}
