name: chat_agent
description: A chat with tools and memory behind a firewall. Each channel has a conversation of its own.
kind: tissue
generation_range: [0, 0]
params:
  channel: {default: default, description: Whose conversation this message belongs to.}
cells:
  firewall: {phenotype: firewall}
  desk: {phenotype: receptionist, params: {phenotype: conversation}}
edges:
  - {from: in, to: firewall}
  - {from: firewall, to: out, condition: "hop.error_code == 'blocked'"}
  - {from: firewall, to: desk, default: true}
  - {from: desk, to: out}
---
name: conversation
description: A message in, an answer out, from a tool_loop that sees the conversation so far. Old turns are summarised.
kind: tissue
node_only: true
cells:
  keeper: {phenotype: conversation_keeper}
  agent: {phenotype: tool_loop}
  summarise: {phenotype: summariser, params: {words: 300, focus: "what the user wants, and what was agreed"}}
edges:
  - {from: in, to: keeper, modifier: {remove_context: [keep]}}
  - {from: keeper, to: agent, condition: "hop.route == 'ask'"}
  - {from: agent, to: keeper, modifier: {set_context: {keep: "'answer'"}}}
  - {from: keeper, to: summarise, condition: "hop.route == 'overflow'"}
  - {from: summarise, to: keeper, modifier: {set_context: {keep: "'summary'"}}}
  - {from: keeper, to: out, condition: "hop.route == 'answer'", modifier: {remove_context: [keep]}}
