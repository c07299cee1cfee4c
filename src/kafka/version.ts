import { doubt, fault, ok } from '../domain/diagnosis.ts';
import type { KafkaAccess } from '../domain/kafka.ts';
import { ApiVersions } from './apis/cluster.ts';
import { createRouter } from './router.ts';

const [FETCH, DESCRIBE_LOG_DIRS] = [1, 35];

/** A broker does not tell its release, so it is known by the newest version of a request that came with one. */
const RELEASES = [
  { name: '4.3 or later', key: DESCRIBE_LOG_DIRS, version: 5 },
  { name: '4.1 or 4.2', key: FETCH, version: 18 },
  { name: '3.9 or 4.0', key: FETCH, version: 17 },
  { name: '3.7 or 3.8', key: FETCH, version: 16 },
  { name: '3.5 or 3.6', key: FETCH, version: 15 },
];

export async function probeVersion(access: KafkaAccess) {
  const router = createRouter(access);
  const { apiKeys } = await router.send(ApiVersions, {}).finally(() => router.close());
  const newest = (key: number) => apiKeys.find(({ apiKey }) => apiKey === key)?.maxVersion;
  const release = RELEASES.find(({ key, version }) => (newest(key) ?? 0) >= version);
  if (release) return ok(`It speaks as Kafka ${release.name} does.`);
  return (newest(DESCRIBE_LOG_DIRS) === undefined ? doubt : fault)(
    'It speaks an older protocol than Kafka 3.5, the oldest that Steward supports. Upgrade it, or expect some commands to be refused.',
  );
}
