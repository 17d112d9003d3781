from kosumi.nets.model import load_model
from kosumi.tools.commands import arguments as shared
from kosumi.tools.commands import training_arguments


def add_arguments(parser: shared.Parser) -> None:
    training_arguments.add_start(parser, "the supervised policy (default: shipped)")
    parser.add_argument(
        "--games",
        type=shared.count,
        default=128,
        metavar="N",
        help="in each step (default: 128, as in the paper)",
    )
    shared.add_number(
        parser, "pool-every", shared.count, 20, "steps between additions to the pool of opponents"
    )
    parser.add_argument(
        "--baseline", action="store_true", help="subtract the start model's value from each result"
    )
    parser.add_argument(
        "--temperature",
        type=shared.ranged(float, 0.01, 10),
        metavar="X",
        help="at which moves are drawn; a lower one is nearer to best play (default: 1)",
    )
    parser.add_argument(
        "--entropy",
        type=shared.share,
        metavar="X",
        help="the weight of a bonus for it (default: 0)",
    )
    parser.add_argument(
        "--opening-moves",
        type=shared.ranged(int, 0, 1000),
        metavar="N",
        help="begin each game with up to this many loose moves, which are not learnt (default: 0)",
    )
    training_arguments.add_checks(parser)
    training_arguments.add_self_play(parser)
    training_arguments.add_budget(parser, "steps", 20)


def run(arguments: shared.Arguments) -> shared.Result:
    from kosumi.tools.training.reinforcement import Reinforcement, train

    start = training_arguments.model_if_named(arguments.start) or load_model()
    job = shared.filled(
        Reinforcement, arguments, sizes=training_arguments.sizes_from(arguments, start)
    )
    budget, machine = (
        training_arguments.budget_from(arguments),
        training_arguments.machine_from(arguments),
    )
    return train(
        job, start, arguments.out, budget, training_arguments.checks_from(arguments), machine
    )
