import { Refusal, Unreachable } from '../domain/errors.ts';
import type { Job } from '../domain/job.ts';
import { didYouMean } from '../domain/names.ts';
import { clip, list } from '../domain/wording.ts';
import type { Cluster } from './ports.ts';

/** The one that was named, or the channel's, or the only one. It is never guessed among several. */
export function chooseCluster(clusters: readonly Cluster[], name: string | undefined, channel?: string): Cluster {
  const names = clusters.map(({ policy }) => policy.name);
  if (clusters.length === 0) {
    throw new Refusal('No cluster is configured. Set KAFKA_BROKERS, pass --bootstrap-server, or write a steward.yaml.');
  }
  if (name !== undefined) {
    const named = clusters.find(({ policy }) => policy.name.toLowerCase() === name.toLowerCase());
    if (named) return named;
    throw new Refusal(
      `There is no cluster "${clip(name, 40)}".${didYouMean(name, names)} Configured: ${list(names, 20)}.`,
    );
  }
  const ofChannel = clusters.filter(
    ({ policy }) => channel !== undefined && [...policy.channels, ...(policy.changeChannels ?? [])].includes(channel),
  );
  const [only, another] = ofChannel.length > 0 ? ofChannel : clusters;
  if (only && !another) return only;
  throw new Refusal(`Say which cluster, with cluster=<name>. Configured: ${list(names, 20)}.`);
}

/** Kafka's own id decides, since names are local to one configuration. The name serves only while Kafka is away. */
export async function clusterOf(clusters: readonly Cluster[], job: Job): Promise<Cluster> {
  const named = clusters.find(({ policy }) => policy.name === job.cluster);
  const match = async (cluster: Cluster) => {
    const id = await cluster.id().catch((error: unknown) => {
      if (cluster !== named) throw error;
      return job.clusterId;
    });
    if (id !== job.clusterId) throw new Refusal('It is another cluster.');
    return cluster;
  };
  // All are asked at once, so that one that is away delays no other.
  return Promise.any((named ? [named] : clusters).map(match)).catch((error: unknown) => {
    const away = ((error as AggregateError).errors as unknown[]).find((reason) => reason instanceof Unreachable);
    const whose = `Job ${job.id} belongs to cluster ${job.cluster} (Kafka id ${job.clusterId})`;
    throw away
      ? new Unreachable(`${whose}, which is none of those that answer. ${away.message}`)
      : new Refusal(`${whose}, which is not configured here.`);
  });
}
