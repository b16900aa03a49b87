"""Evolution of ideas: the algorithm, the roles that models play in it, and its report."""
