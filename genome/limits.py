"""How large a phenotype may be."""

SCHEMA_VERSION = 1

NAME = 48
DESCRIPTION = 1_000
TEXT = 100_000  # a system prompt, or code
NOTE = 4_000  # a phase, a param's description, an edge's expression
NAMES = 200  # tools, profiles, subscriptions or choices in one list
PARAMS = 50
PHASES = 50
CELLS = 5_000
EDGES = 20_000
ENERGY = 1_000_000
MULTIPLIER = 100

BYTES = 2_000_000  # a whole phenotype, or a file of them
VALUES = 300_000  # in one of those, with every alias written out
DEPTH = 32
IN_A_FILE = 500
