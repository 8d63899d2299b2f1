"""Every constant and size threshold that steers the search, and what each buys.

They trade time against energy, and no guarantee depends on them. The benchmark `schedule` changes
each in turn, and shows what is lost.
"""

from typing import NamedTuple


class Schedule(NamedTuple):
    """What the kernel reads, by name. Temperatures are in units of a typical attraction."""

    # One cycle

    #: Lone nodes form communities in up to this many sweeps, while one node in so many moves.
    #: Fewer sweeps leave 3D packings ragged, and the coarse tiers of other graphs large.
    forming_sweeps: int = 16
    scarcest_moves: int = 20
    #: A coarser tier is built if one node in this many would merge. The finish finds the rest.
    scarcest_merges: int = 200
    #: Annealing straightens the borders that greedy moves leave. Sweeps of the finest tier:
    sweeps: float = 2
    hot: float = 0.45
    cold: float = 0.1
    #: A tier k times smaller gets k to this power times the sweeps: they are cheap, and move more.
    coarse_bonus: float = 1 / 3
    #: Downhill sweeps after annealing, so that the next tier does not inherit its noise.
    quench_sweeps: int = 3

    # The default search, and drafts

    #: The first clusters form under a pair cost that takes this share more of a typical attraction,
    #: up to so many times the true one. Few then straddle a border, and in space they serve the
    #: second cycle too, which saves going over the finest tier again.
    forming_pressure: float = 0.15
    most_forming_pressure: float = 30
    #: There the finest tier is annealed only once, for this many sweeps.
    final_sweeps: float = 4
    #: In space, a draft forms communities in this many sweeps, and ends on as many downhill.
    draft_sweeps: int = 2

    # Each unit of effort above 1

    #: Lengthens one cycle, which is what helps small communities.
    sweeps_per_effort: float = 20
    #: Adds a round that splits communities under a pair cost raised by up to this share, and
    #: merges them anew, which is what helps large ones. Later rounds are gentler, and cooler.
    split_pressure: float = 1.5
    round_sweeps: float = 4
    first_round_heat: float = 0.9
    last_round_heat: float = 0.4
    #: Annealing leaves weakly bound borders to chance, and a closing cycle without it mends them.
    closing_cycles_per_effort: float = 0.25

    # Small components, which leave a local search few ways out, and make more tries nearly free

    #: Up to this many nodes, every partition is weighed.
    exhaustive_nodes: int = 12
    #: A component of n nodes is started (this / n)⁴ more times.
    restart_nodes: int = 28
    #: Up to this many nodes, a round of splitting finds the optimum far more often than a cycle.
    small_nodes: int = 128
    #: How many components between those sizes get a search of their own. Any more share the rest's.
    most_small_components: int = 32

    # The finish

    #: Margins are lowered for distant changes of mass by up to this much of a typical attraction.
    #: Past it nearly every node would be looked at, and it is quicker to find those affected.
    most_decay: float = 0.3
    #: After this many sweeps, borders that still creep are followed without passing every node.
    patient_sweeps: int = 16

    # Threads. More blocks feed more cores, but leave more nodes between them.

    #: A graph of this many entries gets two blocks, and twice as many at each fourfold growth.
    shared_entries: int = 1 << 16
    #: Its coarser tiers get two from this size on, since the threads are awake by then.
    shared_tier_entries: int = 1 << 14
    #: Beyond two, blocks have at least this many entries, or their faces would hold most nodes.
    block_entries: int = 1 << 18
    #: With fewer nodes than this left between blocks, waking the team costs more than it saves.
    shared_visits: int = 512

    # Graphs that are not spatial

    #: If a breadth-first search holds this share of the nodes at once, the graph is scattered: most
    #: links would cross between blocks, so one thread sweeps it.
    widest_front: float = 0.25
    #: It must also hold this many, since in a small graph every front is a large share.
    narrowest_front: float = 500
    #: From this mean degree on, rows are most of the memory. A scattered graph is then not copied.
    long_row: int = 24
    #: A graph is irregular if it is scattered, or if its degrees have this variance, over the
    #: square of their mean. With no geometry to guide them, first moves join groups that only a
    #: cycle from the finest tier parts again, so a default search runs one.
    hub_variance: float = 0.5
    #: Its forming pressure is eased by this factor in each sweep, while this share of the nodes
    #: moves, or if rows are long. Groups in noise then condense without flooding each other.
    easing: float = 0.65
    restless_share: float = 0.35
    #: There are no borders to straighten there, so it anneals briefly, and from this temperature.
    irregular_hot: float = 0.25
    #: If annealing moves no more than one node in this many, that cycle only looks for splits,
    #: which takes far less memory.
    scarcest_hot_moves: float = 100
    #: Otherwise, if this share of the attraction leaves large communities, the groups are faint,
    #: and the search goes on at effort 2.
    faint_mixing: float = 0.5


#: From this size a scan's replicas are drafts. They agree as well as full solves, and come sooner.
FEWEST_NODES_TO_DRAFT = 1000

_TRIAL_NODES = 1000
_MOST_TRIALS = 8


def backend_trials(node_count: int) -> int:
    """NetworkX's functions have no `trials`, and one solve of a small graph can be unlucky."""
    if node_count <= Schedule().restart_nodes:
        return 1  # it is restarted anyway
    return min(1 + _TRIAL_NODES // node_count, _MOST_TRIALS)
