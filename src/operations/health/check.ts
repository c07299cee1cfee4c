import type { Scene } from '../../alerts/watch/rule.ts';
import type { Job } from '../../domain/job.ts';
import type { Policy } from '../../domain/policy.ts';
import type { Seen } from '../../domain/seen.ts';
import type { Judgement } from '../../placement/judge.ts';
import type { Survey } from '../planning/survey.ts';
import type { BrokerLoad } from '../reading/loads.ts';

/** So that a command stays short enough to read, and to fit in a button. The next look names the rest. */
const MOST_TOPICS_IN_A_FIX = 5;

export type Checkup = {
  scene: Scene;
  seen: Seen;
  survey: Survey;
  judged: Judgement;
  loads: readonly BrokerLoad[];
  policy: Policy;
  /** The cluster's unfinished jobs. Absent where Redis did not answer. */
  jobs?: readonly Job[];
};

/** `advice` leads up to `command`. A `button` is for a command that can be given as it stands, with nothing done first. */
export type Ailment = {
  level: 'critical' | 'warning' | 'notice';
  code: string;
  text: string;
  topics?: readonly string[];
  brokers?: readonly number[];
  advice: string;
  command: string;
  button?: string;
};

export type Check = (checkup: Checkup) => Ailment[];

export const some = (topics: readonly string[]): string => topics.slice(0, MOST_TOPICS_IN_A_FIX).join(' ');

export const firstOf = (topics: readonly string[]): string =>
  topics.length > MOST_TOPICS_IN_A_FIX ? `, starting with ${MOST_TOPICS_IN_A_FIX}` : '';
