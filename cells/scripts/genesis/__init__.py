"""`genesis_stem`: a team of scripts that the model writes for the task."""
