import type { WebClient } from '@slack/web-api';
import type { Directory } from '../engine/authority.ts';

/** Slack allows about 20 of these calls a minute. Someone who leaves a group keeps its roles for at most this long. */
const FRESH_MS = 10_000;

/** One call lists every group with its members, however many teams there are. A failure is never remembered. */
export function openDirectory(client: WebClient, explain: (error: unknown) => never): Directory {
  let latest: { at: number; listing: ReturnType<typeof client.usergroups.list> } | undefined;
  return {
    async groupsOf(user) {
      if (!latest || performance.now() - latest.at > FRESH_MS) {
        latest = { at: performance.now(), listing: client.usergroups.list({ include_users: true }) };
      }
      const { usergroups = [] } = await latest.listing.catch((error: unknown) => {
        latest = undefined;
        return explain(error);
      });
      return usergroups.flatMap(({ id, users }) => (id !== undefined && users?.includes(user) ? id : []));
    },
  };
}
