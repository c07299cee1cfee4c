import { mapValues, pickBy } from 'es-toolkit';
import * as z from 'zod';
import { blocker, blocks, type Finding, waive } from '../domain/findings.ts';
import { isRegistered, ownValue, type Seen, settingsOf } from '../domain/seen.ts';
import { Resource, THROTTLE_KEYS } from '../domain/throttle.ts';
import { clip, list } from '../domain/wording.ts';
import { type StepKind, send } from './step.ts';

/** The resource's own values; null is unset. */
const Values = z.record(z.string(), z.string().nullable());

export const Configure = z.object({ kind: z.literal('configure'), resource: Resource, from: Values, to: Values });
export type Configure = z.infer<typeof Configure>;

const shown = (value: string | null | undefined) => clip(value ?? 'unset', 40);

export const configure: StepKind<Configure> = {
  check({ resource, from, to }, run, turn) {
    const settings = settingsOf(turn.seen, resource);
    if (!settings) {
      const broker = Number(resource.name);
      const brokers = resource.type === 'broker' && !isRegistered(turn.seen, broker) ? [broker] : [];
      return { state: 'waiting', held: { reason: 'its settings cannot be read', brokers } };
    }
    const due = pickBy(to, (value, key) => ownValue(settings, key) !== value) as Configure['to'];
    for (const key of Object.keys(due)) {
      const today = ownValue(settings, key);
      if (today === from[key]) continue;
      return {
        state: 'conflict',
        reason: `${key} is ${shown(today)} now, not ${shown(from[key])} as the plan expects`,
      };
    }
    if (Object.keys(due).length === 0) return { state: 'done' };
    const [inUse] = waive(checkInUse({ resource, to: due }, turn.seen, run.name), turn.pacing.accept).filter(blocks);
    if (inUse) return { state: 'blocked', reason: inUse.message };
    return send([{ kind: 'configure', item: { resource, settings: due } }], turn);
  },
  describe: ({ from, to }) => list(Object.keys(to).map((key) => `${key} ${shown(from[key])} → ${shown(to[key])}`)),
  inverse(step, seen) {
    const settings = settingsOf(seen, step.resource);
    return {
      ...step,
      from: settings ? mapValues(step.to, (_, key) => ownValue(settings, key)) : step.to,
      to: step.from,
    };
  },
};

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
