import { sumBy } from 'es-toolkit';
import type { Run } from '../../domain/job.ts';
import type { Forwarding } from '../../domain/migration.ts';
import type { Stage } from '../../domain/report.ts';
import type { Seen } from '../../domain/seen.ts';
import { logsOf } from '../../domain/usage.ts';
import { UNVERIFIED } from '../../domain/verification.ts';
import { count, duration, fullStop, named, sentence } from '../../domain/wording.ts';
import type { StepKind, Verdict, Waiting } from '../step.ts';
import { checklistOf, groupsThat } from './checklist.ts';
import { release, retire, trackWrites, writers } from './cut-over.ts';
import {
  Memo,
  type Migrate,
  type Moment,
  type Outcome,
  stablesOf,
  totalOf,
  uncopied,
  whyNoForwarding,
} from './memo.ts';
import { copy, readers, recheck, soak, verify } from './prepare.ts';

const STAGES: Record<Exclude<Stage, 'stopped'>, (moment: Moment) => Outcome> = {
  copy,
  verify,
  soak,
  readers,
  recheck,
  writers,
  release,
  retire,
};

export const migrate: StepKind<Migrate> = {
  check(step, run, turn) {
    const known = Memo.optional().parse(run.memo);
    if (known?.stage === 'stopped') return { state: 'blocked', reason: known.text };
    const changed = drift(step, known, turn.seen);
    if (changed !== undefined) return { state: 'conflict', reason: changed };

    const [source, target] = [logsOf(turn, step.source.topic), logsOf(turn, step.target.topic)];
    if (turn.paused || source.length < step.source.partitions || target.length < step.target.partitions) {
      const awaits = turn.paused ? run.awaits : { ...run.awaits, reason: 'every partition to have a leader' };
      const memo = known && { ...known, stall: undefined, blindSince: undefined };
      return { state: 'waiting', memo, forwarding: run.forwarding, awaits };
    }
    const looked = { lanes: [], verification: UNVERIFIED, ...turn.copying, step, turn, source, target };
    const before = { ...looked, memo: known ?? begin(looked) };
    const tracked = { writes: trackWrites(before), stall: trackStall(before), blindSince: trackBlindness(before) };
    return advance({ ...before, memo: { ...before.memo, ...tracked } }, run);
  },

  stop(step, run, turn) {
    const moved = groupsThat(checklistOf(step, turn), 'moved');
    const { source, target } = step;
    const memo = Memo.optional().parse(run.memo);
    const cutOver = memo?.cutover !== undefined && memo.stage !== 'release';
    const note = cutOver
      ? [`producers had been told to move, so ${target.topic} is the truth, and ${source.topic} is no longer watched`]
      : [
          `${source.topic} is untouched and still the truth, and ${target.topic} gets no more from Steward: delete it if it is not wanted`,
          ...(run.report?.stage === 'writers'
            ? [`producers that have stopped must start again on ${source.topic}`]
            : []),
          ...(moved.length > 0
            ? [`${named('group', moved, 20)} had already moved, and must go back to ${source.topic}`]
            : []),
          ...(turn.readers?.ok ? [] : ['whether any group had moved could not be read']),
        ];
    return { state: 'done', note: note.join('; ') };
  },
  describe: ({ target }) => `migrate to ${target.topic}`,
  needs: ({ heldBack }) => ({ readers: true, logs: true, settings: Object.keys(heldBack) }),
  repartitions: true,
  irreversible: () => 'Once producers have moved, the only way back is another migration.',
};

function drift({ source, target }: Migrate, memo: Memo | undefined, seen: Seen): string | undefined {
  const created = seen.topics.get(target.topic);
  if (!created || created.id !== (memo?.targetId ?? created.id)) return `${target.topic} was deleted`;
  // Once producers have moved, the new topic is theirs to grow.
  const sides = memo?.cutover ? [source] : [source, target];
  const grown = sides.find(({ topic, partitions }) => seen.topics.get(topic)?.partitions.length !== partitions);
  return grown && `${grown.topic} no longer has ${count(grown.partitions, 'partition')}`;
}

function begin({ step, turn, source }: Omit<Moment, 'memo'>): Memo {
  const [old, fresh] = [step.source.topic, step.target.topic];
  return {
    targetId: turn.seen.topics.get(fresh)?.id ?? '',
    stage: step.forward ? 'copy' : 'verify',
    since: turn.now,
    text: step.forward
      ? `Steward has created ${fresh}, and is copying ${old} into it. Nothing else may write to it yet.`
      : `Steward has created ${fresh}. Fill it, or write to both topics; Steward compares them.`,
    goal: stablesOf(source),
    writes: { total: String(totalOf(source.map(({ end }) => end))), at: turn.now, longestGapMs: 0, gapMs: 0 },
  };
}

