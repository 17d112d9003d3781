"""Options that the training commands share."""

from pathlib import Path

from kosumi.data.errors import KosumiError
from kosumi.nets.architectures import Architecture, PaperPolicy, PaperValue, Residual
from kosumi.nets.model import SHIPPED_NAME, Model, load_model
from kosumi.tools.arena.final_checks import Checks
from kosumi.tools.arena.gtp_client import GtpClient
from kosumi.tools.budget import Budget, Machine
from kosumi.tools.commands import arguments as shared


def add_budget(parser: shared.Parser, steps: str, minutes: float) -> None:
    parser.add_argument(
        f"--{steps}", dest="steps", type=shared.count, metavar="N", help=f"the budget in {steps}"
    )
    parser.add_argument(
        "--minutes",
        type=shared.positive,
        metavar="M",
        help=f"the budget in time (default: {minutes:g}, unless --{steps} is given)",
    )
    parser.set_defaults(default_minutes=minutes)
    parser.add_argument("--rate", type=shared.positive, metavar="X", help="the peak learning rate")
    add_checkpoints(parser)
    shared.add_machine(parser)


def add_checkpoints(parser: shared.Parser) -> None:
    parser.add_argument(
        "--checkpoint-seconds",
        type=shared.ranged(float, 0),
        default=60,
        metavar="S",
        help="the most work that a kill may cost (default: 60)",
    )


def keep_as_begun(parser: shared.Parser, *options: str) -> None:
    """For options whose default has changed: a run keeps the value that it began with."""
    defaults = {option: parser.get_default(option) for option in options}
    parser.set_defaults(**dict.fromkeys(options), defaults_of_new_runs=defaults)


def fill_as_begun(arguments: shared.Arguments) -> None:
    from kosumi.tools.training.snapshots import settings_in

    held = settings_in(arguments.out)
    for option, default in arguments.defaults_of_new_runs.items():
        if getattr(arguments, option) is None:
            setattr(arguments, option, held.get(option, default))


def add_start(parser: shared.Parser, purpose: str, default: str | None = None) -> None:
    parser.add_argument(
        "--from",
        dest="start",
        default=default,
        metavar="FILE",
        help=f"{purpose}: a model file, or `{SHIPPED_NAME}`",
    )


def add_self_play(parser: shared.Parser) -> None:
    parser.add_argument(
        "--size",
        dest="sizes",
        type=shared.board_size,
        nargs="+",
        metavar="N",
        help="board sizes to draw from; repeat one to favour it (default: 19)",
    )
    parser.add_argument(
        "--ray",
        metavar="ADDRESS",
        help="play the games on this Ray cluster; `auto` finds one on this machine",
    )


def add_checks(parser: shared.Parser, rival: str = "the start") -> None:
    parser.add_argument(
        "--match-games",
        type=shared.count,
        default=400,
        metavar="N",
        help=f"against {rival}, at the end (default: 400)",
    )
    add_opponent(parser)


def add_opponent(parser: shared.Parser) -> None:
    parser.add_argument(
        "--opponent",
        metavar="COMMAND",
        help="a GTP engine to be measured against, at the end",
    )
    shared.add_number(parser, "opponent-games", shared.count, 40)


def add_q_board(parser: shared.Parser) -> None:
    shared.add_number(parser, "size", shared.board_size, 6, "of the board")
    shared.add_number(parser, "komi", shared.komi, 3.5, "the only one that the network learns")


def checks_from(arguments: shared.Arguments) -> Checks:
    if arguments.opponent:
        with GtpClient(arguments.opponent) as opponent:
            opponent.send("name")
    return Checks(arguments.match_games, arguments.opponent, arguments.opponent_games)


def add_human(parser: shared.Parser, purpose: str = "from which some games begin") -> None:
    parser.add_argument(
        "--human", type=Path, nargs="+", default=[], metavar="DATA", help=f"human games, {purpose}"
    )


def sizes_from(arguments: shared.Arguments, model: Model | None) -> tuple[int, ...]:
    return tuple(arguments.sizes or [(model and model.only_size) or 19])


def add_shape(parser: shared.Parser) -> None:
    parser.add_argument(
        "--blocks",
        type=shared.count,
        metavar="N",
        help="of the residual network (default: 10 on a GPU, 4 on a CPU)",
    )
    parser.add_argument(
        "--width",
        "--filters",
        type=shared.count,
        metavar="N",
        help="channels (default: 128 on a GPU, 64 on a CPU; 192 for the paper's networks)",
    )


