"""Integrates 4 / (1 + x*x) from 0 to 1. Each rank takes a share, and all learn the sum."""

from mpi4py import MPI

STEPS = 1_000_000

world = MPI.COMM_WORLD
points = ((step + 0.5) / STEPS for step in range(world.rank, STEPS, world.size))
pi = world.allreduce(sum(4 / (1 + x * x) for x in points) / STEPS)
print(f"rank {world.rank} of {world.size}: pi is {pi:.10f}")
