import { mapValues, pickBy } from 'es-toolkit';
import * as z from 'zod';
import { blocker, blocks, type Finding, isPassing, waive } from '../domain/findings.ts';
import { isRegistered, ownValue, type Seen, settingsOf } from '../domain/seen.ts';
import { limitOf, sameValue } from '../domain/settings.ts';
import { Resource, THROTTLE_KEYS } from '../domain/throttle.ts';
import { type Evidence, logsOf } from '../domain/usage.ts';
import { clip, list } from '../domain/wording.ts';
import { cutsIn, Erasure, newlyBehind } from './erasure.ts';
import { checkMinIsr } from './min-isr.ts';
import { firstKept, Retention, whyReachIsUnknown } from './retention.ts';
import { heldBy, type StepKind, send } from './step.ts';

/** The resource's own values; null is unset. */
const Values = z.record(z.string(), z.string().nullable());

export const Configure = z.object({
  kind: z.literal('configure'),
  resource: Resource,
  from: Values,
  to: Values,
  /** The values in force, inherited ones included, by which the plan judged what the change deletes. */
  assumes: z.record(z.string(), z.string()).optional(),
  /** Why the new values let Kafka delete records, and which. */
  erases: Erasure.extend({ why: z.string(), keeps: Retention }).optional(),
});
export type Configure = z.infer<typeof Configure>;

const shown = (value: string | null | undefined) => clip(value ?? 'unset', 40);

/** Besides the records that the plan counted, those that have come within reach since. */
function objection({ resource: { name: topic }, erases }: Configure, evidence: Evidence): string | undefined {
  if (!erases) return undefined;
  const cuts = cutsIn(logsOf(evidence, topic), (log) => firstKept(evidence, erases.keeps, log) ?? log.start);
  return newlyBehind(evidence, topic, erases) ?? newlyBehind(evidence, topic, { ...erases, cuts });
}

export const configure: StepKind<Configure> = {
  check(step, run, turn) {
    const { resource, from, to, assumes = {}, erases } = step;
    const settings = settingsOf(turn.seen, resource);
    if (!settings) {
      const broker = Number(resource.name);
      const brokers = resource.type === 'broker' && !isRegistered(turn.seen, broker) ? [broker] : [];
      return heldBy('its settings cannot be read', brokers);
    }
    const due = pickBy(to, (value, key) => !sameValue(ownValue(settings, key), value)) as Configure['to'];
    if (Object.keys(due).length === 0) return { state: 'done' };
    const drift = [
      ...Object.keys(due).map((key) => ({ key, today: ownValue(settings, key), expected: from[key] })),
      ...Object.entries(assumes)
        .filter(([key]) => key in due || !(key in to))
        .map(([key, expected]) => ({ key, today: settings[key]?.value, expected })),
    ].find(({ today, expected }) => today !== expected);
    if (drift) {
      const { key, today, expected } = drift;
      return { state: 'conflict', reason: `${key} is ${shown(today)} now, not ${shown(expected)} as the plan expects` };
    }
    const findings = [
      ...checkInUse({ resource, to: due }, turn.seen, run.name),
      ...checkMinIsr(turn.seen, run.name, settings, due),
    ];
    const [obstacle] = waive(findings, turn.pacing.accept).filter(blocks);
    if (obstacle)
      return isPassing(obstacle) ? heldBy(obstacle.message) : { state: 'blocked', reason: obstacle.message };
    const unknown = erases && whyReachIsUnknown(turn, resource.name, erases.keeps);
    if (unknown !== undefined) return heldBy(unknown);
    const reason = objection(step, turn);
    if (reason !== undefined) return { state: 'blocked', reason };
    return send([{ kind: 'configure', item: { resource, settings: due } }], turn);
  },
  describe: ({ from, to }) => list(Object.keys(to).map((key) => `${key} ${shown(from[key])} → ${shown(to[key])}`)),
  objection,
  needs: ({ resource, to, assumes, erases }) => ({
    moves: isThrottling({ resource, to }),
    settings: Object.keys({ ...to, ...assumes }),
    readers: Boolean(erases),
    logs: Boolean(erases),
    expiry: erases && { topic: resource.name, ageMs: limitOf(erases.keeps.ms) },
  }),
  onlyPlaces: (step) => isThrottling(step),
  irreversible: ({ erases }) => erases?.why,
  destroys: ({ erases }) => Boolean(erases),
  inverse(step, seen) {
    const settings = settingsOf(seen, step.resource);
    return {
      ...step,
      from: settings ? mapValues(step.to, (_, key) => ownValue(settings, key)) : step.to,
      to: step.from,
    };
  },
};

export const isThrottling = ({ resource, to }: Pick<Configure, 'resource' | 'to'>): boolean =>
  THROTTLE_KEYS[resource.type].some((key) => key in to);

export function checkInUse(
  { resource, to }: Pick<Configure, 'resource' | 'to'>,
  seen: Seen,
  subject: string,
): Finding[] {
  if (!THROTTLE_KEYS[resource.type].some((key) => to[key] === null)) return [];
  const users = [...seen.moves].filter(([topic, moves]) =>
    resource.type === 'topic'
      ? topic === resource.name
      : [...moves.values()].some(({ replicas }) => replicas.includes(Number(resource.name))),
  );
  const message = `a move of ${list(users.map(([topic]) => topic))} is using this throttle, and would speed up without it. Abort it or let it end.`;
  return users.length > 0 ? [blocker('in-use', subject, message)] : [];
}
