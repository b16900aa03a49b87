tool_profiles: [knowledge, code]    # without web_research, no cell can search or fetch
