import { sumBy, uniq } from 'es-toolkit';
import { leftThrottle } from '../../alerts/watch/left-throttle.ts';
import type { Scene } from '../../alerts/watch/rule.ts';
import { isExpected } from '../../domain/errors.ts';
import { flightsOf } from '../../domain/job.ts';
import { fullStop, list } from '../../domain/wording.ts';
import { healthCard } from '../../views/health.ts';
import { type Looking, look } from '../command.ts';
import { cluster } from '../grammar/fields.ts';
import type { Check } from '../health/check.ts';
import {
  ailingBrokers,
  deadBrokers,
  failingWrites,
  fullDisks,
  offlinePartitions,
  offsetsOutOfRange,
  strayMoves,
  strayThrottles,
} from '../health/faults.ts';
import { rackSpread, thinReplication, unevenData, unevenLeaders } from '../health/risks.ts';
import { surveyOf } from '../planning/survey.ts';
import { hiddenGroups, lookAt, silentDisks } from '../reading/glance.ts';
import { judgeAsIs, loadsOf } from '../reading/loads.ts';
import { observe } from '../reading/observe.ts';
import { observeScene } from '../reading/scene.ts';

/** Within a level, a cause comes before its effects. */
const CHECKS: readonly Check[] = [
  deadBrokers,
  ailingBrokers,
  offlinePartitions,
  failingWrites,
  fullDisks,
  offsetsOutOfRange,
  thinReplication,
  rackSpread,
  strayThrottles,
  strayMoves,
  unevenData,
  unevenLeaders,
];

export const health = look({
  name: 'health',
  summary: 'finds what is wrong or at risk, with the command that fixes each',
  example: '',
  fields: { cluster },
  async report(args, looking) {
    const { kafka, policy, audience } = await lookAt(args, looking);
    const { unread, ...sight } = await observeScene(kafka);
    const known = { layout: () => Promise.resolve(sight), moves: () => Promise.resolve([...(sight.moves ?? [])]) };
    const [seen, hidden, books] = await Promise.all([
      observe({ ...kafka, ...known }, { focus: () => [] }),
      hiddenGroups(kafka),
      readBooks({ ...sight, ledger: [] }, looking),
    ]);
    const scene = { ...sight, ledger: books?.ledger ?? [] };
    const survey = surveyOf(seen, policy.maxDisk);
    const judged = judgeAsIs(survey);
    const loads = loadsOf(seen, survey, judged);
    return healthCard(audience, {
      ailments: CHECKS.flatMap((check) => check({ scene, seen, survey, judged, loads, policy, jobs: books?.jobs })),
      brokers: loads.length,
      topics: seen.topics.size,
      partitions: sumBy([...seen.topics.values()], ({ partitions }) => partitions.length),
      copying: books?.jobs.filter((job) => flightsOf(job).length > 0).map(({ id }) => id) ?? [],
      unread: [...unreadParts(scene, unread), ...hidden, ...silentDisks(seen), ...unreadSettings(scene)],
    });
  },
});

/** Redis is asked only when there is a move or a throttle whose owner it may know. Nothing, if it does not answer. */
async function readBooks(scene: Scene, { history }: Looking) {
  if (!scene.moves?.length && leftThrottle.find(scene).length === 0) return { jobs: [], ledger: [] };
  try {
    const past = await history();
    const [jobs, ledger] = await Promise.all([past.unfinished(), past.ledger(scene.clusterId)]);
    return { jobs: jobs.filter(({ clusterId }) => clusterId === scene.clusterId), ledger };
  } catch (error) {
    if (isExpected(error)) return undefined;
    throw error;
  }
}

function unreadParts({ moves, readers }: Scene, reasons: readonly string[]): string[] {
  const parts = [...(moves ? [] : ['moves']), ...(readers ? [] : ['groups'])];
  return reasons.length > 0
    ? [`${list(parts) || 'offsets or settings'}: ${uniq(reasons).map(fullStop).join(' ')}`]
    : [];
}

function unreadSettings({ settings }: Scene): string[] {
  const failed = [...settings].flatMap(([key, answer]) => (answer.ok ? [] : { key, ...answer.failure }));
  const names = failed.map(({ key }) => key.replace(/^topic:/, '').replace(':', ' '));
  return failed.slice(0, 1).map(({ message }) => `the settings of ${list(names)}: ${message}`);
}
