name: improvement
description: Evolves a system prompt with a trial as its fitness. It is started by Improve on a phenotype's page, not by a prompt.
kind: script
code: builtin:improvement
generation_range: [0, 0]
