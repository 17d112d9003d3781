from pathlib import Path

from kosumi.tools import arguments as shared
from kosumi.tools import training_arguments

run = training_arguments.run_supervised


def add_arguments(parser: shared.Parser) -> None:
    training_arguments.add_supervised(parser)
    parser.add_argument(
        "--human",
        type=Path,
        nargs="+",
        default=[],
        metavar="DATA",
        help="fill half of each batch with these games, so that the policy learns on",
    )
