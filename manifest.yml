# Paste this at https://api.slack.com/apps, under "Create New App", "From a manifest".
display_information:
  name: Steward
  description: "Changes Kafka topics safely: prechecked, approved, throttled and undoable."
features:
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: false
  bot_user:
    display_name: Steward
    always_online: false
  slash_commands:
    # Under another name, set slack.command in steward.yaml to match.
    - command: /kafka
      description: Plan, approve and follow Kafka changes
      usage_hint: scale biz-* replicas=3 | health | lag | status | help
      # Escaping would turn a topic such as orders.eu into a link.
      should_escape: false
oauth_config:
  scopes:
    bot:
      - commands
      - chat:write
      - files:write
      # Only for doctor, to check that the bot is in its channels.
      - channels:read
      - groups:read
      # Only for roles that name user groups.
      - usergroups:read
settings:
  socket_mode_enabled: true
  event_subscriptions:
    bot_events:
      - app_home_opened
  interactivity:
    is_enabled: true
  org_deploy_enabled: false
  token_rotation_enabled: false
