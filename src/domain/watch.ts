// What the watch remembers of a cluster between rounds.

import * as z from 'zod';
import { FORMAT } from './job.ts';
import { DAY_MS } from './spans.ts';

export const KnownTopic = z.object({
  name: z.string(),
  id: z.string(),
  partitions: z.int(),
  /** When a job created it. */
  createdAt: z.number().optional(),
  goneAt: z.number().optional(),
  /** The job that deleted it. */
  deletedBy: z.int().optional(),
  /** When someone else made a topic under a used name, and the job, if any, that had deleted the old one. */
  reborn: z.object({ at: z.number(), deletedBy: z.int().optional() }).optional(),
  /** When someone else added partitions, and how many there were. */
  grown: z.object({ at: z.number(), from: z.int() }).optional(),
});
export type KnownTopic = z.infer<typeof KnownTopic>;

/**
 * A change of offset that reading does not explain: `back`; a `leap` with no members; `overtaken` by the log's
 * `start`; or `carried` over from a deleted topic of the same name.
 */
export const Jump = z.object({
  kind: z.enum(['back', 'leap', 'overtaken', 'carried']),
  from: z.string(),
  to: z.string(),
  at: z.number(),
  start: z.string().optional(),
  /** Whether the group had members on both sides of it. */
  live: z.boolean().optional(),
});
export type Jump = z.infer<typeof Jump>;

export const Position = z.object({
  partition: z.int(),
  offset: z.string(),
  /** Records up to `end` have been waiting `since` then. It stays as it is until the group gets there. */
  owed: z.object({ end: z.string(), since: z.number() }).optional(),
  /** Before the log's start, and whether an approved job did that. */
  stranded: z.enum(['by-job', 'otherwise']).optional(),
  /** How often it has moved on since the group last had members. */
  unseenMoves: z.int().optional(),
  jump: Jump.optional(),
});
export type Position = z.infer<typeof Position>;

/** One group's place in one topic. */
export const Reading = z.object({
  group: z.string(),
  topic: z.string(),
  topicId: z.string(),
  live: z.boolean(),
  positions: z.array(Position),
  /** Where it was in a deleted topic of this name, for partitions in which it has not committed since. */
  former: z.array(z.object({ partition: z.int(), offset: z.string() })).optional(),
  missingSince: z.number().optional(),
});
export type Reading = z.infer<typeof Reading>;

/** A problem that has not yet lasted long enough to be posted. `causes` are those that it has had all along. */
export const Suspect = z.object({ since: z.number(), causes: z.array(z.string()).optional() });
export type Suspect = z.infer<typeof Suspect>;

export const Problem = z.object({
  rule: z.string(),
  subject: z.string(),
  topic: z.string().optional(),
  text: z.string(),
  /** Only for an event, as against a state that lasts. It tells one such event from the next. */
  happenedAt: z.number().optional(),
});
export type Problem = z.infer<typeof Problem>;

export const Entry = Problem.extend({
  missingSince: z.number().optional(),
  /** `repeated` is for one that outlasted its snooze, and is now in a later bulletin. */
  ended: z.enum(['over', 'repeated']).optional(),
});
export type Entry = z.infer<typeof Entry>;

/** One message in the alert channel. */
export const Bulletin = z.object({
  number: z.int(),
  cluster: z.string(),
  postedAt: z.number(),
  changedAt: z.number(),
  entries: z.array(Entry),
});
export type Bulletin = z.infer<typeof Bulletin>;

export const Snooze = z.object({ alert: z.int(), by: z.string(), until: z.number(), zone: z.string() });
export type Snooze = z.infer<typeof Snooze>;

/** The last round. Its number is what a save must still find. */
export const Round = z.object({
  format: z.literal(FORMAT),
  number: z.int(),
  at: z.number(),
  /** When groups were last read. */
  groupsAt: z.number(),
  nextAt: z.number(),
  lastAlert: z.int(),
});
export type Round = z.infer<typeof Round>;

export type Memory = {
  round: Round;
  topics: ReadonlyMap<string, KnownTopic>;
  /** By `readingKey`. */
  readings: ReadonlyMap<string, Reading>;
  suspects: ReadonlyMap<string, Suspect>;
  /** By number, as text. */
  bulletins: ReadonlyMap<string, Bulletin>;
};

export const NO_ROUND: Round = { format: FORMAT, number: 0, at: 0, groupsAt: 0, nextAt: 0, lastAlert: 0 };

/** A topic's name has no space, whatever a group's has. */
export const readingKey = ({ topic, group }: { topic: string; group: string }): string => `${topic} ${group}`;

export const REMEMBERED_MS = 7 * DAY_MS;
