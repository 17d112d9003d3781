"""The networks, each written once against `Layers` and run by both torch and the CPU runtime."""

from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, TypeVar

from kosumi.data.errors import KosumiError
from kosumi.data.planes import ALL_PLANES, BLACK_TO_MOVE, POLICY_PLANES

T = TypeVar("T")

OWNERSHIP_CHANNEL = 1


class Layers(Protocol[T]):
    """Maps are (n, channels, rows, columns) and vectors (n, features). Names find the weights."""

    def conv(self, name: str, x: T, channels: int, kernel: int, *, norm: bool) -> T:
        """Keeps the size. It ends in batch norm or else in a bias, and may run in int8."""

    def pointwise(self, name: str, x: T, channels: int) -> T:
        """A 1x1 convolution with a bias, in full precision."""

    def dense(self, name: str, x: T, units: int) -> T: ...
    def bias(self, name: str, x: T) -> T:
        """A separate bias for each feature of a vector."""

    def activate(self, name: str, x: T) -> T:
        """ReLU on a map, zero off the board. The result may be rounded to eight bits."""

    def relu(self, x: T) -> T:
        """Exact; on a map it is zero off the board too."""

    def tanh(self, x: T) -> T: ...
    def softplus(self, x: T) -> T: ...
    def affine(self, x: T, scale: float, shift: float) -> T: ...
    def add(self, x: T, y: T) -> T:
        """A vector added to a map is a bias for each channel."""

    def mean(self, x: T) -> T:
        """Of each channel over the board."""

    def max(self, x: T) -> T:
        """Of each channel over the board, for a map that is nowhere negative."""

    def detached_sum(self, x: T) -> T:
        """Of each channel over the board. No gradient flows back through it."""

    def area(self) -> T: ...
    def take(self, x: T, index: int) -> T:
        """One channel or feature, keeping the axis."""

    def flatten(self, x: T) -> T: ...
    def concat(self, *vectors: T) -> T: ...


class Heads(NamedTuple, Generic[T]):
    """Vectors, for the player to move. A network leaves out what it does not give."""

    logits: T | None = None  # each point, then the pass
    ownership: T | None = None  # before its tanh
    lead: T | None = None  # the area count before komi
    spread: T | None = None  # P(win) = sigmoid((lead - komi) / spread)


class Bottleneck(NamedTuple):
    """An activation that only one convolution reads, so that its dead channels can be dropped."""

    activation: str
    writers: tuple[str, ...]
    reader: str


def _pool(net: Layers[T], x: T) -> T:
    return net.concat(net.mean(x), net.max(x))


@dataclass(frozen=True)
class Architecture:
    kind: ClassVar[str]
    gives: ClassVar[frozenset[str]]

    def forward(self, net: Layers[T], planes: T) -> Heads[T]:
        raise NotImplementedError

    @property
    def input_planes(self) -> int:
        return POLICY_PLANES

    @property
    def only_size(self) -> int | None:
        return None

    def bottlenecks(self) -> list[Bottleneck]:
        return []

    def describe(self) -> dict[str, Any]:
        return {"kind": self.kind, **asdict(self)}

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if not isinstance(value, bool) and not (isinstance(value, int) and 0 < value <= 1024):
                raise KosumiError(f"a network's {name} must be from 1 to 1024, not {value!r}")


