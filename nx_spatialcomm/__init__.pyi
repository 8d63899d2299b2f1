from .communities import potts_communities as potts_communities
from .contacts import contact_graph as contact_graph
from .geometry import Box as Box
from .information import compare_partitions as compare_partitions
from .particles import Particles as Particles
from .quality import geometric_modularity as geometric_modularity
from .quality import potts_energy as potts_energy
from .scan import resolution_scan as resolution_scan
