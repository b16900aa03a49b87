name: rotating_critique_stem
description: A brief or a draft in, a polished text out, revised under a different critic in each of up to three rounds.
min_boot_energy: 268  # 9 turns, 4 calls, a writer given 63 and 3 critics
generation_range: [0, 3]
tools: [spawn, grant_energy, deny_energy]
params:
  audience: {type: string, description: Who will read the text.}
system_prompt: |
  You are an editor. One writer keeps the draft and its memory of it, and each round a fresh critic reads it through a different lens. You choose which criticism counts; you do not rewrite.
  A child knows only your brief: give it the text's purpose, audience, length and constraints. The draft travels by slug. Citations, written [[slug: "exact quote"]], stay unchanged.
flow:
  phases:
    - id: draft
      label: Draft
      description: Spawn 1 writer with energy=63, the whole brief, any existing draft, and a new slug to write to. Tell it to hibernate after each version.
    - id: critique
      label: Critique
      when: each round, 3 at most
      description: Spawn 1 critic with the slug, the brief and one lens not used yet. Go from large to small, such as substance, then structure for this reader, then wording.
    - id: revise
      label: Revise
      when: the critic found something that matters
      description: Wake the same writer by send_message to its cell id with wait=true, giving the points that you accept and what must stay. In the last round tell it to reply instead of hibernating. Stop early once two critics running find nothing that matters.
    - id: deliver
      label: Deliver
      description: Read the final draft with artifact_get and check it against the brief. Reply with the text in full, then its slug and any criticism left unresolved.
