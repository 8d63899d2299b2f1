"""`scan`: tabulate every scale."""

from argparse import Namespace

import nx_spatialcomm as sc

from ...io.writers import write_csv
from .. import outputs
from ..inputs import edge_weight, read_graphs, weight_note


def run(options: Namespace) -> None:
    outputs.check(options, output=outputs.TABLES, plot=outputs.PICTURES)
    graphs, geometry = read_graphs(options)
    search = {
        name: getattr(options, name) for name in ("model", "replicas", "effort", "seed", "workers")
    }
    weight = edge_weight(options, "weight")
    scanned = sc.resolution_scan(graphs, options.resolutions, weight=weight, **search, **geometry)
    scanned.default_ranking = options.by or scanned.default_ranking
    report = repr(scanned)
    with outputs.saving(options.plot and scanned.plot(), options.plot):
        if options.output:
            write_csv(options.output, dict(scanned))
    print(report, weight_note(options, graphs[0]), sep="\n")
