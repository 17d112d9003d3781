from kosumi.nets.model import SHIPPED_NAME, load_model
from kosumi.tools.commands import arguments as shared
from kosumi.tools.commands import training_arguments

_SCALES = {
    "records": ("recorded games in each generation", 4096, 32),
    "games": ("stretches of self-play in each generation", 4096, 32),
    "batch": ("positions in a step", 1024, 128),
    "match_games": ("against the start, at the end", 400, 40),
}


def add_arguments(parser: shared.Parser) -> None:
    training_arguments.add_data(parser)
    training_arguments.add_start(parser, "the network to improve", SHIPPED_NAME)
    for name, (purpose, on_gpu, on_cpu) in _SCALES.items():
        defaults = f"(default: {on_gpu} on a GPU, {on_cpu} on a CPU)"
        parser.add_argument(
            f"--{name.replace('_', '-')}",
            type=shared.count,
            metavar="N",
            help=f"{purpose} {defaults}",
        )
    shared.add_number(parser, "visits", shared.ranged(int, 3, 1000000.0), 16, "of a full search")
    shared.add_number(
        parser,
        "horizon",
        shared.positive,
        0.1,
        "of hindsight, as a share of the board's area in moves",
    )
    training_arguments.add_opponent(parser)
    training_arguments.add_self_play(parser)
    training_arguments.add_budget(parser, "steps", 30)


def run(arguments: shared.Arguments) -> shared.Result:
    from kosumi.tools.training.hindsight import train
    from kosumi.tools.training.lessons import Syllabus

    start, has_gpu = load_model(arguments.start), training_arguments.has_gpu_defaults(arguments)
    for name, (_, on_gpu, on_cpu) in _SCALES.items():
        setattr(arguments, name, getattr(arguments, name) or (on_gpu if has_gpu else on_cpu))
    return train(
        start,
        arguments.data,
        shared.filled(Syllabus, arguments, sizes=training_arguments.sizes_from(arguments, start)),
        arguments.batch,
        arguments.rate or (8e-4 if has_gpu else 1e-4),
        arguments.out,
        training_arguments.budget_from(arguments),
        training_arguments.checks_from(arguments),
        training_arguments.machine_from(arguments),
    )
