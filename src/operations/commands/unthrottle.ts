import type { Resource } from '../../domain/cluster.ts';
import { blocker, type Finding, warning } from '../../domain/findings.ts';
import { byName } from '../../domain/names.ts';
import { ALL } from '../../domain/pacing.ts';
import { brokerResource, ownValue, type Seen, settingsOf, topicResource } from '../../domain/seen.ts';
import { entryKey, THROTTLE_KEYS } from '../../domain/throttle.ts';
import { type Configure, checkInUse } from '../../steps/configure.ts';
import type { Task } from '../../steps/plan.ts';
import { change } from '../command.ts';
import { FOR_COPIES } from '../grammar/options.ts';
import { checkClusterRights, checkTopicRight } from '../planning/checks.ts';
import { taskFor } from '../planning/draft.ts';
import { everyBroker } from '../planning/survey.ts';
import { gatherFacts } from '../reading/facts.ts';
import { checkExclusions, isWanted } from '../reading/select.ts';

export const unthrottle = change({
  name: 'unthrottle',
  summary: 'clears replication throttles that no job owns',
  example: '',
  fields: {},
  defaults: { canary: 0, batch: ALL },
  ignores: FOR_COPIES,

  async gather(_args, terms, { kafka, history }) {
    const [{ seen, rights }, past] = await Promise.all([
      gatherFacts(kafka, { settings: THROTTLE_KEYS.topic }),
      history(),
    ]);
    checkExclusions([...seen.topics.keys()], terms);
    const borrowed = (await past.ledger(seen.clusterId)).filter(({ restoredAt }) => restoredAt === undefined);
    return { seen, rights, owned: new Set(borrowed.map(entryKey)) };
  },

  plan({ seen, rights, owned }, _args, terms) {
    const findings: Finding[] = [];
    const tasks: Task[] = [];
    const consider = (resource: Resource, name: string) => {
      if (!isWanted(name, terms)) return;
      const step = clearing(seen, resource, owned);
      if (!step) findings.push(blocker('no-evidence', name, 'its settings cannot be read, so it may keep a throttle.'));
      if (!step || Object.keys(step.to).length === 0) return;
      findings.push(...checkInUse(step, seen, name));
      findings.push(
        ...(resource.type === 'broker'
          ? checkClusterRights(rights, name, ['alterConfigs'])
          : checkTopicRight(seen, name, 'alterConfigs')),
      );
      tasks.push(
        resource.type === 'topic' ? taskFor(seen, name, [step]) : { name, topics: [], bytes: 0, steps: [step] },
      );
    };

    // Lists first: without them a rate is harmless, even on a broker that is away.
    for (const topic of [...seen.topics.keys()].sort(byName)) consider(topicResource(topic), topic);
    for (const id of everyBroker(seen)) consider(brokerResource(id), `broker ${id}`);
    return { title: 'Clear throttles that no job owns', findings: [...findings, ...defaultRateWarnings(seen)], tasks };
  },
});

function clearing(seen: Seen, resource: Resource, owned: ReadonlySet<string>): Configure | undefined {
  const settings = settingsOf(seen, resource);
  if (!settings) return undefined;
  const keys = THROTTLE_KEYS[resource.type].filter(
    (key) => ownValue(settings, key) !== null && !owned.has(entryKey({ resource, key })),
  );
  const values = (value: (key: string) => string | null) => Object.fromEntries(keys.map((key) => [key, value(key)]));
  return { kind: 'configure', resource, from: values((key) => ownValue(settings, key)), to: values(() => null) };
}

function defaultRateWarnings(seen: Seen): Finding[] {
  const inherits = seen.brokers.some(({ id }) =>
    THROTTLE_KEYS.broker.some((key) => settingsOf(seen, brokerResource(id))?.[key]?.own === false),
  );
  return inherits ? [warning('default-rate', undefined, 'The cluster-wide default rate is left as it is.')] : [];
}
