"""Why a job is idle, and which slots would take it.

`explain.explain` is pure: it reads a `Snapshot`, and asks `minicondor.scheduling` what the daemons
would decide. `own_pool`, `listings` and `real_pool` take the snapshots.
"""
