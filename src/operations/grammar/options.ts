import { Refusal, rewording } from '../../domain/errors.ts';
import { WAIVABLE } from '../../domain/findings.ts';
import { didYouMean, isPattern } from '../../domain/names.ts';
import { nextStart, type Pacing } from '../../domain/pacing.ts';
import { DEFAULTS, type Defaults, type Policy } from '../../domain/policy.ts';
import { parseLaterTime, showTime } from '../../domain/time.ts';
import { clip, list } from '../../domain/wording.ts';
import {
  type Args,
  cluster,
  duration,
  type Field,
  items,
  optional,
  patterns,
  phrase,
  rate,
  topicCount,
} from './fields.ts';

const waivers: Field<string[]> = {
  form: '<code>[:<glob>]',
  help: `blockers to waive: ${list(WAIVABLE, 20)}`,
  takes: 'list',
  parse: (text) =>
    items(text).map((waiver) => {
      const [typed = '', ...glob] = waiver.split(':');
      const code = typed.toLowerCase();
      if (!WAIVABLE.includes(code)) {
        throw new Refusal(`only ${list(WAIVABLE, 20)} can be waived.${didYouMean(code, WAIVABLE)}`);
      }
      if (glob.length > 0 && !isPattern(glob.join(':'))) throw new Refusal(`expected ${code}, or ${code}:<glob>`);
      return [code, ...glob].join(':');
    }),
};

/** What every change can be told. */
export const OPTIONS = {
  exclude: optional(patterns('names or globs to leave out')),
  cluster,
  throttle: optional(rate("copy rate per broker, on top of the partitions' own traffic, or off")),
  parallel: optional(topicCount('topics copying at once', 1)),
  canary: optional(topicCount('topics in the first batch: the smallest that hold data', 0)),
  batch: optional(topicCount("topics in each later batch, which starts once the last one's are in sync", 1)),
  pause: optional(duration('further wait after a batch that copied data')),
  at: optional(phrase('<time>', 'start no earlier: 22:00, 2030-01-31 22:00 or 2h')),
  until: optional(phrase('<time>', 'start no new wave later')),
  accept: optional(waivers),
  reason: optional(phrase('<text>', 'for the card and the history')),
};
export type OptionName = keyof typeof OPTIONS;

export const FOR_COPIES: readonly OptionName[] = ['throttle', 'parallel', 'pause'];
export const FOR_MANY_TOPICS: readonly OptionName[] = ['exclude', 'parallel', 'canary', 'batch', 'pause'];

export type Options = Partial<Args<typeof OPTIONS>> & { urgent?: boolean; grace?: number };

export const GRACE_MS = 10 * 60_000;

const defaultsOf = (policy: Policy, command: Partial<Defaults> = {}): Defaults => ({
  ...DEFAULTS,
  ...command,
  ...policy.defaults,
});

export function pacingOf(options: Options, policy: Policy, now: number, command?: Partial<Defaults>): Pacing {
  const defaults = defaultsOf(policy, command);
  const { throttle = defaults.throttle, parallel = defaults.parallel, pause: pauseMs = defaults.pauseMs } = options;
  const { canary = defaults.canary, batch = defaults.batch, accept = [] } = options;
  const { urgent } = options;
  if (urgent && !options.reason) throw new Refusal('urgent=yes needs a reason=, which the approver will see.');
  const window = urgent ? undefined : policy.window;
  const { zone, maxDisk, stuckAfterMs, brokerGraceMs } = policy;
  const pacing = {
    throttle,
    parallel,
    canary,
    batch,
    pauseMs,
    accept,
    urgent,
    zone,
    window,
    maxDisk,
    stuckAfterMs,
    brokerGraceMs,
  };

  const at = readTime('at', options.at, zone, now, now);
  const start = nextStart({ ...pacing, at }, now);
  // `at=22:00 until=06:00` means the next morning, whatever the time is now.
  const until = readTime('until', options.until, zone, now, at ?? now);
  if (until !== undefined && until <= start) {
    throw new Refusal(
      `until=${showTime(until, zone)} leaves no time: the job cannot start before ${showTime(start, zone)}.`,
    );
  }
  return { ...pacing, at, until };
}

function readTime(key: string, text: string | undefined, zone: string, now: number, after: number): number | undefined {
  if (text === undefined) return undefined;
  const read = () => {
    const time = parseLaterTime(text, zone, text.includes(':') ? after : now);
    if (time < now) throw new Refusal(`that is ${showTime(time, zone)}, which has passed`);
    return time;
  };
  return rewording(read, (why) => `${key}=${clip(text, 60)}: ${why}.`);
}

export function lessCareful(pacing: Pacing, policy: Policy, command?: Partial<Defaults>): string[] {
  const defaults = defaultsOf(policy, command);
  const looser = {
    throttle: (pacing.throttle ?? Infinity) > (defaults.throttle ?? Infinity),
    parallel: pacing.parallel > defaults.parallel,
    // No canary at all is the least careful.
    canary: (pacing.canary || Infinity) > (defaults.canary || Infinity),
    batch: pacing.batch > defaults.batch,
    pause: pacing.pauseMs < defaults.pauseMs,
    grace: (pacing.graceMs ?? GRACE_MS) < GRACE_MS,
  };
  return Object.entries(looser).flatMap(([option, isLooser]) => (isLooser ? [option] : []));
}
