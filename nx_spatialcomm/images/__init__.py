"""Images and volumes as graphs of pixels, and their segmentation."""

from .pixel_graph import image_graph
from .segmentation import segment_image

__all__ = ["image_graph", "segment_image"]
