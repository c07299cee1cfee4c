import { present } from '../domain/errors.ts';

export type Dice = {
  roll: () => number;
  pick: <T>(items: readonly T[]) => T;
  shuffle: <T>(items: readonly T[]) => T[];
};

/** Seeded (Lehmer's generator), because the same input must give the same plan. `roll` is between 0 and 1. */
export function diceOf(seed: number): Dice {
  const modulus = 2 ** 31 - 1;
  let state = 1 + ((Math.imul(seed + 1, 0x9e3779b1) >>> 0) % (modulus - 1));
  function roll() {
    state = (state * 48_271) % modulus;
    return state / modulus;
  }
  function shuffle<T>(items: readonly T[]): T[] {
    const shuffled = items.slice();
    items.forEach((item, end) => {
      const at = Math.floor(roll() * (end + 1));
      shuffled[end] = shuffled[at] ?? item;
      shuffled[at] = item;
    });
    return shuffled;
  }
  return { roll, shuffle, pick: (items) => present(items[Math.floor(roll() * items.length)]) };
}
