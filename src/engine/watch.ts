import { isOpen } from '../alerts/watch/bulletins.ts';
import { nextMemory, SHORTEST_PERIOD_MS } from '../alerts/watch/round.ts';
import type { Scene } from '../alerts/watch/rule.ts';
import { Refusal } from '../domain/errors.ts';
import type { Policy } from '../domain/policy.ts';
import type { Memory } from '../domain/watch.ts';
import { observeScene } from '../operations/reading/scene.ts';
import type { Reconciling } from './pass.ts';

const SETTINGS_FRESH_MS = 60_000;
/** A shorter retention shows only once Kafka next checks it, which is every five minutes by default. */
const DEEDS_EXPLAIN_MS = 15 * 60_000;

export type Watching = Omit<Reconciling, 'isAttended'>;

/**
 * The watch only ever reads Kafka, so it runs beside the cluster's queue and holds up no job. Of two processes that
 * look at once, one saves its round and the other's is dropped.
 */
export function createWatch(deps: Watching, policy: Policy) {
  const { kafka, store, clusterId, now, log } = deps;
  let memory: Memory | undefined;
  let settings: { at: number; answers: Scene['settings'] } | undefined;
  let blindTo = '';
  let dueAt = 0;

  async function look(): Promise<Scene> {
    const fresh = settings && now() - settings.at < SETTINGS_FRESH_MS ? settings : undefined;
    const { unread, ...scene } = await observeScene(kafka, fresh?.answers);
    if (scene.clusterId !== clusterId) throw new Refusal(`The brokers now belong to cluster ${scene.clusterId}.`);
    settings = fresh ?? { at: now(), answers: scene.settings };
    if (unread.length > 0 && unread.join() !== blindTo) log.warn({ unread }, 'the watch lacks some of its rules');
    blindTo = unread.join();
    return { ...scene, ledger: await store.ledger(clusterId) };
  }

  async function round(): Promise<void> {
    const { number } = await store.lastRound(clusterId);
    const before = memory?.round.number === number ? memory : await store.memory(clusterId);
    const scene = await look();
    // Read after Kafka, so that whatever a job did there is among them.
    const [deeds, snoozes] = await Promise.all([
      store.deeds(clusterId, deedsSince(before, scene)),
      store.snoozes(clusterId),
    ]);
    const at = now();
    const after = nextMemory(before, scene, { deeds, snoozes, cluster: policy.name, now: at });
    const spent = snoozes.filter(({ until }) => until <= at);
    if (!(await store.saveRound({ clusterId, before, after, spent }))) return;
    memory = after;
    dueAt = after.round.nextAt;
    report(deps, before, after);
  }

  return {
    round,
    async tick(): Promise<void> {
      if (now() < dueAt) return;
      dueAt = (await store.lastRound(clusterId)).nextAt;
      if (now() < dueAt) return;
      dueAt = now() + SHORTEST_PERIOD_MS;
      await round();
    },
  };
}

const deedsSince = ({ round }: Memory, { readers }: Scene) => (readers ? round.groupsAt : round.at) - DEEDS_EXPLAIN_MS;

function report({ log, onEvents }: Watching, before: Memory, after: Memory): void {
  for (const [key, { number: alert, changedAt, entries }] of after.bulletins) {
    if (changedAt !== after.round.at) continue;
    const known = new Set(before.bulletins.get(key)?.entries.flatMap((entry) => (isOpen(entry) ? entry.text : [])));
    for (const { rule, topic, text, ended } of entries) {
      if (!ended && !known.has(text)) log.warn({ alert, rule, topic }, text);
      if (ended === 'over' && known.has(text)) log.info({ alert, rule, topic }, 'watch cleared');
    }
    onEvents();
  }
}
