import { meanBy, once } from 'es-toolkit';
import { present } from '../../domain/errors.ts';
import { type Board, copiedOn, type Draft, entry, type Host, isCopy } from '../board.ts';
import type { Dice } from '../dice.ts';
import { excessOf, type Span } from './bands.ts';
import { astray, type Piles } from './blemishes.ts';
import { type Shift, shelvesOf } from './shelves.ts';

/** In units of weight copied, at first: for each unit of weight, or each replica, by which its rule is broken. */
type Fine = { amount: number; rises: number };

const fineOf = (amount: number): Fine => ({ amount, rises: 0 });

/**
 * A fine stops at the band's edge, but rent is paid on all of a host's load. So it rewards making room on a host that
 * is often too full, which is how a cheaper chain of moves begins. The step is a part of the fine for copying.
 */
const RENT_STEP = 0.05;

/** A broken rule. `draw` gives a random shift that might mend it. */
export type Breach = { fine: Fine; draw: () => Shift | undefined };
type Blemish = Breach & { replicas: number };

export type Fines = ReturnType<typeof finesOn>;

/** Keeps a fine for each rule of a rebalance, and knows which are broken, as long as every shift goes through `make`. */
export function finesOn(board: Board, piles: Piles, spanOf: (host: Host) => Span, dice: Dice) {
  const shelves = shelvesOf(board, dice);
  const typical = meanBy(board.drafts, (draft) => draft.weight);
  const all = board.hosts.map((host) => ({
    host,
    band: spanOf(host),
    load: fineOf(2),
    count: fineOf(typical),
    rent: 0,
  }));
  const open = all.filter(({ host }) => host.state === 'open');
  const overspent: Breach = { fine: fineOf(1), draw: shelves.anywhere };
  const pileFines = new Map<Draft['topic'], Fine[]>();
  const piled = new Map<Fine, { draft: Draft; host: Host }>();
  let copied = copiedOn(board);

  const pileFine = ({ topic }: Draft, { index }: Host) =>
    (entry(pileFines, topic, () => [])[index] ??= fineOf(typical));
  function notice(draft: Draft, host: Host) {
    if (piles.headroom(draft, host) < 0) piled.set(pileFine(draft, host), { draft, host });
  }
  for (const draft of board.drafts) for (const host of draft.hosts) notice(draft, host);

  function added(draft: Draft, host: Host, sign: 1 | -1): number {
    const own = present(all[host.index]);
    const piling = piles.headroom(draft, host) < (sign > 0 ? 1 : 0) ? pileFine(draft, host).amount : 0;
    return (
      own.load.amount * (excessOf(own, host.load + sign * draft.weight) - excessOf(own, host.load)) +
      own.count.amount * (astray(host, host.replicas + sign) - astray(host, host.replicas)) +
      sign * (piling + (own.rent + (isCopy(draft, host) ? overspent.fine.amount : 0)) * draft.weight)
    );
  }

  const away = (host: Host, tooMuch: boolean) => () => (tooMuch ? shelves.outOf(host) : shelves.into(host));

  /** Also raises the rent of each that is too full, and lowers that of each that is too empty. */
  function outside(): Breach[] {
    return open
      .filter((own) => excessOf(own, own.host.load) > 0)
      .map((own) => {
        const tooMuch = own.host.load > own.band.high;
        own.rent += (tooMuch ? RENT_STEP : -RENT_STEP) * overspent.fine.amount;
        return { fine: own.load, draw: away(own.host, tooMuch) };
      });
  }

  function blemished(): Blemish[] {
    const found: Blemish[] = [];
    for (const { host, count: fine } of open) {
      const replicas = astray(host, host.replicas);
      if (replicas > 0) found.push({ fine, replicas, draw: away(host, host.replicas > host.band.fairReplicas) });
    }
    for (const [fine, { draft, host }] of piled) {
      const replicas = -piles.headroom(draft, host);
      const pile = once(() => shelves.copiesOn(host).filter(({ topic }) => topic === draft.topic));
      if (replicas > 0) found.push({ fine, replicas, draw: () => shelves.outOf(host, pile()) });
      else piled.delete(fine);
    }
    return found;
  }

  return {
    overspent,
    inReturnFor: (made: Shift) => shelves.inReturnFor(made),
    blemished,
    copied: () => copied,
    outside,
    change: ({ draft, from, to }: Shift) => added(draft, from, -1) + added(draft, to, 1),
    make({ draft, from, to }: Shift): void {
      copied += draft.weight * (Number(isCopy(draft, to)) - Number(isCopy(draft, from)));
      shelves.make({ draft, from, to });
      notice(draft, to);
    },
  };
}
