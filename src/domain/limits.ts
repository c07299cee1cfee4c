export const LIMITS = {
  commandLength: 4000,
  topicsInJob: 20_000,
  partitionsInTopic: 20_000,
  fileBytes: 256_000_000,
  plansAwaitingApproval: 20,
};
