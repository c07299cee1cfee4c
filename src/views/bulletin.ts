import { partition, sortBy } from 'es-toolkit';
import { isOpen } from '../alerts/watch/bulletins.ts';
import { leftThrottle } from '../alerts/watch/left-throttle.ts';
import { raise } from '../domain/maps.ts';
import { showTime } from '../domain/time.ts';
import { type Action, line, type Part, type View } from '../domain/view.ts';
import type { Bulletin, Entry, Snooze } from '../domain/watch.ts';
import { count, list } from '../domain/wording.ts';

const MOST_ENDED = 3;
const MOST_LINES = 12;
const MOST_NAMES = 20;

export const snoozeLine = ({ by, until, zone }: Snooze): Part =>
  line('Snoozed by ', { actor: by }, ` until ${showTime(until, zone)}.`);

/** An event cannot be said to clear, so it closes. */
function endingOf({ ended, happenedAt }: Entry): string {
  if (ended === 'repeated') return 'Posted again';
  return happenedAt === undefined ? 'Cleared' : 'Closed';
}

export function bulletinView({ number, cluster, entries, snooze }: Bulletin & { snooze?: Snooze }): View {
  const name = `${number} on ${cluster}`;
  const [open, ended] = partition(entries, isOpen);
  if (open.length === 0) {
    const heading = ended.every((entry) => endingOf(entry) === 'Cleared') ? 'Cleared' : 'Closed';
    const repeated = ended.some((entry) => entry.ended === 'repeated') ? ', and posted again after its snooze' : '';
    return { parts: [line({ strong: `${heading}: alert ${name}${repeated}` }), ...lines(ended, () => 'Was: ')] };
  }

  const tally = entries.length === 1 ? '' : `: ${count(open.length, 'problem')}${ended.length > 0 ? ' left' : ''}`;
  const action = (label: string, words: string): Action => ({ label, words: `${words} cluster=${cluster}` });
  return {
    parts: [
      line({ strong: `Alert ${name}${tally}` }),
      ...lines(open, () => ''),
      ...lines(ended, (entry) => `${endingOf(entry)}: `, MOST_ENDED),
      ...(snooze ? [snoozeLine(snooze)] : []),
    ],
    actions: [
      ...(open.some(({ rule }) => rule === leftThrottle.name) ? [action('Plan to unthrottle', 'unthrottle')] : []),
      action('Snooze for a day', `snooze ${number} for=1d`),
      action('Snooze for a week', `snooze ${number} for=7d`),
    ],
  };
}

/** In a storm, one rule's many must not crowd out another's few. */
function lines(entries: readonly Entry[], prefix: (entry: Entry) => string, most = MOST_LINES): Part[] {
  const seen = new Map<string, number>();
  const ranked = entries.map((entry, index) => {
    const rank = seen.get(entry.rule) ?? 0;
    raise(seen, entry.rule, 1);
    return { entry, index, rank };
  });
  const byRank = sortBy(ranked, ['rank']);
  const rest = byRank.splice(most).map(({ entry }) => entry.topic ?? entry.subject.replace(':', ' '));
  return [
    ...sortBy(byRank, ['index']).map(({ entry }) => line(prefix(entry), entry.text)),
    ...(rest.length > 0 ? [line(`And ${rest.length} more, on ${list([...new Set(rest)], MOST_NAMES)}.`)] : []),
  ];
}
