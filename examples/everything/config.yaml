max_cost_usd: 0.50
tool_profiles: [knowledge]
