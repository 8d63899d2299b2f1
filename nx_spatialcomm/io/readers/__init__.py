"""Read particles, contacts and graphs from the files that simulators and people really write."""

from .graphs import holds_graph, read_graph
from .particles import read_particles, read_trajectory
from .simulators.contacts import read_contacts

__all__ = ["holds_graph", "read_contacts", "read_graph", "read_particles", "read_trajectory"]
