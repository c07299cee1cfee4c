import { maxBy } from 'es-toolkit';
import { type Board, type Draft, type Host, largestFirst, lift, liveInRack, spreadOf } from '../board.ts';
import { fill, type Vacancy } from '../fill.ts';

/** Gives each partition the racks that it lacks, one copy for each, where there is room. Says whether any gained. */
export function repairRacks(board: Board): boolean {
  const racks = [...new Set(board.open.map((host) => host.rack))];
  const widest = spreadOf(board.hosts);
  const crowded = board.drafts.filter((draft) => spreadOf(draft.hosts) < Math.min(draft.hosts.length, widest));
  const vacancies = crowded.sort(largestFirst).flatMap((draft) => vacate(draft, board.open, racks));
  if (vacancies.length > 0) fill(board, vacancies);
  return crowded.some((draft) => spreadOf(draft.hosts) > spreadOf(draft.before));
}

function vacate(draft: Draft, open: readonly Host[], racks: readonly string[]): Vacancy[] {
  const missing = racks.filter((rack) => liveInRack(draft.hosts, rack) === 0);
  const lifted = missing.flatMap(() => {
    const doubled = draft.hosts.filter((host) => host.state !== 'dead' && liveInRack(draft.hosts, host.rack) > 1);
    const host = maxBy(doubled, (one) => (one.state === 'open' ? one.load : -1));
    if (host) lift(draft, host);
    return host ?? [];
  });
  const elsewhere = open.filter((host) => missing.includes(host.rack));
  return lifted.map((host) => ({ draft, choices: [host, ...elsewhere] }));
}
