import { setTimeout as sleep } from 'node:timers/promises';
import { Denied, Unreachable } from '../domain/errors.ts';
import type { Failure } from '../domain/kafka.ts';

/** The errors that Steward's requests can meet, by number: Kafka's name, and whether it may pass by itself. */
const ERRORS: Readonly<Record<number, readonly [name: string, transient?: true]>> = {
  [-1]: ['UNKNOWN_SERVER_ERROR'],
  1: ['OFFSET_OUT_OF_RANGE'],
  3: ['UNKNOWN_TOPIC_OR_PARTITION', true],
  5: ['LEADER_NOT_AVAILABLE', true],
  6: ['NOT_LEADER_OR_FOLLOWER', true],
  7: ['REQUEST_TIMED_OUT', true],
  8: ['BROKER_NOT_AVAILABLE', true],
  9: ['REPLICA_NOT_AVAILABLE', true],
  13: ['NETWORK_EXCEPTION', true],
  14: ['COORDINATOR_LOAD_IN_PROGRESS', true],
  15: ['COORDINATOR_NOT_AVAILABLE', true],
  16: ['NOT_COORDINATOR', true],
  17: ['INVALID_TOPIC_EXCEPTION'],
  22: ['ILLEGAL_GENERATION'],
  24: ['INVALID_GROUP_ID'],
  25: ['UNKNOWN_MEMBER_ID'],
  27: ['REBALANCE_IN_PROGRESS', true],
  28: ['INVALID_COMMIT_OFFSET_SIZE'],
  29: ['TOPIC_AUTHORIZATION_FAILED'],
  30: ['GROUP_AUTHORIZATION_FAILED'],
  31: ['CLUSTER_AUTHORIZATION_FAILED'],
  35: ['UNSUPPORTED_VERSION'],
  36: ['TOPIC_ALREADY_EXISTS'],
  37: ['INVALID_PARTITIONS'],
  38: ['INVALID_REPLICATION_FACTOR'],
  39: ['INVALID_REPLICA_ASSIGNMENT'],
  40: ['INVALID_CONFIG'],
  41: ['NOT_CONTROLLER', true],
  42: ['INVALID_REQUEST'],
  44: ['POLICY_VIOLATION'],
  56: ['KAFKA_STORAGE_ERROR', true],
  60: ['REASSIGNMENT_IN_PROGRESS'],
  69: ['GROUP_ID_NOT_FOUND'],
  72: ['LISTENER_NOT_FOUND', true],
  73: ['TOPIC_DELETION_DISABLED'],
  78: ['OFFSET_NOT_AVAILABLE', true],
  80: ['PREFERRED_LEADER_NOT_AVAILABLE', true],
  83: ['ELIGIBLE_LEADERS_NOT_AVAILABLE', true],
  84: ['ELECTION_NOT_NEEDED', true],
  85: ['NO_REASSIGNMENT_IN_PROGRESS'],
  86: ['GROUP_SUBSCRIBED_TO_TOPIC'],
  88: ['UNSTABLE_OFFSET_COMMIT', true],
  89: ['THROTTLING_QUOTA_EXCEEDED', true],
  97: ['PRINCIPAL_DESERIALIZATION_FAILURE'],
  100: ['UNKNOWN_TOPIC_ID', true],
  113: ['STALE_MEMBER_EPOCH'],
};

export type Outcome = { errorCode: number; errorMessage?: string | null };

/** Nothing for success, or for an error that is named as `harmless`. */
export function failureOf({ errorCode, errorMessage }: Outcome, ...harmless: string[]): Failure | undefined {
  if (errorCode === 0) return undefined;
  const [code, transient = false] = ERRORS[errorCode] ?? [`ERROR_${errorCode}`];
  if (harmless.includes(code)) return undefined;
  return { code, message: errorMessage || code.toLowerCase().replaceAll('_', ' '), transient };
}

/** One broker is out of reach; others may not be. Unless `sent`, it cannot have seen the request. */
export class BrokerAway extends Unreachable {
  readonly sent: boolean;

  constructor(message: string, sent = true) {
    super(message);
    this.sent = sent;
  }
}

/** The broker lacks the API, so nothing was sent. */
export class NotOffered extends Denied {}

/** For a call that answers item by item, where a missing API is then one more reason for an item to fail. */
export const orNotOffered = <T>(call: Promise<T>, instead: (failure: Failure) => T | Promise<T>): Promise<T> =>
  call.catch((error: unknown) => {
    if (!(error instanceof NotOffered)) throw error;
    return instead({ code: 'UNSUPPORTED_VERSION', message: error.message, transient: false });
  });

/** Kafka answered, but cannot serve the call just now. */
export class NotReady extends Unreachable {}

/** For an error that fails a whole read. `doing` completes "Kafka refused to". */
export function throwIfFailed(failure: Failure | undefined, doing: string): void {
  if (!failure) return;
  const why = `${failure.message} (${failure.code})`;
  throw failure.transient
    ? new NotReady(`Kafka could not ${doing}: ${why}`)
    : new Denied(`Kafka refused to ${doing}: ${why}`, failure.code);
}

const PAUSES_MS = [50, 100, 200, 400, 800, 1600];

/** Rides out the moments in which a coordinator moves or loads. */
export async function whenReady<T>(read: () => Promise<T>): Promise<T> {
  for (const pauseMs of PAUSES_MS) {
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof NotReady)) throw error;
      await sleep(pauseMs);
    }
  }
  return read();
}
