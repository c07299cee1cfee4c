import type { BrokerId, Right } from '../domain/cluster.ts';
import { present } from '../domain/errors.ts';
import { blockedSubjects, blocker, blocks, type Finding, waive } from '../domain/findings.ts';
import { added } from '../domain/flight.ts';
import { isProtected } from '../domain/policy.ts';
import { partitionBytes, type Seen } from '../domain/seen.ts';
import { list, partitionsNamed } from '../domain/wording.ts';
import { judge } from '../placement/judge.ts';
import type { Step } from '../steps/kinds.ts';
import { bytesByTarget, checkMoves } from '../steps/move-checks.ts';
import type { Task } from '../steps/plan.ts';
import { coursesOf, type Reassign } from '../steps/reassign.ts';
import type { Draft, Terms } from './command.ts';
import { deadBrokerWarnings, rackWarnings, sharedRateWarnings } from './move-warnings.ts';
import { piecesOf, sitesOf } from './sites.ts';

export type MoveFacts = { seen: Seen; rights: ReadonlySet<Right> };

/** Where one topic's replicas should go, and any steps that come first. */
export type Placed = Pick<Reassign, 'topic' | 'from' | 'to'> & { before?: Step[] };

export const taskFor = (seen: Seen, topic: string, steps: Step[]): Task => ({
  name: topic,
  topics: [{ name: topic, id: present(seen.topics.get(topic)).id }],
  steps,
});

export function checkNotMoving(seen: Seen, topic: string): Finding[] {
  const partitions = [...(seen.moves.get(topic)?.keys() ?? [])].sort((a, b) => a - b);
  const message = `another reassignment is moving ${partitionsNamed(partitions)}. Retry when it ends.`;
  return partitions.length > 0 ? [blocker('moving', topic, message)] : [];
}

/**
 * Turns a placement into checked tasks. `earlier` holds what the operation has already found. Topics that the checks
 * block are taken out and the rest placed again, so that the balance is that of what will really run.
 */
export function planMoves(
  facts: MoveFacts,
  terms: Terms,
  candidates: readonly string[],
  earlier: readonly Finding[],
  place: (topics: readonly string[]) => Placed[],
): Required<Pick<Draft, 'tasks' | 'findings' | 'brokers'>> {
  const { seen } = facts;
  const clearOf = (findings: readonly Finding[]) => {
    const blocked = blockedSubjects(waive(findings, terms.pacing.accept));
    return candidates.filter((topic) => !blocked.has(topic));
  };
  const first = check(facts, terms, place(clearOf(earlier)));
  const refused = first.findings.filter(blocks);
  const final = refused.length > 0 ? check(facts, terms, place(clearOf([...earlier, ...refused]))) : first;

  const sites = sitesOf(seen, terms.pacing.maxDisk);
  const steps = final.passed.map(({ step }) => step);
  const targets = new Map(steps.map(({ topic, to }) => [topic, to]));
  const pieces = [...seen.topics.keys()].flatMap((topic) => {
    const today = piecesOf(seen, topic);
    const planned = targets.get(topic) ?? today.map(({ replicas }) => replicas);
    return planned.map((target, partition) => ({
      ...(today[partition] ?? { topic, partition, replicas: [], isr: [], bytes: 0 }),
      target,
    }));
  });
  const { loads, faults } = judge(sites, pieces);
  const fault = faults.find(({ topic }) => targets.has(topic));
  if (fault) throw new Error(`The placement is faulty: ${JSON.stringify(fault)}`);

  return {
    tasks: final.passed.map(({ step, before }) => taskFor(seen, step.topic, [...before, ...movesAndElections(step)])),
    findings: [
      ...earlier,
      ...(final === first ? [] : refused),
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

function check(facts: MoveFacts, terms: Terms, placements: readonly Placed[]) {
  const { seen } = facts;
  const { maxDisk, throttle, accept } = terms.pacing;
  const incoming = new Map<BrokerId, number>();
  const findings: Finding[] = [];
  const passed: { step: Reassign; before: Step[] }[] = [];
  for (const { topic, from, to, before = [] } of placements) {
    const bytes = from.map((_, partition) => partitionBytes(seen, topic, partition));
    const step: Reassign = { kind: 'reassign', topic, from, to, bytes };
    const moves = { topic, courses: coursesOf(step), seen, maxDisk, throttled: throttle !== null, incoming };
    const found =
      moves.courses.length > 0 ? waive([...checkAllowed(facts, terms, step), ...checkMoves(moves)], accept) : [];
    findings.push(...found);
    if (found.some(blocks) || (moves.courses.length === 0 && before.length === 0)) continue;
    passed.push({ step, before });
    for (const [broker, size] of bytesByTarget(moves)) incoming.set(broker, (incoming.get(broker) ?? 0) + size);
  }
  return { findings, passed };
}

function checkAllowed({ rights }: MoveFacts, { policy, pacing }: Terms, step: Reassign): Finding[] {
  const courses = coursesOf(step);
  if (isProtected(policy, step.topic) && courses.some(({ from, to }) => to.length < from.length)) {
    return [blocker('protected', step.topic, 'a protected topic can gain replicas or move, and no more.')];
  }
  const throttles = pacing.throttle !== null && courses.some((course) => added(course).length > 0);
  return checkClusterRights(rights, step.topic, throttles ? ['alter', 'describeConfigs', 'alterConfigs'] : ['alter']);
}

export function checkClusterRights(rights: ReadonlySet<Right>, subject: string, needed: readonly Right[]): Finding[] {
  const missing = needed
    .filter((right) => !rights.has(right))
    .map((right) => right.replace(/^./, (c) => c.toUpperCase()));
  const message = `Steward's account lacks ${list(missing)} on the cluster. Grant it, and ask again.`;
  return missing.length > 0 ? [blocker('permission', subject, message)] : [];
}

function movesAndElections(step: Reassign): Step[] {
  const courses = coursesOf(step);
  const leaders = courses.flatMap(({ partition, from, to: [leader] }) =>
    leader === undefined || leader === from[0] ? [] : { partition, leader },
  );
  const election: Step[] = leaders.length > 0 ? [{ kind: 'elect', topic: step.topic, leaders }] : [];
  return courses.length > 0 ? [step, ...election] : [];
}
