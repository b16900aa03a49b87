"""The pages of evolutions and trials."""
