"""Improving a phenotype: an evolution whose ideas are system prompts, and whose fitness is a trial."""
