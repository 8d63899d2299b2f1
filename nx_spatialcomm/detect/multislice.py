from ..potts.multislice_search import search_layers as search_frames

__all__ = ["search_frames"]
