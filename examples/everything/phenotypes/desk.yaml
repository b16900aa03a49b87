name: help_desk
kind: tissue
description: A customer's message in, a checked draft of the reply out.
cells:
  guard: {phenotype: firewall, params: {max_length: 5000}}
  triage: {phenotype: triage}
  agent: {phenotype: support_agent}
  person: {phenotype: label, params: {prefix: "For a person to answer:"}}
edges:
  - {from: in, to: guard}
  - {from: guard, to: triage, condition: "hop.route == 'pass'"}
  - {from: guard, to: person, default: true}
  - {from: triage, to: agent, condition: "hop.route == 'routine'"}
  - {from: triage, to: person, default: true}
  - {from: agent, to: out}
  - {from: person, to: out}
---
name: triage
kind: script
node_only: true
description: A message in, the same message out, with hop.route 'routine' or 'sensitive'.
system_prompt: Sort a shop's mail. A legal threat, an injury or a request about personal data is sensitive. The rest is routine.
code: |
  schema = {"type": "object", "properties": {"route": {"enum": ["routine", "sensitive"]}}, "required": ["route"]}
  try:
      route = (await think(text, schema))["route"]
  except RuntimeError:
      route = "sensitive"
  emit(text, route=route)
---
name: support_agent
description: A customer's message in, a draft of the reply out, from the order's status and the shop's policy.
min_boot_energy: 70  # 4 turns, 2 calls and a critic
tools: [order_status, spawn]
tool_profiles: [knowledge]
system_prompt: |
  Draft a reply to the customer. Look the order up, and search the shop's policy. Cite it as [[slug: "exact quote"]].
  Before you promise money, spawn a critic with the message, the order's status and your draft.