function advance(moment: Moment, run: Run): Verdict {
  const { step, memo, turn, source, lanes, verification } = moment;
  // Once producers have moved, the new topic is the truth, and nothing that befalls the copy can spoil it.
  const fault =
    memo.stage === 'retire' ? undefined : (lanes.find((lane) => lane.fault !== undefined)?.fault ?? verification.fault);
  const outcome: Outcome =
    fault === undefined && memo.stage !== 'stopped'
      ? STAGES[memo.stage](moment)
      : { next: { stage: 'stopped', text: sentence(fault ?? '') } };
  if (outcome.done !== undefined) return { state: 'done', note: outcome.done };

  const after = {
    ...memo,
    ...outcome.memo,
    ...(outcome.next && { ...outcome.next, since: turn.now, goal: stablesOf(source) }),
  };
  const groups = turn.readers?.ok ? checklistOf(step, turn) : (run.report?.groups ?? []);
  const span = sumBy(source, ({ start, stable }) => Number(stable - start));
  return {
    state: 'waiting',
    memo: after,
    writes: outcome.writes,
    awaits: stallAlert(moment) ?? blindnessAlert(moment) ?? outcome.awaits,
    forwarding: forwardingFor({ ...moment, memo: after }),
    report: after.text === '' ? run.report : { stage: after.stage, text: after.text, groups },
    copiedBytes:
      after.stage === 'copy'
        ? step.bytes * Math.max(0, 1 - uncopied(moment, stablesOf(source)) / (span || 1))
        : step.bytes,
  };
}

function forwardingFor(moment: Moment): Forwarding {
  const { source, target, partitioner, compacted, retentionMs, forward } = moment.step;
  const { stage, since, targetId, cutover, late } = moment.memo;
  const over = stage === 'release' || stage === 'retire' || stage === 'stopped';
  const atLeisure = forward && !over ? 'lazily' : 'never';
  const comparing = stage === 'verify' || stage === 'recheck';
  return {
    source,
    target: { ...target, id: targetId },
    partitioner,
    compacted,
    retentionMs,
    // After the cut-over the lanes stand still, which keeps their positions from expiring.
    copy:
      whyNoForwarding(moment) === undefined &&
      stage !== 'stopped' &&
      (late?.approved ? late.upTo : (cutover?.source ?? true)),
    verify: comparing || (forward && stage === 'writers') ? 'eagerly' : atLeisure,
    contentsSince: comparing && (compacted || !forward) ? since : undefined,
  };
}

function trackStall(moment: Moment): Memo['stall'] {
  const { memo, lanes, source, turn } = moment;
  const wanted = forwardingFor(moment).copy;
  if (wanted === false || uncopied(moment, wanted === true ? stablesOf(source) : wanted) === 0) return undefined;
  const position = String(totalOf(lanes.map(({ latest }) => latest.position)));
  const troubled = lanes.some(({ trouble }) => trouble !== undefined);
  return memo.stall && (troubled || memo.stall.position === position) ? memo.stall : { position, since: turn.now };
}

function stallAlert({ step, memo, lanes, turn: { now, pacing } }: Moment): Waiting['awaits'] {
  if (!memo.stall || now - memo.stall.since < pacing.stuckAfterMs) return undefined;
  const troubled = lanes.find(({ trouble }) => trouble !== undefined);
  const cause = troubled ? ` On partition ${troubled.partition}: ${fullStop(troubled.trouble ?? '')}` : '';
  const message = `Forwarding ${step.source.topic} has been stuck for ${duration(pacing.stuckAfterMs)}.${cause}`;
  return { reason: 'forwarding to go on', asks: { key: 'forwarding', message, offers: [] } };
}

function trackBlindness(moment: Moment): Memo['blindSince'] {
  const isBlind = moment.verification.trouble !== undefined && forwardingFor(moment).verify !== 'never';
  return isBlind ? (moment.memo.blindSince ?? moment.turn.now) : undefined;
}

function blindnessAlert({ step, memo, verification, turn: { now, pacing } }: Moment): Waiting['awaits'] {
  if (now - (memo.blindSince ?? now) < pacing.stuckAfterMs) return undefined;
  const message = `Verifying ${step.target.topic} has been stuck for ${duration(pacing.stuckAfterMs)}: ${fullStop(verification.trouble ?? '')}`;
  return { reason: 'verifying to go on', asks: { key: 'verifying', message, offers: [] } };
}
