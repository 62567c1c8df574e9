"""The Runtime interface, and its live and simulated implementations."""
