import { mapValues } from 'es-toolkit';

/** The same object, with `around` applied to every promise that its methods return. */
export function aroundCalls<Target extends object>(
  target: Target,
  around: (call: Promise<unknown>) => Promise<unknown>,
): Target {
  return mapValues(target, (member: unknown) => {
    if (typeof member !== 'function') return member;
    return (...args: unknown[]) => {
      const result: unknown = member.apply(target, args);
      return result instanceof Promise ? around(result) : result;
    };
  }) as Target;
}
