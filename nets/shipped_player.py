"""The shipped networks as one player, which picks among them by the board's size."""

from dataclasses import dataclass
from functools import cache

from kosumi.nets.inference.evaluator import Answer, Evaluator, Inputs
from kosumi.nets.inference.runtimes import ForeignModel, make_evaluator
from kosumi.nets.model import SHIPPED, Model, load_model, read_model

#: The sizes that have a network of their own. Each has the general one's shape and encoder.
_SPECIAL_SIZES = (9,)


@cache
def specialist(size: int) -> Model:
    return read_model(SHIPPED / f"{size}x{size}.safetensors")


@dataclass(frozen=True)
class ShippedPlayer(ForeignModel):
    def identity(self) -> str:
        others = (network for size in _SPECIAL_SIZES for network in specialist(size).networks)
        return Model((*self.networks, *others)).identity()

    def evaluator(self, device: str, threads: int) -> Evaluator:
        general = make_evaluator(load_model(), device, threads)

        # Most users never need these, so they are read late.
        @cache
        def for_size(size: int) -> Evaluator:
            is_special = size in _SPECIAL_SIZES
            return make_evaluator(specialist(size), device, threads) if is_special else general

        def predict(inputs: Inputs) -> Answer:
            return for_size(inputs.spatial.shape[1])(inputs)

        return Evaluator(general.encoder, predict, general.batch_size)


@cache
def shipped_player() -> Model:
    general = load_model()
    return ShippedPlayer(general.networks, general.linear, general.provenance, general.name)
