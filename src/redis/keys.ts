import type { Feed } from '../engine/ports.ts';

export type WatchPart = 'round' | 'topics' | 'readings' | 'suspects' | 'alerts' | 'snoozes';

function feedName(feed: Feed): string {
  if ('job' in feed) return `job:${feed.job}`;
  return `watch:${feed.clusterId}${feed.alert === undefined ? '' : `:alert:${feed.alert}`}`;
}

/** Every key that Steward keeps, apart from BullMQ's and those in lanes.ts. docs/architecture.md says what each holds. */
export const keysUnder = (prefix: string) => ({
  lastJob: `${prefix}:last-job`,
  request: (id: string) => `${prefix}:request:${id}`,
  job: (id: number) => `${prefix}:job:${id}`,
  tasks: (id: number) => `${prefix}:job:${id}:tasks`,
  shelves: (id: number) => `${prefix}:job:${id}:shelves`,
  events: (feed: Feed) => `${prefix}:${feedName(feed)}:events`,
  delivery: (feed: Feed) => `${prefix}:${feedName(feed)}:delivery`,
  unfinished: `${prefix}:unfinished`,
  expiring: `${prefix}:expiring`,
  changes: `${prefix}:changes`,
  audit: `${prefix}:audit`,
  swept: `${prefix}:swept`,
  unsent: `${prefix}:unsent`,
  cluster: (id: string) => `${prefix}:cluster:${id}`,
  ledger: (clusterId: string) => `${prefix}:cluster:${clusterId}:ledger`,
  deeds: (clusterId: string) => `${prefix}:cluster:${clusterId}:deeds`,
  open: (clusterId: string) => `${prefix}:cluster:${clusterId}:open`,
  watch: (clusterId: string, part: WatchPart) => `${prefix}:watch:${clusterId}:${part}`,
  alive: (name: string) => `${prefix}:alive:${name}`,
});

export type Keys = ReturnType<typeof keysUnder>;
