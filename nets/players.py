"""Which model plays: the one that is named, the user's usual one, or else the shipped one."""

import os
import tomllib
from pathlib import Path

from kosumi.data.errors import KosumiError
from kosumi.nets.model import KATAGO_SUFFIXES, SHIPPED_NAME, Model, load_model
from kosumi.nets.shipped_player import shipped_player

VARIABLE = "KOSUMI_MODEL"


def settings_path() -> Path:
    from platformdirs import user_config_path

    return user_config_path("kosumi", appauthor=False) / "settings.toml"


def load_player(path: str | os.PathLike[str] | None = None) -> Model:
    """Unlike `load_model`, which training uses, this takes KataGo's networks and the 9x9 one."""
    if path is not None:
        return _load(path)
    source, usual = VARIABLE, os.environ.get(VARIABLE)
    if not usual and (file := settings_path()).is_file():
        source, usual = str(file), _model_in(file)
    try:
        return _load(usual or SHIPPED_NAME)
    except KosumiError as error:
        raise KosumiError(f"{error} (it is named by {source})" if usual else str(error)) from None


def _model_in(file: Path) -> str | None:
    try:
        settings = tomllib.loads(file.read_text("utf-8-sig"))
    except ValueError as error:
        raise KosumiError(
            f"{file} is not valid TOML; put a path in 'single quotes': {error}"
        ) from None
    if settings.keys() - {"model"} or not isinstance(model := settings.get("model", ""), str):
        raise KosumiError(f"{file} may hold only this: model = 'FILE'")
    return None if model in ("", SHIPPED_NAME) else str(file.parent / Path(model).expanduser())


def _load(path: str | os.PathLike[str]) -> Model:
    if path == SHIPPED_NAME:
        return shipped_player()
    if Path(path).suffix.lower() not in KATAGO_SUFFIXES or not Path(path).is_file():
        return load_model(path)
    from kosumi.nets.katago.model import KataGoModel

    return KataGoModel.at(Path(path))
