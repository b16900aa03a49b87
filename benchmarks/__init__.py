"""Measurements against targets. Each module runs as `python -m benchmarks.NAME`, and exits with 1 on a miss."""
