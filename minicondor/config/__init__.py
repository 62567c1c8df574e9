"""The config language. Submit files share its line reader, conditionals, includes and macros."""

from .host import Host
from .loading import load_config, load_pool_config
from .values import Config

__all__ = ["Config", "Host", "load_config", "load_pool_config"]
