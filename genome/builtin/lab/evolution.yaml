name: evolution
description: An open problem in, the best of many competing ideas out. Breeds and judges them over generations, in about 40 model calls.
kind: script
code: builtin:evolution
params:
  generations: {default: 5, minimum: 1, maximum: 1000, description: The founders count as the first.}
  population: {default: 6, minimum: 2, maximum: 1000, description: Ideas in each generation.}
  survival: {default: 0.5, minimum: 0, maximum: 1, description: The share that survives a generation.}
  crossover: {default: 0.35, minimum: 0, maximum: 1, description: The share of offspring with two parents; the rest are mutants.}
  criteria:
    default: {novelty: 1, feasibility: 1, impact: 1}
    description: What the judge scores, each with its weight.
  finalists: {default: 3, minimum: 1, maximum: 8, description: How many meet head to head at the end.}
  plateau: {default: 0, minimum: 0, description: Stop after this many generations without a better score; 0 is never.}
  seed: {type: integer, minimum: 0, description: Fixes the choice of parents and angles.}
  generator_model: {description: A saved model that writes the founders.}
  judge_model: {description: A saved model that scores ideas and judges the final.}
  mutator_model: {description: A saved model that rewrites survivors.}
  crossbreeder_model: {description: A saved model that joins pairs.}
