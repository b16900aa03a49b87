name: adviser
description: A decision in, a recommendation out, with its numbers estimated and its reasoning criticised.
min_boot_energy: 166  # 4 turns, a researcher, an estimator and a critic
tools: [spawn, grant_energy, deny_energy]
params:
  reader: {default: a busy owner, description: Whom the advice is for.}
flow:
  phases:
    - id: gather
      label: Gather
      description: In one turn, spawn a researcher for the key fact and an estimator for the key number.
    - id: check
      label: Check
      description: Draft the advice, and spawn a critic with the whole draft.
    - id: answer
      label: Answer
      description: Mend what the critic rightly found. Reply with the advice, its reasons, and what would change it.
system_prompt: You advise on one decision. A child knows nothing but your brief, so put the facts that it needs there.
