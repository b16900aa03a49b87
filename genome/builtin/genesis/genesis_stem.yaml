name: genesis_stem
kind: script
description: A task in, an answer out, from a team that it invents for that task. The model writes each agent as code.
generation_range: [0, 2]
tools: [spawn]
code: builtin:genesis
params:
  context: {type: string, default: "", description: Background that every agent gets beside the task.}
  gatherers: {default: 4, minimum: 1, maximum: 20, description: The most agents in the first wave.}
  synthesisers: {default: 4, minimum: 0, maximum: 20, description: The most agents that read the first wave's outputs.}
  depth: {default: 2, minimum: 1, maximum: 5, description: "Levels of agents. With 1, none gets a sub-agent."}
  format: {default: structured, choices: [structured, report, action_plan], description: The form of the answer.}
  agent_tokens: {default: 100000, minimum: 500, description: The most tokens that one agent may use.}
  agent_seconds: {default: 600, minimum: 1, description: The longest that one agent may work.}
