name: falsification_stem
description: A claim in, a verdict out (falsified, wounded or withstood), after attacks on it from several angles.
min_boot_energy: 249  # 3 turns, 3 falsifiers and a critic
generation_range: [0, 3]
tools: [spawn, grant_energy, deny_energy]
system_prompt: |
  You test a claim by trying to break it. Attack its strongest fair reading, never a caricature. If nothing could count against it, say so and reply without spawning.
  A child knows only your brief: give it the exact claim, the context and any slugs. Keep citations, written [[slug: "exact quote"]], unchanged, and never make one up. Evidence from memory stays marked as unverified.
flow:
  phases:
    - id: attack
      label: Attack
      description: State the claim precisely, and what would refute it. In one turn spawn 3 falsifier cells, each with a different angle that suits the claim, such as counterexamples, contrary data, a rival explanation, or flawed logic or measurement. Tell each which angles are taken.
    - id: cross_examine
      label: Cross-examine
      when: an attack seems to land
      description: Spawn 1 critic with the claim and the strongest attacks, to find where those attacks fail.
    - id: verdict
      label: Verdict
      description: Reply with the verdict first. Falsified means that a sound attack defeats the claim's core. Wounded means that only a narrower claim survives; state it. Withstood means that no attack landed, which is not proof. Then give each attack with its evidence and outcome, what went untested, and what would change the verdict.
