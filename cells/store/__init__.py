"""How a runner reads and writes the database: leases, loading and the journal."""
