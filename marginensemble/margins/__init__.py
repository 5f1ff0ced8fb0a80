"""Vote margins and Kroon's generalised margins."""

from ._vote import vote_margins

__all__ = ["vote_margins"]
