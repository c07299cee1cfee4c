import { upperFirst } from 'es-toolkit';
import { present } from '../../domain/errors.ts';
import { OWN_PREFIX } from '../../domain/migration.ts';
import { AddOffsetsToTxn } from '../apis/transactions.ts';
import { rightsOf } from '../layout.ts';
import type { Router } from '../router.ts';
import { errorIn } from './errors.ts';

const ON_TARGET = ['read', 'write'] as const;

const BY_ERROR: Record<string, string> = {
  TRANSACTIONAL_ID_AUTHORIZATION_FAILED: `Write on the transactional ids that start with ${OWN_PREFIX}`,
  GROUP_AUTHORIZATION_FAILED: `Read on the groups that start with ${OWN_PREFIX}`,
};

/**
 * Kafka lists the rights on a topic even before it exists. No call lists those on a transactional id, but a broker
 * checks them before anything else, so a request for a producer that does not exist shows them and changes nothing.
 */
export async function rightsLacking(router: Router, target: string): Promise<string[]> {
  const name = `${OWN_PREFIX}probe`;
  const [{ topics }, outcome] = await Promise.all([
    router.metadata([target]),
    router.send(AddOffsetsToTxn, { transactionalId: name, groupId: name, producerId: -1n, producerEpoch: -1 }),
  ]);
  const rights = rightsOf(present(topics[0]).topicAuthorizedOperations);
  return [
    ...ON_TARGET.filter((right) => !rights.has(right)).map((right) => `${upperFirst(right)} on ${target}`),
    ...[BY_ERROR[errorIn(outcome)?.code ?? ''] ?? []].flat(),
  ];
}
