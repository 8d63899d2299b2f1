"""The machinery of `feature_communities`: regions and classes of nodes that are alike."""
