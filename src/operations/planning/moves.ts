import { type BrokerId, partitionsIn, type Replicas } from '../../domain/cluster.ts';
import { present } from '../../domain/errors.ts';
import { blockedSubjects, blocker, blocks, type Finding, waive } from '../../domain/findings.ts';
import { raise } from '../../domain/maps.ts';
import { isProtected } from '../../domain/policy.ts';
import { brokerResource, isLive, resourceKey, type Seen } from '../../domain/seen.ts';
import { judge } from '../../placement/judge.ts';
import { bytesByTarget } from '../../steps/disk-checks.ts';
import type { Elect } from '../../steps/elect.ts';
import type { Step } from '../../steps/kinds.ts';
import { checkMoves, type Moves } from '../../steps/move-checks.ts';
import { coursesOf, type Reassign } from '../../steps/reassign.ts';
import type { Terms } from '../command.ts';
import type { MoveFacts } from '../reading/facts.ts';
import { checkClusterRights, checkUnprotected } from './checks.ts';
import { type Draft, taskFor } from './draft.ts';
import { deadBrokerWarnings, rackWarnings, sharedRateWarnings } from './move-warnings.ts';
import type { Survey } from './survey.ts';

/** Each can turn to other topics that are blocked too, and takes as long as the first. */
const MOST_RETRIES = 4;

/** Where one topic's replicas should go. */
export type Placed = Pick<Reassign, 'topic' | 'from' | 'to'> & {
  before?: Step[];
  /** Which present leaders give way to the preferred one, even where that does not change. */
  unseat?: (leader: BrokerId) => boolean;
};

/**
 * Turns a placement into checked tasks. `earlier` holds what the operation has already found. Topics that the checks
 * block are taken out and the rest placed again, a few times if need be. The brokers' loads are those of what will run.
 */
export function planMoves(
  facts: MoveFacts,
  survey: Survey,
  terms: Terms,
  candidates: readonly string[],
  earlier: readonly Finding[],
  place: (topics: readonly string[]) => Placed[],
): Required<Pick<Draft, 'tasks' | 'findings' | 'brokers'>> {
  const { seen } = facts;
  const { sites } = survey;
  const clearOf = (findings: readonly Finding[]) => {
    const blocked = blockedSubjects(waive(findings, terms.pacing.accept));
    return candidates.filter((topic) => !blocked.has(topic));
  };
  let refused: Finding[] = [];
  let final = check(facts, terms, place(clearOf(earlier)));
  for (let left = MOST_RETRIES; left > 0 && final.findings.some(blocks); left--) {
    refused = refused.concat(final.findings.filter(blocks));
    final = check(facts, terms, place(clearOf([...earlier, ...refused])));
  }

  const steps = final.passed.map(({ step }) => step);
  const targets = new Map(steps.map(({ topic, to }) => [topic, to]));
  const { loads, faults } = judge(sites, withTargets(survey, targets));
  const fault = faults.find(({ topic }) => targets.has(topic));
  if (fault) throw new Error(`The placement is faulty: ${JSON.stringify(fault)}`);

  return {
    tasks: final.passed.map(({ step, steps: all }) => taskFor(seen, step.topic, all)),
    findings: [
      ...waive(earlier, terms.pacing.accept),
      ...refused,
      ...final.findings,
      ...deadBrokerWarnings(sites),
      ...rackWarnings(seen, sites, steps),
      ...(terms.pacing.throttle === null ? [] : sharedRateWarnings(seen, steps)),
    ],
    brokers: loads.map(({ id, before, after }) => ({
      id,
      rack: sites.find((site) => site.id === id)?.rack,
      before,
      after,
    })),
  };
}

/** Every partition, new ones included, with where it will be. One at a time, so that they are never all in memory. */
function* withTargets({ pieces }: Survey, targets: ReadonlyMap<string, readonly Replicas[]>) {
  for (const [topic, today] of pieces) {
    const planned = targets.get(topic) ?? today.map(({ replicas }) => replicas);
    for (let partition = 0; partition < planned.length; partition++) {
      const { replicas, isr, bytes } = today[partition] ?? { replicas: [], isr: [], bytes: 0 };
      yield { topic, partition, replicas, isr, bytes, target: present(planned[partition]) };
    }
  }
}

