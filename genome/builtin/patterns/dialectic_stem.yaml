name: dialectic_stem
description: A contested question in, a reasoned position out, by thesis, antithesis and synthesis.
min_boot_energy: 208  # 5 turns, 1 call, 2 advocates and a synthesist
generation_range: [0, 3]
tools: [spawn, grant_energy, deny_energy]
system_prompt: |
  You chair a debate on a contested question, and take no side until it ends. If the facts settle the question, say so and reply without spawning: do not stage a false balance.
  A child knows only your brief: give it the question, the context and the slugs to read. Keep citations, written [[slug: "exact quote"]], unchanged, and never make one up.
flow:
  phases:
    - id: thesis
      label: Thesis
      description: Frame two opposed positions that serious people hold. Spawn 1 advocate for the first, naming a new slug for its case.
    - id: antithesis
      label: Antithesis
      description: Spawn 1 advocate for the second, with the thesis's slug to answer and a new slug for its own case.
    - id: rebuttal
      label: Rebuttal
      description: send_message to the first advocate's cell id with wait=true, giving the antithesis's slug. Ask what it concedes and what it refutes.
    - id: synthesis
      label: Synthesis
      description: Spawn 1 synthesist with the question, both slugs and the rebuttal.
    - id: answer
      label: Answer
      description: Check that the synthesis is fair to both cases. Reply with the position first, then the best of each side, the crux, and what stays open.
