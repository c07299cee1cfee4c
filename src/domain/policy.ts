import { matchesAny } from './names.ts';
import type { Pacing } from './pacing.ts';
import type { Window } from './time.ts';

/** A Slack user id, or `cli:<user>` for someone at a terminal. */
export type Actor = string;

export const atTerminal = (actor: Actor): boolean => actor.startsWith('cli:');

/** Ids of Slack users and user groups. */
export type Members = readonly string[];

export type Defaults = Pick<Pacing, 'throttle' | 'parallel' | 'canary' | 'batch' | 'pauseMs'>;

export const DEFAULTS: Defaults = { throttle: 50_000_000, parallel: 1, canary: 1, batch: 10, pauseMs: 0 };

/** One cluster's rules. */
export type Policy = Pick<Pacing, 'zone' | 'maxDisk' | 'stuckAfterMs' | 'brokerGraceMs'> & {
  name: string;
  channels: readonly string[];
  alertChannel?: string;
  /** Without it, anyone in the workspace. */
  requesters?: Members;
  approvers: Members;
  owners: readonly { topics: readonly string[]; requesters?: Members; approvers: Members }[];
  approvals: number;
  irreversibleApprovals: number;
  selfApprove: boolean;
  breakGlass: Members;
  terminalApproves: boolean;
  /** Without it, any channel. */
  changeChannels?: readonly string[];
  forbid: readonly string[];
  readOnly: boolean;
  requireReason: boolean;
  planExpiryMs: number;
  defaults: Partial<Defaults>;
  maxThrottle: number;
  window?: Window;
  /** Globs that add to, and take from, the usual list of protected topics. */
  protectedTopics: readonly string[];
  ordinaryTopics: readonly string[];
};

const KAFKA_TOPICS = ['__consumer_offsets', '__transaction_state', '__share_group_state'];

/** Those of Schema Registry, Connect, MirrorMaker, tiered storage, MSK and Cruise Control, by their usual names. */
const PROTECTED_TOPICS = [
  '_schemas',
  '*connect*-configs',
  '*connect*-offsets',
  '*connect*-status',
  'mm2-*.internal',
  '*.checkpoints.internal',
  'heartbeats',
  '*.heartbeats',
  '__remote_log_metadata',
  '__amazon_msk_*',
  '__CruiseControlMetrics',
  '__KafkaCruiseControl*',
];

export const isProtected = (policy: Policy, topic: string): boolean =>
  KAFKA_TOPICS.includes(topic) ||
  matchesAny(policy.protectedTopics, topic) ||
  (matchesAny(PROTECTED_TOPICS, topic) && !matchesAny(policy.ordinaryTopics, topic));
