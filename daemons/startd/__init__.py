"""The startd: one machine's slots, the claims on them and the jobs they run."""
