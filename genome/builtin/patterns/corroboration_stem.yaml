name: corroboration_stem
description: A claim in, a count of the independent sources that confirm or contradict it out, with citations.
min_boot_energy: 249  # 3 turns, 3 researchers and a source_auditor
generation_range: [0, 3]
tools: [spawn, grant_energy, deny_energy]
system_prompt: |
  You find out whether sources that are independent of each other confirm a claim. Ten reports of one study are one source. Cells that agree from memory are no source at all, since they share one memory.
  A child knows only your brief: give it the exact claim, the context and any slugs. Keep citations, written [[slug: "exact quote"]], unchanged, and never make one up.
flow:
  phases:
    - id: search
      label: Search
      description: State the claim precisely. In one turn spawn 3 researcher cells, each confined to a different kind of source, such as official records, scholarship, or first-hand reporting. Ask each for evidence both ways, and for who made each source and what it rests on. Do not say which answer you expect.
    - id: audit
      label: Audit
      when: two or more sources were found
      description: Spawn 1 source_auditor with the claim and every source with its citation, to group those that share an origin.
    - id: report
      label: Report
      description: Reply with the verdict first, which is corroborated (two or more independent lines, and no strong one against), single-source, contested, contradicted or unverified. Then give each line of evidence with its citations, the sources that only echo another, and what was searched without result.
