"""The methods of `detect`, each as a call of the library with the command line's options."""

from .base import Method
from .features import Features
from .force_chains import ForceChains
from .geometric import Geometric
from .grains import Grains
from .gravity import Gravity
from .potts import Potts

METHODS: dict[str, type[Method]] = {
    "potts": Potts,
    "grains": Grains,
    "geometric": Geometric,
    "force-chains": ForceChains,
    "gravity": Gravity,
    "features": Features,
}
