"""A copy of a real pool's machines, made from a saved `condor_status` listing."""
