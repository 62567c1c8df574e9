"""The mc_* commands: small, synchronous clients, one module each."""
