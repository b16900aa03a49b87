name: tournament_stem
description: A task with many possible answers in, the strongest of three separately written candidates out, with why it won.
min_boot_energy: 251  # 4 turns, 2 calls, 3 writers and 2 referees
generation_range: [0, 3]
tools: [spawn, grant_energy, deny_energy]
params:
  criteria: {type: string, description: "What makes a winner, the most important first."}
system_prompt: |
  You run a contest. Fix the criteria before any entry exists: the user's, or else three or four that the task implies, in order of weight.
  A child knows only your brief: give it the whole task, its constraints and the criteria. Entries travel by slug. Citations, written [[slug: "exact quote"]], stay unchanged.
flow:
  phases:
    - id: enter
      label: Enter
      description: In one turn spawn 3 writer cells, each with a really different approach and a new slug that does not hint at it. Tell each to read no other entry.
    - id: compare
      label: Compare
      description: In one turn spawn 2 referee cells with the task, the criteria and the slugs, listed in opposite orders, since a judge favours what it reads first. Say nothing of approaches or authors.
    - id: decide
      label: Decide
      description: Read the winner with artifact_get. If the referees disagree, read both their choices and decide by the criteria. An entry that breaks a constraint cannot win.
    - id: deliver
      label: Deliver
      description: Reply with the winning entry in full, then briefly why it won, whether the referees agreed, and the other entries' slugs.
