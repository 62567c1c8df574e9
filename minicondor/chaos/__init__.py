"""Random pools, jobs and faults in virtual time, held against invariants."""
