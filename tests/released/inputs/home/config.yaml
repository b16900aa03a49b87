max_cost_usd: 7
energy_budget: 1000
