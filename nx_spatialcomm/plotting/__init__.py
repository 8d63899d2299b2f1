"""Pictures of communities, scans and segmentations. All need Matplotlib."""
