"""What one run of code may use."""

CPU_SECONDS = 60
MEMORY = 512 * 2**20
PRINTED = 20_000  # characters; the rest is left out
EMITTED = 10_000_000  # characters, in all
OUTPUTS = 10_000
STEPS = 200_000  # stored results and marks
HOST_CALLS = 1_000_000  # times that the sandbox turns to the runner, for anything
NESTING = 8  # run_python within run_python
SHOWN_ARGUMENT = 4000  # characters of each argument that a transcript keeps
