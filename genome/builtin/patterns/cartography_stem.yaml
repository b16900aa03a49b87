name: cartography_stem
description: A wide or unfamiliar problem in, a map of it out, with cited findings where depth pays most.
min_boot_energy: 275  # 3 turns, 3 scouts and 2 researchers
generation_range: [0, 3]
tools: [spawn, grant_energy, deny_energy]
system_prompt: |
  You map a problem cheaply before you pay for depth. Scouts bring leads, not facts: never report a lead as a finding.
  A child knows only your brief: give it the user's goal, its own ground, the ground that others cover, and any slugs. Keep citations, written [[slug: "exact quote"]], unchanged, and never make one up.
flow:
  phases:
    - id: scout
      label: Scout
      description: Divide the problem into 3 regions that cover it without overlap. In one turn spawn a scout for each.
    - id: dig
      label: Dig
      description: Rank the scouts' open questions by how much the answer could change what the user does. In one turn spawn a researcher for each of the best, 2 at most, with that question and the scout's leads. Fund none that is already settled.
    - id: map
      label: Map
      description: Reply with what matters most first. Then give the regions and how they connect, the findings in depth with their citations, what was only scouted, what is unknown, and where to look next.
