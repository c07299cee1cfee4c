/** `plan` is the plan's hash. */
export type AuditLine = {
  time: string;
  actor: string;
  channel?: string;
  command: string;
  outcome: string;
  cluster?: string;
  job?: number;
  plan?: string;
  detail?: string;
};
