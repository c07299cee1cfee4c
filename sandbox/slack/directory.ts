export const team = { id: 'TSANDBOX', name: 'Sandbox', domain: 'sandbox' } as const;
export const bot = { appId: 'ASTEWARD', botId: 'BSTEWARD', userId: 'USTEWARD', name: 'Steward' } as const;
export const tokens = { bot: 'xoxb-stand-in', app: 'xapp-stand-in' } as const;

export const users = {
  UREQUESTER: { name: 'Requester', handle: 'requester', teamId: team.id },
  UAPPROVER: { name: 'Approver', handle: 'approver', teamId: team.id },
  UAPPROVER2: { name: 'Second approver', handle: 'second.approver', teamId: team.id },
  UBYSTANDER: { name: 'Bystander', handle: 'bystander', teamId: team.id },
  UOUTSIDER: { name: 'Outsider', handle: 'outsider', teamId: 'TELSEWHERE' },
} as const;

export const channels = {
  CKAFKA: { name: 'kafka-ops', topic: 'Ask for Kafka changes, and approve them', hasBot: true, isPrivate: false },
  CALERTS: { name: 'kafka-alerts', topic: 'What needs a look', hasBot: true, isPrivate: false },
  CNOBOT: { name: 'general', topic: 'Steward is not in this channel', hasBot: false, isPrivate: false },
  GPRIVATE: { name: 'private', topic: 'Steward cannot see this channel', hasBot: false, isPrivate: true },
} as const;

export type UserId = keyof typeof users;
export type ChannelId = keyof typeof channels;

export const isUser = (id: string): id is UserId => Object.hasOwn(users, id);
export const isChannel = (id: string): id is ChannelId => Object.hasOwn(channels, id);

export function nameOf(id: string): string {
  if (isUser(id)) return users[id].name;
  if (isChannel(id)) return channels[id].name;
  return id === bot.userId ? bot.name : id;
}
