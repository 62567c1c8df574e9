"""The Runtime of a real pool: sockets, processes and files."""
