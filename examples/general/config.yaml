max_cost_usd: 1
energy_budget: 500    # room for a larger team than the default 300 pays for
max_depth: 3
