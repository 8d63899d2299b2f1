"""Fit the two networks of a segmentation model to labelled images."""
