"""Scenario files and workload traces: reading them, and playing them on a simulated pool."""