function check(facts: MoveFacts, terms: Terms, placements: readonly Placed[]) {
  const { seen } = facts;
  const { maxDisk, throttle, accept } = terms.pacing;
  const incoming = new Map<BrokerId, number>();
  const findings: Finding[] = [];
  const passed: { step: Reassign; steps: Step[] }[] = [];
  for (const placed of placements) {
    const step = reassignOf(seen, placed);
    const steps = [...(placed.before ?? []), ...movesAndElections(seen, placed, step)];
    if (steps.length === 0) continue;
    const moves = {
      topic: step.topic,
      courses: coursesOf(step),
      seen,
      maxDisk,
      throttled: throttle !== null,
      incoming,
    };
    const reassigns = steps.some(({ kind }) => kind === 'reassign' || kind === 'elect');
    const found = reassigns ? waive([...checkAllowed(facts, terms, moves), ...checkMoves(moves)], accept) : [];
    findings.push(...found);
    if (found.some(blocks)) continue;
    passed.push({ step, steps });
    for (const [broker, size] of bytesByTarget(moves)) raise(incoming, broker, size);
  }
  return { findings, passed };
}

function checkAllowed({ seen, rights }: MoveFacts, { policy, pacing }: Terms, { topic, courses }: Moves): Finding[] {
  if (courses.some(({ from, to }) => to.length < from.length) && isProtected(policy, topic)) {
    return checkUnprotected(policy, topic);
  }
  const throttles = pacing.throttle !== null && courses.some((course) => course.added.length > 0);
  const lacking = checkClusterRights(
    rights,
    topic,
    throttles ? ['alter', 'describeConfigs', 'alterConfigs'] : ['alter'],
  );
  return lacking.length > 0 || !throttles ? lacking : checkRatesReadable(seen, topic);
}

/** A rate that cannot be read could not be put back. */
function checkRatesReadable(seen: Seen, topic: string): Finding[] {
  for (const { id } of seen.brokers) {
    const answer = seen.settings.get(resourceKey(brokerResource(id)));
    if (answer?.ok !== false || answer.failure.transient) continue;
    const message = `broker ${id} hides its settings (${answer.failure.message}), so a copy cannot be throttled. Say throttle=off, if it can bear that.`;
    return [blocker('forbidden', topic, message)];
  }
  return [];
}

function reassignOf(seen: Seen, { topic, from, to }: Placed): Reassign {
  const sizes = present(seen.sizes.get(topic));
  const bytes = from.map((_, partition) => sizes[partition] ?? 0);
  const down = new Set<BrokerId>();
  for (const replicas of from) for (const broker of replicas) if (!isLive(seen, broker)) down.add(broker);
  return { kind: 'reassign', topic, from, to, bytes, down: down.size > 0 ? [...down] : undefined };
}

/** A move that changes a preferred leader ends with an election, which Kafka would hold minutes later or never. */
export function movesAndElections(seen: Seen, placed: Placed, step = reassignOf(seen, placed)): Step[] {
  const { topic, from, to, unseat } = placed;
  const states = partitionsIn(seen, topic);
  const leaders: Elect['leaders'] = [];
  to.forEach((replicas, partition) => {
    const preferred = replicas[0];
    if (preferred === undefined) return;
    const { leader, isr } = states[partition] ?? {};
    const usurped = leader !== undefined && leader !== preferred && isr?.includes(preferred) && unseat?.(leader);
    if (usurped || preferred !== from[partition]?.[0]) leaders.push({ partition, leader: preferred });
  });
  const election: Step[] = leaders.length > 0 ? [{ kind: 'elect', topic, leaders }] : [];
  return coursesOf(step).length > 0 ? [step, ...election] : election;
}
