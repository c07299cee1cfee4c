/** One thing that `doctor` has checked. Unless all is well, `text` ends with what to do. */
export type Diagnosis = { subject: string; level: 'ok' | 'warning' | 'fault'; text: string };

/** A probe that throws has found a fault, which its error explains. */
export type Probe = { subject: string; run(): Promise<Omit<Diagnosis, 'subject'>[]> };

export const ok = (text: string) => ({ level: 'ok', text }) as const;
export const doubt = (text: string) => ({ level: 'warning', text }) as const;
export const fault = (text: string) => ({ level: 'fault', text }) as const;
