"""Progress on stderr."""

import sys
from typing import TYPE_CHECKING, Any, NoReturn

from tqdm import tqdm

if TYPE_CHECKING:
    Bar = tqdm[NoReturn]
else:
    Bar = tqdm


def progress_bar(total: float, description: str, unit: str, **options: Any) -> Bar:
    """In a log file it appears only now and then, and not at all for a quick job."""
    pause = 0.2 if sys.stderr.isatty() else 15
    return tqdm(
        total=total,
        desc=description,
        unit=unit,
        mininterval=pause,
        maxinterval=pause,
        delay=min(pause, 1),
        leave=False,
        **options,
    )
