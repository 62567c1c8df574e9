"""The collector: the latest ad of everything in the pool."""
