import { Denied, Unreachable } from '../../domain/errors.ts';
import { failureOf, NotReady, type Outcome } from '../failure.ts';

/** The errors that only records and transactions meet, and whether the same request may soon succeed. */
const ERRORS: Readonly<Record<number, readonly [name: string, transient?: true]>> = {
  2: ['CORRUPT_MESSAGE'],
  10: ['MESSAGE_TOO_LARGE'],
  12: ['OFFSET_METADATA_TOO_LARGE'],
  18: ['RECORD_LIST_TOO_LARGE'],
  19: ['NOT_ENOUGH_REPLICAS', true],
  20: ['NOT_ENOUGH_REPLICAS_AFTER_APPEND'],
  32: ['INVALID_TIMESTAMP'],
  45: ['OUT_OF_ORDER_SEQUENCE_NUMBER'],
  47: ['INVALID_PRODUCER_EPOCH'],
  48: ['INVALID_TXN_STATE'],
  49: ['INVALID_PRODUCER_ID_MAPPING'],
  50: ['INVALID_TRANSACTION_TIMEOUT'],
  51: ['CONCURRENT_TRANSACTIONS', true],
  53: ['TRANSACTIONAL_ID_AUTHORIZATION_FAILED'],
  55: ['OPERATION_NOT_ATTEMPTED', true],
  74: ['FENCED_LEADER_EPOCH', true],
  75: ['UNKNOWN_LEADER_EPOCH', true],
  76: ['UNSUPPORTED_COMPRESSION_TYPE'],
  87: ['INVALID_RECORD'],
  90: ['PRODUCER_FENCED'],
};

/** A refusal for good stops a migration of days, so any error that is not known to be one may pass. */
const FOR_GOOD = /_AUTHORIZATION_FAILED$|_TOO_LARGE$|^UNSUPPORTED_|^INVALID_(RECORD|TIMESTAMP|TRANSACTION_TIMEOUT)$/;

export const isTooLarge = ({ errorCode }: Outcome): boolean => errorCode === 10 || errorCode === 18;

export function errorIn(outcome: Outcome): { code: string; transient: boolean } | undefined {
  const [code, transient = false] = ERRORS[outcome.errorCode] ?? [];
  return code === undefined ? failureOf(outcome) : { code, transient };
}

/** `doing` completes "Kafka refused to". */
export function check(outcome: Outcome, doing: string): void {
  const error = errorIn(outcome);
  if (!error) return;
  const { code, transient } = error;
  const why = outcome.errorMessage ? `${outcome.errorMessage} (${code})` : code;
  if (FOR_GOOD.test(code)) throw new Denied(`Kafka refused to ${doing}: ${why}`, code);
  throw new (transient ? NotReady : Unreachable)(`Kafka could not ${doing}: ${why}`);
}
