"""A pool that behaves as HTCondor does, on one machine.

The commands are the public interface. The modules of this package are private.
"""

__version__ = "0.1.0"
