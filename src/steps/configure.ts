import { mapValues, pickBy } from 'es-toolkit';
import * as z from 'zod';
import { blocker, blocks, type Finding, waive } from '../domain/findings.ts';
import { isRegistered, ownValue, type Seen, settingsOf } from '../domain/seen.ts';
import { sameValue } from '../domain/settings.ts';
import { Resource, THROTTLE_KEYS } from '../domain/throttle.ts';
import { whatIsUnknown } from '../domain/usage.ts';
import { clip, list } from '../domain/wording.ts';
import { Erasure, newlyBehind } from './erasure.ts';
import { heldBy, type StepKind, send } from './step.ts';

/** The resource's own values; null is unset. */
const Values = z.record(z.string(), z.string().nullable());

export const Configure = z.object({
  kind: z.literal('configure'),
  resource: Resource,
  from: Values,
  to: Values,
  /** Why the new values let Kafka delete records, and which. */
  erases: Erasure.extend({ why: z.string() }).optional(),
});
export type Configure = z.infer<typeof Configure>;

const shown = (value: string | null | undefined) => clip(value ?? 'unset', 40);

export const configure: StepKind<Configure> = {
  check({ resource, from, to, erases }, run, turn) {
    const settings = settingsOf(turn.seen, resource);
    if (!settings) {
      const broker = Number(resource.name);
      const brokers = resource.type === 'broker' && !isRegistered(turn.seen, broker) ? [broker] : [];
      return heldBy('its settings cannot be read', brokers);
    }
    const due = pickBy(to, (value, key) => !sameValue(ownValue(settings, key), value)) as Configure['to'];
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
    const unknown = erases && whatIsUnknown(turn, resource.name);
    if (unknown !== undefined) return heldBy(unknown);
    const reason = erases && newlyBehind(turn, resource.name, erases);
    if (reason !== undefined) return { state: 'blocked', reason };
    return send([{ kind: 'configure', item: { resource, settings: due } }], turn);
  },
  describe: ({ from, to }) => list(Object.keys(to).map((key) => `${key} ${shown(from[key])} → ${shown(to[key])}`)),
  objection: ({ resource, erases }, evidence) => erases && newlyBehind(evidence, resource.name, erases),
  needs: ({ to, erases }) => ({ settings: Object.keys(to), readers: Boolean(erases), logs: Boolean(erases) }),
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

export const isThrottling = ({ resource, to }: Configure): boolean =>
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
