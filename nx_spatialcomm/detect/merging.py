"""Moved to potts/merging.py."""

from ..potts.merging import Regions, distinct_borders, lowest_of_each, merge_in_rounds

__all__ = ["Regions", "distinct_borders", "lowest_of_each", "merge_in_rounds"]
