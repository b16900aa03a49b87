"""The pages for watching and driving organisms."""
