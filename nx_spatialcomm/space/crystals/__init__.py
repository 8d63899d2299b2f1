"""The crystal of each grain: its cell and sites, its Bravais lattice, and how it lies."""
