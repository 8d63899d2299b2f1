"""Community detection for networks that live in space."""

# `import networkx` loads this package for its backend entry point, so nothing may load eagerly.
import lazy_loader

__version__ = "0.3.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
