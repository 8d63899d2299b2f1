"""`detect`: find the communities in a file, or follow them through its frames."""

from argparse import Namespace
from itertools import chain

from ...core import tasks
from .. import outputs
from ..choice import choose_method
from ..inputs import Input, read_samples, refuse, weight_note
from ..methods.base import Method
from ..methods.force_chains import ForceChains
from ..methods.gravity import Gravity
from ..methods.potts import Potts
from ..results import check_outputs, recording


def run(options: Namespace) -> None:
    if not options.all_frames:
        refuse(options, "one frame: give --all-frames", "events", "memory", "progress")
    check_outputs(options)
    samples = read_samples(options)
    first = next(samples)
    # A simulation that pours its particles starts with none, and nothing can be chosen on that.
    while first.particles is not None and not len(first.particles):
        if (later := next(samples, None)) is None:
            break
        first = later
    options.seed = tasks.root_seed(options.seed)  # so that equal frames get equal partitions
    method, why = choose_method(options, first)
    if options.all_frames:
        from ..following import follow  # SciPy's matching is slow to import

        summary = follow(chain([first], samples), method, options)
    else:
        summary = _one_frame(first, method, options)
    print("\n".join(filter(None, [summary, why, _weights(first, method, options)])))


def _weights(sample: Input, method: Method, options: Namespace) -> str:
    if isinstance(method, Potts | Gravity | ForceChains):
        default = "force" if isinstance(method, ForceChains) else "weight"
        return weight_note(options, sample.graph, default)
    return "This method uses no weights." if sample.particles is None else ""


def _one_frame(sample: Input, method: Method, options: Namespace) -> str:
    labels = method.find(sample)
    found, how = method.tally(labels), method.how + method.score(sample, labels)
    figure = options.plot and method.draw(sample, labels).set_title(f"{found}\n{method.how}").figure
    decay = isinstance(method, Gravity) and options.plot_decay and method.draw_decay(sample).figure
    with (
        outputs.saving(figure, options.plot),
        outputs.saving(decay, options.plot_decay),
        recording(options) as record,
    ):
        record(sample, labels)
    return f"{found}, {how}"
