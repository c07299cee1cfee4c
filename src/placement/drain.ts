import type { Replicas } from '../domain/cluster.ts';
import { boardOf, type Draft, type Host, largestFirst, lift } from './board.ts';
import { fill, type Vacancy } from './fill.ts';
import { withEvenLeaders } from './leaders.ts';
import type { Piece, Site } from './model.ts';

/**
 * One target for each of `movable`. Replaces exactly the replicas on draining sites, by the goals of `placeReplicas`.
 * A replica stays if every open site already holds its partition. Only leaders that leave change, and they end even.
 */
export function drain(sites: readonly Site[], fixed: readonly Piece[], movable: readonly Piece[]): Replicas[] {
  const board = boardOf(sites, fixed, movable);
  const leaving = board.drafts.filter((draft) => draft.before.some((host) => host.draining)).sort(largestFirst);
  fill(
    board,
    leaving.flatMap((draft) => vacate(draft, board.open)),
  );
  return withEvenLeaders(board, (draft) => draft.before[0]?.draining ?? false);
}

/** When there are too few homes, dead replicas have the first claim on them. */
function vacate(draft: Draft, open: readonly Host[]): Vacancy[] {
  const homes = open.length - draft.before.filter((host) => host.state === 'open').length;
  const leaving = draft.before
    .filter((host) => host.draining)
    .sort((a, b) => Number(b.state === 'dead') - Number(a.state === 'dead'))
    .slice(0, homes);
  for (const host of leaving) lift(draft, host);
  return leaving.map(() => ({ draft, choices: open }));
}
