from kosumi.data import dataset
from kosumi.data.errors import KosumiError
from kosumi.tools import arguments as shared
from kosumi.tools import training_arguments


def add_arguments(parser: shared.Parser) -> None:
    training_arguments.add_start(parser, "the network to improve (default: random weights)")
    training_arguments.add_shape(parser)
    parser.add_argument(
        "--games",
        type=shared.count,
        default=256,
        metavar="N",
        help="in each generation (default: 256)",
    )
    parser.add_argument(
        "--visits",
        type=shared.ranged(int, 3, 1e6),
        default=32,
        metavar="N",
        help="of a full search; most moves get a quarter (default: 32)",
    )
    parser.add_argument(
        "--window",
        type=shared.count,
        default=8,
        metavar="N",
        help="generations to train on (default: 8)",
    )
    parser.add_argument(
        "--reuse",
        type=shared.positive,
        default=2,
        metavar="X",
        help="times that each position is trained on (default: 2)",
    )
    parser.add_argument(
        "--batch", type=shared.count, default=256, metavar="N", help="(default: 256)"
    )
    parser.add_argument(
        "--priority",
        type=shared.share,
        default=0.0,
        metavar="X",
        help="draw positions by their value's error to this power (default: 0, evenly)",
    )
    parser.add_argument(
        "--gate-games",
        type=shared.natural,
        default=64,
        metavar="N",
        help="that a generation must win half of; 0 promotes every one (default: 64)",
    )
    training_arguments.add_checks(parser)
    training_arguments.add_human(parser)
    parser.add_argument(
        "--human-share",
        type=shared.ranged(float, 0, 0.99),
        default=0.1,
        metavar="X",
        help="of each batch, with --human (default: 0.1)",
    )
    training_arguments.add_self_play(parser)
    training_arguments.add_budget(parser, "generations", 30)


def run(arguments: shared.Arguments) -> shared.Result:
    from kosumi.nets.torch_network import device_named
    from kosumi.tools.search_training import SearchTraining, train

    model = training_arguments.model_named(arguments.start)
    if model and (arguments.blocks or arguments.width):
        raise KosumiError(
            "--from fixes the network's shape; to change it, use `train policy --teacher`"
        )
    on_gpu = device_named(arguments.device).type != "cpu"
    start = model or training_arguments.residual_from(arguments, on_gpu=on_gpu)
    job = shared.filled(
        SearchTraining, arguments, sizes=training_arguments.sizes_from(arguments, model)
    )
    human = dataset.load(arguments.human, "train") if arguments.human else None
    budget, machine = (
        training_arguments.budget_from(arguments),
        training_arguments.machine_from(arguments),
    )
    return train(
        job, start, human, arguments.out, budget, training_arguments.checks_from(arguments), machine
    )