@dataclass(frozen=True)
class Residual(Architecture):
    """Kosumi's own network, for any board size and komi."""

    kind = "residual"
    gives = frozenset(Heads._fields)

    blocks: int = 10
    width: int = 128

    def trunk(self, net: Layers[T], planes: T) -> T:
        x = net.activate("stem", net.conv("stem", planes, self.width, 3, norm=True))
        for index in range(self.blocks):
            name = f"blocks.{index}"
            y = net.conv(f"{name}.first", x, self.width, 3, norm=True)
            if _has_context(index):
                y = net.add(y, net.dense(f"{name}.context", _pool(net, x), self.width))
            y = net.activate(f"{name}.first", y)
            y = net.conv(f"{name}.second", y, self.width, 3, norm=True)
            x = net.activate(f"{name}.second", net.add(y, x))
        return net.relu(net.conv("head", x, max(1, self.width // 2), 1, norm=True))

    def summary(self, net: Layers[T], head: T) -> T:
        features = net.concat(_pool(net, head), net.affine(net.area(), 1 / 361, 0))
        return net.relu(net.dense("hidden", features, self.width))

    def forward(self, net: Layers[T], planes: T) -> Heads[T]:
        head = self.trunk(net, planes)
        points = net.pointwise("points", head, 2)
        scalars = net.dense("scalars", self.summary(net, head), 3)
        ownership = net.take(points, OWNERSHIP_CHANNEL)
        # Detached, so that errors in the score do not bend the map.
        counted = net.detached_sum(net.tanh(ownership))
        return Heads(
            logits=net.concat(net.flatten(net.take(points, 0)), net.take(scalars, 0)),
            ownership=net.flatten(ownership),
            lead=net.add(counted, net.affine(net.take(scalars, 1), 10, 0)),
            spread=net.affine(net.softplus(net.take(scalars, 2)), 8, 0.3),
        )

    def bottlenecks(self) -> list[Bottleneck]:
        return [
            Bottleneck(
                f"blocks.{index}.first",
                (f"blocks.{index}.first", *[f"blocks.{index}.context"] * _has_context(index)),
                f"blocks.{index}.second",
            )
            for index in range(self.blocks)
        ]


def _has_context(block: int) -> bool:
    return block % 3 == 2


@dataclass(frozen=True)
class _Paper(Architecture):
    filters: int = 192
    size: int = 19

    @property
    def only_size(self) -> int:
        return self.size

    def stack(self, net: Layers[T], x: T, depth: int) -> T:
        for index in range(depth):
            name, kernel = f"layers.{index}", 3 if index else 5
            x = net.conv(name, x, self.filters, kernel, norm=False)
            x = net.activate(name, x) if index < depth - 1 else net.relu(x)
        return net.pointwise("points", x, 1)


@dataclass(frozen=True)
class PaperPolicy(_Paper):
    """AlphaGo's 13-layer policy network."""

    kind = "paper-policy"
    gives = frozenset({"logits"})

    planes: int = POLICY_PLANES

    @property
    def input_planes(self) -> int:
        return self.planes

    def forward(self, net: Layers[T], planes: T) -> Heads[T]:
        points = self.stack(net, planes, 12)
        # The paper's network has no pass, so it ranks well below an average point.
        passing = net.affine(net.mean(points), 1, -5)
        return Heads(logits=net.concat(net.bias("point_bias", net.flatten(points)), passing))


@dataclass(frozen=True)
class PaperValue(_Paper):
    """AlphaGo's value network, which knows one komi."""

    kind = "paper-value"
    gives = frozenset({"lead", "spread"})
    KOMI: ClassVar[float] = 7.5
    NOMINAL_SPREAD: ClassVar[float] = 10

    @property
    def input_planes(self) -> int:
        return ALL_PLANES

    def forward(self, net: Layers[T], planes: T) -> Heads[T]:
        points = net.flatten(self.stack(net, planes, 13))
        before_tanh = net.dense("value", net.relu(net.dense("hidden", points, 256)), 1)
        # The lead and spread under which 2 * P(win) - 1 is the paper's tanh at its komi.
        black_to_move = net.mean(net.take(planes, BLACK_TO_MOVE))
        komi = net.affine(black_to_move, 2 * self.KOMI, -self.KOMI)
        lead = net.add(komi, net.affine(before_tanh, 2 * self.NOMINAL_SPREAD, 0))
        return Heads(lead=lead, spread=net.affine(komi, 0, self.NOMINAL_SPREAD))


_KINDS: dict[str, type[Architecture]] = {
    kind.kind: kind for kind in (Residual, PaperPolicy, PaperValue)
}


def architecture_from(description: dict[str, Any]) -> Architecture:
    settings = dict(description)
    return _KINDS[settings.pop("kind")](**settings)
