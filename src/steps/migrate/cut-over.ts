// The stages in which producers move, and the old topic is left behind.

import { clamp } from 'es-toolkit';
import { present } from '../../domain/errors.ts';
import { ownValue, settingsOf, topicResource } from '../../domain/seen.ts';
import { sameValue } from '../../domain/settings.ts';
import { DAY_MS } from '../../domain/spans.ts';
import { showTime } from '../../domain/time.ts';
import { count, duration, named } from '../../domain/wording.ts';
import { checklistOf, groupsThat } from './checklist.ts';
import {
  type Memo,
  type Moment,
  type Outcome,
  shortfall,
  stablesOf,
  totalOf,
  unchecked,
  uncopied,
  whyNoForwarding,
} from './memo.ts';

const QUIET_MS = { least: 10_000, most: 10 * 60_000 };
const UNUSED_MS = 7 * DAY_MS;
/** So that a reader that stays for days does not cause a save at every look. */
const READ_NOTED_MS = 60_000;

export function trackWrites({ memo: { writes, stage }, source, turn: { now } }: Moment): Memo['writes'] {
  const total = String(totalOf(source.map(({ end }) => end)));
  if (total === writes.total) return { ...writes, gapMs: Math.min(QUIET_MS.most, now - writes.at) };
  // From the moment that producers are asked to stop, a silence says nothing of their habits.
  const longestGapMs = stage === 'writers' ? writes.longestGapMs : Math.max(writes.longestGapMs, writes.gapMs);
  return { total, at: now, longestGapMs, gapMs: 0 };
}

/** A topic that is written to seldom must be silent for longer before that means its producers have stopped. */
const quietMs = ({ writes }: Memo) => clamp(2 * writes.longestGapMs, QUIET_MS.least, QUIET_MS.most);

export const writersNews = ({ step, memo }: Moment): NonNullable<Outcome['next']> => ({
  stage: 'writers',
  text: step.forward
    ? `Stop every producer of ${step.source.topic}, and do not start any on ${step.target.topic} yet. Steward says when they may, once it has been quiet for ${duration(quietMs(memo))}.`
    : `Stop writing to ${step.source.topic}. Steward goes on once it has been quiet for ${duration(quietMs(memo))}.`,
});

export function writers(moment: Moment): Outcome {
  const { step, memo, turn, source, target, verification } = moment;
  const waitFor = (reason: string, patient?: true) => ({ awaits: { reason, patient } });
  if (turn.now - Math.max(memo.writes.at, memo.since) < quietMs(memo))
    return waitFor(`${step.source.topic} to go quiet`);
  if (source.some(({ stable, end }) => stable < end)) return waitFor('an open transaction to end');
  const ends = { source: stablesOf(source), target: target.map(({ end }) => String(end)) };
  const unread = shortfall(ends.target, (partition) => verification.scanned[partition]);
  if (step.forward && uncopied(moment, ends.source) + unchecked(moment, ends.source) + unread > 0) {
    return waitFor('the last records to be forwarded and checked');
  }
  return { memo: { cutover: ends }, next: { stage: 'release', text: '' } };
}

/** Producers are waiting, so this does not wait for the change window. A setting that someone has since changed is theirs. */
export function release(moment: Moment): Outcome {
  const { step, turn } = moment;
  const late = lateWrites(moment);
  if (late) return late;
  const resource = topicResource(step.target.topic);
  const today = settingsOf(turn.seen, resource);
  if (!today) return { awaits: { reason: `the settings of ${resource.name} to be readable` } };
  const due = Object.entries(step.heldBack).filter(([key, { until }]) => sameValue(ownValue(today, key), until));
  if (due.length > 0) {
    return {
      writes: [
        {
          kind: 'configure',
          item: { resource, settings: Object.fromEntries(due.map(([key, { after }]) => [key, after])) },
        },
      ],
    };
  }
  const from = showTime(turn.now + keptMs(moment), turn.pacing.zone);
  const text = `Producers may start on ${step.target.topic} now. Steward watches ${step.source.topic} for late writes, and offers to delete it from ${from}.`;
  return { next: { stage: 'retire', text } };
}

/** Nothing, for a topic whose records never all expire. */
const expiryMs = ({ step: { compacted, retentionMs } }: Moment) =>
  compacted || retentionMs === null || retentionMs >= Number.MAX_SAFE_INTEGER ? undefined : retentionMs;

const timeToRetire = ({ step }: Moment) => `the time to retire ${step.source.topic}`;

const keptMs = (moment: Moment) => expiryMs(moment) ?? UNUSED_MS;

export function retire(moment: Moment): Outcome {
  const { step, memo, turn } = moment;
  const late = lateWrites(moment);
  if (late) return late;
  const reading = groupsThat(checklistOf(step, turn), 'reading');
  if (reading.length > 0 || !turn.readers?.ok) {
    const readAt = reading.length > 0 && turn.now - (memo.readAt ?? 0) > READ_NOTED_MS ? turn.now : memo.readAt;
    return {
      memo: { readAt },
      awaits: {
        reason: reading.length > 0 ? `${named('group', reading)} to leave it` : 'its groups to be readable',
        patient: true,
      },
    };
  }
  const since = Math.max(memo.since, memo.writes.at, expiryMs(moment) === undefined ? (memo.readAt ?? 0) : 0);
  if (turn.now - since < keptMs(moment)) return { awaits: { reason: timeToRetire(moment), patient: true } };
  return { done: `nobody uses it now, and ${step.target.topic} has taken its place` };
}

/** An approval covers just the records that its alert counted. Any after those get an alert of their own. */
function lateWrites(moment: Moment): Outcome | undefined {
  const { step, memo, turn, source } = moment;
  const cutover = present(memo.cutover);
  const late = memo.late ?? { upTo: stablesOf(source), approved: false };
  const records = shortfall(late.upTo, (partition) => cutover.source[partition]);
  if (records === 0) return undefined;

  const obstacle = whyNoForwarding(moment);
  const forwards = obstacle === undefined;
  // An approval to forward them is not one to leave them behind.
  const key = `late-${totalOf(late.upTo)}${forwards ? '' : '-left'}`;
  if (!(forwards && late.approved) && !turn.answered(key)) {
    const [old, fresh] = [step.source.topic, step.target.topic];
    const risk = forwards
      ? `Forwarding could overwrite newer state in ${fresh}, so it needs an approver.`
      : `${obstacle}. See that ${fresh} has them.`;
    const message = `A producer still writes to ${old}: up to ${count(records, 'record')} since the cut-over. Stop it. ${risk}`;
    return {
      memo: { late },
      awaits: {
        reason: 'a decision on late writes',
        patient: true,
        asks: { key, message, offers: [forwards ? 'forward' : 'proceed'] },
      },
    };
  }
  if (forwards && uncopied(moment, late.upTo) > 0) {
    return { memo: { late: { ...late, approved: true } }, awaits: { reason: 'the late writes to be forwarded' } };
  }
  return {
    memo: { late: undefined, cutover: { ...cutover, source: late.upTo } },
    awaits: { reason: timeToRetire(moment) },
  };
}
