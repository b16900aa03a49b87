max_cost_usd: 0.10
