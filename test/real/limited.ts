import { readFileSync } from 'node:fs';
import { onTestFinished } from 'vitest';
import { deleteTopics } from '../../sandbox/kafka/data.ts';
import { cluster, kafka, light, soon, stage } from './stage.ts';

const RESOURCES = {
  cluster: { cluster: true },
  topics: { topic: '*' },
  groups: { group: '*' },
  transactions: { transactionalId: '*' },
};

/** Each right in the manual's table under that heading, such as "topics Alter". */
function rightsUnder(heading) {
  const [section] = readFileSync('docs/security.md', 'utf8').split(`### ${heading}\n`)[1].split('\n#');
  return [...section.matchAll(/^\| (cluster|topics|groups|transactions) \| ([^|]+) \|/gm)].flatMap(
    ([, resource, operations]) => operations.split(', ').map((operation) => `${resource} ${operation}`),
  );
}
export const [TO_LOOK, TO_CHANGE, TO_SHRINK] = ['To look', 'To change', 'To shrink'].map(rightsUnder);

export const grant = (rights) =>
  cluster.secure.grant(
    ...rights.map((right) => {
      const [resource, operation] = right.split(' ');
      return { ...RESOURCES[resource], operations: [operation.replace(/^./, (first) => first.toLowerCase())] };
    }),
  );

/** The program as the limited user. The stopped group `acl-group` has an offset on `acl-read`. */
export async function stageLimited(...topics) {
  const { bootstrap: brokers, caFile: ca, users } = cluster.secure;
  const staged = await stage([light('acl-read', [1, 2]), light('acl-unread', [2, 3]), ...topics], {
    settings: { brokers, tls: { ca }, sasl: users.limited },
  });
  onTestFinished(() =>
    Promise.all([cluster.secure.grant(), deleteTopics(cluster.bootstrap, ['acl-new', 'acl-long-v2'])]),
  );
  await soon(() => kafka.commit([{ group: 'acl-group', topic: 'acl-read', partition: 0, offset: '1' }])).toEqual([]);
  return staged;
}
