import { compact, uniq } from 'es-toolkit';
import { brokerIds, type Right } from '../domain/cluster.ts';
import { doubt, fault, ok, type Probe } from '../domain/diagnosis.ts';
import { Unreachable } from '../domain/errors.ts';
import type { KafkaReader } from '../domain/kafka.ts';
import { matches } from '../domain/names.ts';
import type { Policy } from '../domain/policy.ts';
import { isGroup } from '../domain/roles.ts';
import { count, list, named } from '../domain/wording.ts';
import { attempt } from '../operations/reading/observe.ts';
import { type Cluster, type Store, serveOf } from './ports.ts';

const CLUSTER_RIGHTS: [Right, string, string][] = [
  ['describe', 'Describe', 'nearly every command'],
  ['alter', 'Alter', 'moving replicas and electing'],
  ['describeConfigs', 'DescribeConfigs', 'throttles'],
  ['alterConfigs', 'AlterConfigs', 'throttles'],
];
const TOPIC_RIGHTS: [Right, string, string][] = [
  ['describeConfigs', 'DescribeConfigs', 'every change'],
  ['alterConfigs', 'AlterConfigs', 'throttles and config'],
  ['alter', 'Alter', 'adding partitions'],
  ['read', 'Read', 'offsets and shrink'],
  ['delete', 'Delete', 'delete and purge'],
];

export const clusterProbes = (cluster: Cluster, store: () => Promise<Store>): Probe[] =>
  [() => probeKafka(cluster), () => Promise.resolve(checkRoles(cluster.policy)), () => probeServe(cluster, store)].map(
    (run) => ({ subject: `Cluster ${cluster.policy.name}`, run }),
  );

async function probeKafka(cluster: Cluster) {
  const kafka = await cluster.kafka();
  const layout = await kafka.layout().catch((error: unknown) => {
    if (!(error instanceof Unreachable)) throw error;
    throw new Unreachable(`${error.message}. Check its brokers, tls and sasl, and that this machine can reach them.`);
  });
  const topics = [...layout.topics.values()];
  const [rights, version] = await Promise.all([kafka.clusterRights(), cluster.version?.()]);
  const lacking = [
    ...CLUSTER_RIGHTS.filter(([right]) => !rights.has(right)).map(([right, name, use]) =>
      (right === 'describe' || !cluster.policy.readOnly ? fault : doubt)(
        `Steward's account lacks ${name} on the cluster, which ${use} needs. Grant it.`,
      ),
    ),
    ...TOPIC_RIGHTS.flatMap(([right, name, use]) => {
      const closed = topics.filter((topic) => !topic.rights.has(right)).map((topic) => topic.name);
      return closed.length > 0
        ? doubt(`Steward's account lacks ${name} on ${list(closed, 4)}. Grant it, for ${use}.`)
        : [];
    }),
  ];
  const idle = [...cluster.policy.protectedTopics, ...cluster.policy.owners.flatMap((team) => team.topics)].filter(
    (pattern) => !topics.some(({ name }) => matches(pattern, name)),
  );
  return [
    ok(`Reached ${count(layout.brokers.length, 'broker')} and ${count(topics.length, 'topic')}.`),
    ...(version ? [version] : []),
    ...(lacking.length > 0
      ? lacking
      : [ok('Its account has every right on the cluster and on the topics that it sees.')]),
    ...(await probeCalls(kafka, brokerIds(layout))),
    ...(idle.length > 0
      ? [doubt(`No topic matches ${list(idle)}, in protectedTopics or owners. Check the spelling.`)]
      : []),
  ];
}

async function probeCalls(kafka: KafkaReader, brokers: readonly number[]) {
  const [moves, groups, disks] = await Promise.all([
    attempt(() => kafka.moves()),
    attempt(() => kafka.groups()),
    attempt(() => kafka.logDirs(brokers, [])),
  ]);
  const failures = disks.ok
    ? [...disks.value].flatMap(([id, answer]) => (answer.ok ? [] : { id, ...answer.failure }))
    : [];
  const silent = failures.filter(({ code }) => code === 'UNREACHABLE');
  const noSizes = disks.ok ? failures.find(({ code }) => code !== 'UNREACHABLE') : disks.failure;
  const ids = silent.map(({ id }) => id);
  return compact([
    silent[0] &&
      fault(
        `Could not reach ${named('broker', ids)}: ${silent[0].message}. Steward needs every broker's advertised address.`,
      ),
    !moves.ok && doubt(`Replicas cannot be moved here: ${moves.failure.message}`),
    noSizes && doubt(`Sizes and free space are unknown here: ${noSizes.message}`),
    !groups.ok &&
      silent.length === 0 &&
      doubt(
        `Groups cannot be read, so nothing can be deleted: ${groups.failure.message}. Grant Describe on all groups.`,
      ),
  ]);
}

function checkRoles(policy: Policy) {
  const { name, approvers, owners, irreversibleApprovals, selfApprove, readOnly, alertChannel } = policy;
  const short = [{ topics: [name], approvers }, ...owners].filter(
    (team) =>
      team.approvers.length > 0 &&
      !team.approvers.some(isGroup) &&
      uniq(team.approvers).length < irreversibleApprovals + Number(!selfApprove),
  );
  return [
    ...(approvers.length === 0
      ? [doubt('It has no approvers, so serve will not start. Set STEWARD_APPROVERS, or approvers.')]
      : []),
    ...short.map((team) =>
      team.approvers.length < irreversibleApprovals
        ? fault(
            `${list(team.topics)} has too few approvers to give ${count(irreversibleApprovals, 'approval')}. Add some.`,
          )
        : doubt(`${list(team.topics)} has too few approvers for a plan that one of them asks for. Add another.`),
    ),
    ...(alertChannel === undefined
      ? [
          doubt(
            "It has no alert channel, so the watch's alerts reach only the log. Set STEWARD_ALERT_CHANNEL, or alertChannel.",
          ),
        ]
      : []),
    ...(readOnly ? [ok('It is read-only: plans are shown, and none can run.')] : []),
  ];
}

/** Redis and Kafka report their own faults. */
async function probeServe(cluster: Cluster, store: () => Promise<Store>) {
  const alive = await Promise.all([cluster.id(), store()])
    .then(([id, opened]) => opened.isAlive(serveOf(id)))
    .catch(() => undefined);
  if (alive === undefined) return [];
  return [
    alive
      ? ok('serve is running.')
      : doubt('No serve is running, so nothing is watched and Slack gets no answer. Start steward serve.'),
  ];
}
