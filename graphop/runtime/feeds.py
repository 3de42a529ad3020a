"""The checks of a caller's arguments, which the compiler makes too."""

from graphop.compiler.feeds import Feeds, Guards

__all__ = ["Feeds", "Guards"]
