import { type BrokerId, type Layout } from './cluster.ts';
import { dirsOf, isRegistered, type Seen, topicsOn } from './seen.ts';

/** `unchecked` brokers are live, and did not say what is on their disks. */
export type Vacancy = { topics: string[]; unchecked: BrokerId[] };

/** A broker's own disks also show the topics that Steward's account may not see. */
export function vacancyOf(seen: Layout & Pick<Seen, 'logDirs'>, brokers: readonly BrokerId[]): Vacancy {
  const onDisk = brokers.flatMap((broker) => dirsOf(seen, broker)?.flatMap(({ sizes }) => [...sizes.keys()]) ?? []);
  return {
    topics: [...new Set([...topicsOn(seen, brokers), ...onDisk.filter((topic) => !seen.topics.has(topic))])],
    unchecked: brokers.filter((broker) => isRegistered(seen, broker) && !dirsOf(seen, broker)),
  };
}
