"""The Runtime of a simulated pool: a virtual clock and an in-memory world."""
