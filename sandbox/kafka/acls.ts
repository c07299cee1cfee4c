import type { Router } from '../../src/kafka/router.ts';
import { CreateAcls, DeleteAcls, DescribeAcls, expectSuccess, untilAllBrokers, withRouter } from './admin.ts';

const OPERATION = {
  all: 2,
  read: 3,
  write: 4,
  create: 5,
  delete: 6,
  alter: 7,
  describe: 8,
  describeConfigs: 10,
  alterConfigs: 11,
};

/** A topic or group that ends in `*` is a prefix. */
export type Grant = { operations: readonly (keyof typeof OPERATION)[] } & (
  | { cluster: true }
  | { topic: string }
  | { group: string }
  | { transactionalId: string }
);

const ANY = 1;
const ALLOW = 3;
const LITERAL = 3;
const PREFIXED = 4;
const PRINCIPAL = 'User:limited';

const EVERY_GRANT = {
  resourceTypeFilter: ANY,
  resourceNameFilter: null,
  patternTypeFilter: ANY,
  principalFilter: PRINCIPAL,
  hostFilter: null,
  operation: ANY,
  permissionType: ANY,
};

/** Makes `grants` the limited user's only rights, and waits until every broker applies them. */
export const setGrants = (bootstrap: readonly string[], grants: readonly Grant[]) =>
  withRouter(bootstrap, async (router) => {
    expectSuccess((await router.send(DeleteAcls, { filters: [EVERY_GRANT] })).filterResults);
    await untilAclCount(router, 0);
    const creations = grants.flatMap(toAcls);
    if (creations.length === 0) return;
    expectSuccess((await router.send(CreateAcls, { creations })).results);
    await untilAclCount(router, new Set(creations.map((acl) => JSON.stringify(acl))).size);
  });

const untilAclCount = (router: Router, count: number) =>
  untilAllBrokers(router, `${count} ACLs`, async (send) => {
    const { resources } = await send(DescribeAcls, EVERY_GRANT);
    return resources.flatMap(({ acls }) => acls).length === count;
  });

function toAcls(grant: Grant) {
  const [resourceType, name] =
    'topic' in grant
      ? [2, grant.topic]
      : 'group' in grant
        ? [3, grant.group]
        : 'transactionalId' in grant
          ? [5, grant.transactionalId]
          : [4, 'kafka-cluster'];
  const prefix = /^(.+)\*$/.exec(name)?.[1];
  return grant.operations.map((operation) => ({
    resourceType,
    resourceName: prefix ?? name,
    resourcePatternType: prefix === undefined ? LITERAL : PREFIXED,
    principal: PRINCIPAL,
    host: '*',
    operation: OPERATION[operation],
    permissionType: ALLOW,
  }));
}
