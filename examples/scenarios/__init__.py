"""Example scenarios, which `minicondor sim` runs by name."""