def add_data(parser: shared.Parser) -> None:
    parser.add_argument(
        "data", type=Path, nargs="+", metavar="DATA", help="data sets; their test split is held out"
    )


def add_supervised(parser: shared.Parser) -> None:
    add_data(parser)
    parser.add_argument(
        "--arch", choices=("residual", "paper"), help="(default: residual, or that of --from)"
    )
    add_shape(parser)
    parser.add_argument(
        "--size",
        type=shared.board_size,
        metavar="N",
        help="the one board size of a paper network (default: 19)",
    )
    parser.add_argument(
        "--recipe",
        choices=("fast", "paper"),
        default="fast",
        help="Muon and AdamW, or the paper's SGD (default: fast)",
    )
    parser.add_argument(
        "--batch",
        type=shared.count,
        metavar="N",
        help="over all processes (default: 1024 on a GPU, 128 on a CPU; 16 for the paper's recipe)",
    )
    add_start(parser, "train on from this")
    add_budget(parser, "steps", 20)


def budget_from(arguments: shared.Arguments) -> Budget:
    return Budget(
        arguments.steps,
        arguments.minutes or (None if arguments.steps else arguments.default_minutes),
    )


def machine_from(arguments: shared.Arguments) -> Machine:
    return Machine(
        arguments.device,
        arguments.threads,
        getattr(arguments, "checkpoint_seconds", 60),
        getattr(arguments, "ray", None),
    )


def model_if_named(name: str | None) -> Model | None:
    return None if name is None else load_model(name)


def residual_from(arguments: shared.Arguments, *, on_gpu: bool) -> Residual:
    usual = Residual() if on_gpu else Residual(4, 64)
    return Residual(arguments.blocks or usual.blocks, arguments.width or usual.width)


def architecture_from(
    arguments: shared.Arguments, start: Model | None, *, on_gpu: bool
) -> Architecture:
    outputs = ("logits",) if arguments.kind == "policy" else ("value", "lead")
    planes = getattr(arguments, "planes", None)
    if start and any(map(start.gives, outputs)):
        if any((arguments.blocks, arguments.width, arguments.size, planes)):
            raise KosumiError(
                "--from fixes the network's shape; to change it, distil with --teacher"
            )
        held = start.network_for(*outputs).architecture
        if arguments.arch in (None, "residual" if isinstance(held, Residual) else "paper"):
            return held
        raise KosumiError(f"--from holds a {held.kind} network, not a {arguments.arch} one")
    only_size = start.only_size if start else None
    if arguments.arch == "paper" or (arguments.arch is None and only_size):
        shape = arguments.width or 192, arguments.size or only_size or 19
        return (
            PaperPolicy(*shape, planes or 48) if arguments.kind == "policy" else PaperValue(*shape)
        )
    if planes or arguments.size:
        raise KosumiError("--planes and --size go with --arch paper")
    return residual_from(arguments, on_gpu=on_gpu)


def has_gpu_defaults(arguments: shared.Arguments) -> bool:
    from kosumi.nets.devices import device_named
    from kosumi.tools.training.snapshots import began_on_gpu

    return began_on_gpu(arguments.out, device_named(arguments.device).type)


def run_supervised(arguments: shared.Arguments) -> shared.Result | None:
    from kosumi.nets.training.optimisers import Recipe
    from kosumi.tools.training.supervised import Supervised, train

    on_gpu, start = has_gpu_defaults(arguments), model_if_named(arguments.start)
    architecture = architecture_from(arguments, start, on_gpu=on_gpu)
    is_paper = arguments.recipe == "paper"
    is_fine_tuning = start and any(
        network.architecture == architecture for network in start.networks
    )
    job = Supervised(
        stage=arguments.kind,
        data=tuple(arguments.data),
        architecture=architecture,
        recipe=Recipe(
            arguments.recipe, arguments.rate or (1e-4 if is_fine_tuning and not is_paper else None)
        ),
        batch=arguments.batch or (16 if is_paper else 1024 if on_gpu else 128),
        budget=budget_from(arguments),
        start=start,
        teacher=model_if_named(getattr(arguments, "teacher", None)),
        human=tuple(getattr(arguments, "human", ())),
        seed=arguments.seed,
    )
    return train(job, arguments.out, machine_from(arguments))
