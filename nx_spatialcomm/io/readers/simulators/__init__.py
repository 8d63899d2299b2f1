"""The particles and contacts that simulators write."""
