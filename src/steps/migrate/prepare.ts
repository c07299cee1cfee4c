// The stages in which the old topic is still the truth, and cancelling loses nothing.
import { afterBusinessDays, showTime } from '../../domain/time.ts';
import { count, duration, named } from '../../domain/wording.ts';
import { checklistOf, groupsThat } from './checklist.ts';
import { writersNews } from './cut-over.ts';
import { type Memo, type Moment, type Outcome, stablesOf, unchecked, uncopied } from './memo.ts';

/** A lap takes the copy to the ends that it set out for. One this short shows that it has caught up. */
const LAP_MS = 10_000;
const SOAK_BUSINESS_DAYS = 2;

export function copy(moment: Moment): Outcome {
  const { memo, turn, source } = moment;
  if (uncopied(moment, memo.goal) > 0) return { awaits: outrun(moment, memo.lap) };
  const ms = turn.now - memo.since;
  // With many busy partitions no lap is short, and the copy is as near as it will get once they stop shrinking.
  const isSteady = ms >= (memo.lap?.ms ?? Infinity);
  const isNear =
    ms < LAP_MS || (isSteady && ms < turn.pacing.stuckAfterMs) || uncopied(moment, stablesOf(source)) === 0;
  const lap = { ms, losing: isSteady };
  if (!isNear) return { memo: { goal: stablesOf(source), since: turn.now, lap }, awaits: outrun(moment, lap) };
  return {
    next: {
      stage: 'verify',
      text: 'The history is copied, and new writes are followed. Both topics are now read back and compared.',
    },
  };
}

function outrun({ step }: Moment, lap: Memo['lap']): Outcome['awaits'] {
  if (!lap?.losing) return undefined;
  const message = `The copy of ${step.source.topic} is ${duration(lap.ms)} behind, and is not gaining. Raise the throttle, or run more serve processes.`;
  return { reason: 'the copy to gain on new writes', asks: { key: 'behind', message, offers: ['faster'] } };
}

/** Nothing, once the topics agree. */
function awaitAgreement(moment: Moment): Outcome | undefined {
  const { step, memo, turn, verification } = moment;
  const contents = (verification.contents?.startedAt ?? 0) >= memo.since ? verification.contents : undefined;
  const key = `differ-${memo.stage}`;
  if (!step.forward && contents?.differs !== undefined) {
    if (turn.answered(key)) return undefined;
    const message = `${step.target.topic} does not agree with ${step.source.topic} yet: ${contents.differs}. Steward keeps comparing.`;
    return { awaits: { reason: 'the topics to agree', patient: true, asks: { key, message, offers: ['proceed'] } } };
  }
  const pending =
    (step.forward && unchecked(moment, memo.goal) > 0) || ((step.compacted || !step.forward) && !contents);
  const trouble = verification.trouble === undefined ? '' : ` (${verification.trouble})`;
  return pending ? { awaits: { reason: `the comparison${trouble}` } } : undefined;
}

function agreement({ step, verification: { contents, records, partial } }: Moment): string {
  if (contents?.differs !== undefined) return 'The topics do not agree, and an approver chose to go on';
  if (step.compacted) return `Verified: the latest values of ${count(contents?.compared ?? 0, 'key')} agree`;
  if (!step.forward)
    return `Verified: all of ${count(contents?.compared ?? 0, 'record')} compared are in ${step.target.topic} too`;
  return `Verified: counts and checksums agree over ${count(records, 'record')}${partial ? ', apart from those that retention removed first' : ''}`;
}

const soakEnd = ({ step, turn }: Moment, from: number) =>
  step.soakMs === undefined ? afterBusinessDays(from, SOAK_BUSINESS_DAYS, turn.pacing.zone) : from + step.soakMs;

export function verify(moment: Moment): Outcome {
  const { step, turn } = moment;
  const until = showTime(soakEnd(moment, turn.now), turn.pacing.zone);
  const soaks =
    step.soakMs === 0
      ? ''
      : ` It soaks until ${until}. ${step.source.topic} is still the truth, and Cancel loses nothing.`;
  return awaitAgreement(moment) ?? { next: { stage: 'soak', text: `${agreement(moment)}.${soaks}` } };
}

export function soak(moment: Moment): Outcome {
  const { step, memo, turn } = moment;
  if (turn.now < soakEnd(moment, memo.since)) return { awaits: { reason: 'the soak to end', patient: true } };
  const how = step.forward
    ? 'stop it, give it its offsets there with its button, and start it again'
    : 'stop it, and start it there';
  const text =
    turn.readers?.ok && checklistOf(step, turn).length === 0
      ? `No group reads ${step.source.topic}. Move any reader that commits no offsets to ${step.target.topic}.`
      : `Move the readers to ${step.target.topic}. For each group: ${how}.`;
  return { next: { stage: 'readers', text } };
}

export function readers(moment: Moment): Outcome {
  const { step, turn } = moment;
  if (!turn.readers?.ok) return { awaits: { reason: 'its groups to be readable' } };
  const left = groupsThat(checklistOf(step, turn), 'reading', 'stopped');
  if (left.length > 0 && !turn.answered('stragglers')) {
    const message = `It is time to move ${named('group', left)} from ${step.source.topic} to ${step.target.topic}. The job's checklist has the steps.`;
    return {
      awaits: {
        reason: 'the readers to move',
        patient: true,
        asks: { key: 'stragglers', message, offers: ['proceed'] },
      },
    };
  }
  // While nothing forwards, compaction can remove a tombstone that was never copied.
  return {
    next: step.compacted ? { stage: 'recheck', text: 'Every key is compared once more.' } : writersNews(moment),
  };
}

export const recheck = (moment: Moment): Outcome => awaitAgreement(moment) ?? { next: writersNews(moment) };
