import { present } from '../domain/errors.ts';
import { type Board, type Draft, type Host, lift, put } from './board.ts';
import { type Dice, diceOf } from './dice.ts';
import { harmOf, type Strain, strainOn } from './price.ts';

/** A replica that needs a home, and the hosts that it may choose from. */
export type Vacancy = { readonly draft: Draft; readonly choices: readonly Host[] };
type Seat = Vacancy & { host: Host };

/** Effort is counted in replicas placed, never in time, so that a slow machine makes the same plan. */
const RESEATINGS = 200_000;
const TRADES = 20_000;
/** Among this many, trades and the last few reseatings would even the brokers by only a fraction of a percent more. */
const MANY_SEATS = 2000;

/** Fills the vacancies, which come largest first, with the least harm and then the least strain. */
export function fill(board: Board, vacancies: readonly Vacancy[]): void {
  // Topics are held to their limits at first, or the emptiest broker would take the whole of the largest one.
  const strict = strainOn(board, 1e9);
  const seats = vacancies.map(({ draft, choices }) => {
    const host = bestHost({ draft, choices }, strict);
    put(draft, host);
    return { draft, choices, host };
  });

  const strain = strainOn(board, 1);
  const dice = diceOf(0);
  reseat(seats, strain);
  if (seats.length >= MANY_SEATS && !seats.some(doesHarm)) return;
  for (let left = Math.min(TRADES, 50 * seats.length ** 2); left > 0; left--) trade(seats, strain, dice);
  if (seats.length < TRADES) reseat(seats, strain);
}

function doesHarm({ draft, host }: Seat): boolean {
  lift(draft, host);
  const harm = harmOf(draft, host);
  put(draft, host);
  return harm > 0;
}

function bestHost({ draft, choices }: Vacancy, strain: Strain): Host {
  let best: Host | undefined;
  let leastHarm = Infinity;
  let leastStrain = Infinity;
  for (const host of choices) {
    const load = strain.load(draft, host);
    if ((leastHarm === 0 && load >= leastStrain) || draft.hosts.includes(host)) continue;
    const harm = harmOf(draft, host);
    if (harm > leastHarm) continue;
    const total = load + strain.crowding(draft, host);
    if (harm === leastHarm && total >= leastStrain) continue;
    best = host;
    leastHarm = harm;
    leastStrain = total;
  }
  return present(best, 'a broker for every replica');
}

/** Lets each replica choose again, now that it can see where the later ones went. */
function reseat(seats: readonly Seat[], strain: Strain): void {
  const settled = seats.length < MANY_SEATS ? 0 : seats.length / 50;
  for (let left = RESEATINGS, moved = Infinity; moved > settled && left > 0; left -= seats.length) {
    moved = 0;
    for (const seat of seats) {
      lift(seat.draft, seat.host);
      const host = bestHost(seat, strain);
      put(seat.draft, host);
      moved += Number(host !== seat.host);
      seat.host = host;
    }
  }
}

/**
 * Finds what no single move can. A few replicas are lifted, one is sent anywhere and the others choose again.
 * A trade that makes nothing worse stands, since it may open the way for the next.
 */
function trade(seats: readonly Seat[], strain: Strain, dice: Dice): void {
  const traders = [...new Set(Array.from({ length: 2 + Math.floor(3 * dice.roll()) }, () => dice.pick(seats)))];
  const homes = traders.map((seat) => ({ seat, home: seat.host }));
  let harm = 0;
  let total = 0;
  const account = ({ draft, host }: Seat, sign: 1 | -1) => {
    harm += sign * harmOf(draft, host);
    total += sign * (strain.load(draft, host) + strain.crowding(draft, host));
  };

  for (const seat of traders) {
    lift(seat.draft, seat.host);
    account(seat, -1);
  }
  for (const seat of traders) {
    const forced = seat === traders[0] && dice.pick(dice.roll() < 0.5 ? seat.choices : homes.map(({ home }) => home));
    const allowed = forced && seat.choices.includes(forced) && !seat.draft.hosts.includes(forced);
    seat.host = allowed ? forced : bestHost(seat, strain);
    account(seat, 1);
    put(seat.draft, seat.host);
  }
  if (harm < 0 || (harm === 0 && total < 1e-9)) return;

  for (const seat of traders) lift(seat.draft, seat.host);
  for (const { seat, home } of homes) {
    seat.host = home;
    put(seat.draft, home);
  }
}
