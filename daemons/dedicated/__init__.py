"""The dedicated scheduler: gathers slots for gangs, inside the schedd's process."""
