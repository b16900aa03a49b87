"""First run, and the pages for providers and models."""
