"""What `potts_communities` can be held to: a number of communities, sizes, and fixed nodes."""
