import { startKafka } from '../../sandbox/kafka/cluster.ts';

async function start() {
  const cluster = await startKafka({ secure: true });
  if (!cluster.secure) throw new Error('The cluster has no secure listener');
  return { ...cluster, secure: cluster.secure };
}

// On the global object, which outlives any reloading of modules between files.
const shared = globalThis as { stewardCluster?: ReturnType<typeof start> };

/**
 * Brokers 1 to 6 in racks a b c a b c, with a secure listener. Leave it as you found it.
 * Nobody stops it: like every sandbox, it ends with the process that started it.
 */
export const sharedCluster = () => (shared.stewardCluster ??= start());
