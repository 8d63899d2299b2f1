"""The steps from a field of orientations to grains."""
