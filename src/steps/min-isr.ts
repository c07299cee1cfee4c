import { partitionsIn, type Settings } from '../domain/cluster.ts';
import { blocker, type Finding, warning } from '../domain/findings.ts';
import type { Answer } from '../domain/kafka.ts';
import { replicasOf, resourceKey, type Seen, topicResource } from '../domain/seen.ts';
import { effective, type Values } from '../domain/settings.ts';
import { count, partitionsNamed } from '../domain/wording.ts';

export function checkEnoughReplicas(topic: string, replicas: number, least: number): Finding[] {
  if (replicas > least || (replicas === 1 && least === 1)) return [];
  if (replicas === least) {
    const message = `min.insync.replicas of ${least} equals its replica count, so one broker's restart will stop acks=all writes.`;
    return [warning('min-isr-equal', topic, message)];
  }
  return [blocker('min-isr', topic, `min.insync.replicas of ${least} is above its ${count(replicas, 'replica')}.`)];
}

export function checkMinIsr(seen: Seen, topic: string, settings: Settings, to: Values): Finding[] {
  if (!('min.insync.replicas' in to)) return [];
  const least = Number(effective(settings, to, 'min.insync.replicas') ?? 1);
  const raised = least > Number(settings['min.insync.replicas']?.value);
  // A moving partition lists more replicas than it will keep.
  if (raised && seen.movesUnknown) {
    return [blocker('no-evidence', topic, `a move may be lowering its replica count. ${seen.movesUnknown}`)];
  }
  const fewest = Math.min(
    ...[...replicasOf(seen, topic), ...replicasOf(seen, topic, 'to')].map(({ length }) => length),
  );
  const thin = partitionsIn(seen, topic).flatMap(({ isr }, partition) => (isr.length < least ? partition : []));
  const message = `with fewer than ${least} replicas in sync, ${partitionsNamed(thin)} would stop taking acks=all writes.`;
  const stops = fewest >= least && thin.length > 0 && raised;
  return [...checkEnoughReplicas(topic, fewest, least), ...(stops ? [blocker('lagging', topic, message)] : [])];
}

export const minIsrIn = (answer: Answer<Settings> | undefined): number =>
  Number((answer?.ok && answer.value['min.insync.replicas']?.value) || 1);

export const minIsrOf = (seen: Seen, topic: string): number =>
  minIsrIn(seen.settings.get(resourceKey(topicResource(topic))));
