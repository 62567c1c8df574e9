"""The default pool and the profiles, as ordinary config files."""
