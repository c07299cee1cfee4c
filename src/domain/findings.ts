import * as z from 'zod';
import { matches } from './names.ts';

/**
 * Every blocker. `waivable` ones give way to `accept=`; the rest would lose acknowledged data or cannot work.
 * `passing` ones usually clear by themselves, so a running job waits for them where a plan would leave the topic out.
 */
export const BLOCKERS = {
  'broker-down': { passing: true },
  'comes-back': {},
  'compact-only': {},
  cordoned: {},
  compacted: { waivable: true },
  disk: { waivable: true },
  'disk-full': {},
  'disk-unknown': { waivable: true, passing: true },
  emptied: { waivable: true },
  exists: {},
  forbidden: {},
  gone: {},
  'in-sync': { passing: true },
  lagging: { waivable: true, passing: true },
  'live-group': {},
  'live-readers': { waivable: true },
  'min-isr': {},
  migrating: {},
  'mixed-keys': { waivable: true },
  moving: {},
  'no-evidence': { passing: true },
  offline: { passing: true },
  'out-of-range': {},
  partitioner: {},
  permission: {},
  protected: {},
  racks: { waivable: true },
  'read-only': {},
  'recent-writes': { waivable: true },
  'recently-deleted': {},
  'in-use': { waivable: true },
  skew: { waivable: true },
  streams: { waivable: true },
  'too-few-brokers': {},
  'uneven-replicas': {},
  unread: { waivable: true },
} satisfies Record<string, { waivable?: true; passing?: true }>;

export const WAIVABLE = Object.entries(BLOCKERS).flatMap(([code, kind]) => ('waivable' in kind ? [code] : []));
const PASSING = Object.entries(BLOCKERS).flatMap(([code, kind]) => ('passing' in kind ? [code] : []));

/** `subject` is the topic, the `topic:partition` or the broker that it is about.
 * A finding without one is about the whole plan. */
export const Finding = z.object({
  level: z.enum(['warning', 'blocker', 'waived']),
  code: z.string(),
  subject: z.string().optional(),
  message: z.string(),
});
export type Finding = z.infer<typeof Finding>;

export const blocker = (code: keyof typeof BLOCKERS, subject: string | undefined, message: string): Finding => ({
  level: 'blocker',
  code,
  subject,
  message,
});

export const warning = (code: string, subject: string | undefined, message: string): Finding => ({
  level: 'warning',
  code,
  subject,
  message,
});

export const blocks = (finding: Finding): boolean => finding.level === 'blocker';

export const isPassing = (finding: Finding): boolean => PASSING.includes(finding.code);

/** Each waiver is `code` or `code:<glob>`. */
export function waive(findings: readonly Finding[], waivers: readonly string[]): Finding[] {
  const covers = (waiver: string, { code, subject = '' }: Finding) => {
    const [accepted, glob = '*'] = waiver.split(':');
    return accepted === code && WAIVABLE.includes(code) && matches(glob, subject);
  };
  return findings.map((finding) =>
    blocks(finding) && waivers.some((waiver) => covers(waiver, finding)) ? { ...finding, level: 'waived' } : finding,
  );
}

export const blockedSubjects = (findings: readonly Finding[]): Set<string> =>
  new Set(findings.filter(blocks).flatMap(({ subject }) => subject ?? []));
