"""The minicondor command."""
