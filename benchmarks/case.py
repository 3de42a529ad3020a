"""How a benchmark is written. A module in benchmarks/cases holds functions such as this one:

@case("bincount/few-bins", 10**7, target=2, bins=256)
@case("bincount/many-bins", 10**7, target=2, bins=10**5)
def bincount(rng, n, bins):
    values = rng.integers(bins, size=n, dtype=np.int32)
    return Work(
        Op("Bincount", values, bins),
        {"x": values},
        numpy=lambda x: np.bincount(x, minlength=bins),
        torch=[lambda x: torch.bincount(x, minlength=bins), lambda x: torch.histc(x.float(), bins, 0, bins)],
        jax=lambda x: jnp.bincount(x, length=bins),
    )
"""

import importlib
import math
import pkgutil
import platform
import re
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from benchmarks import cases

PEERS = ("numpy", "numba", "torch", "jax", "tensorflow", "onnxruntime", "scipy", "sklearn", "fast_histogram")
PEERS += ("mkl",) * (platform.machine() == "x86_64")
HEADLINE = [
    "^sampling$",
    "^graph/",
    "^job/",
    "^chain/",
    "^call/",
    "^uniform/float32$",
    "^bincount/((few|many)-bins(-zipf)?|weighted)$",
]
HEADLINE += ["^sparse-to-dense/(small|large)$", "^segment-sum/(scalars|rows|rows-zipf)$", "^top-k/tokens$"]


class LazyModule:
    """Imports on first use, so that each library is loaded only in its own process."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        value = getattr(importlib.import_module(self._name), attribute)
        setattr(self, attribute, value)
        return value


graphop, torch, jax, jnp, tf = map(LazyModule, ["graphop", "torch", "jax", "jax.numpy", "tensorflow"])


class Op:
    """The call `ops.<name>(**attrs)(*inputs)`, with the instance made beforehand."""

    def __init__(self, name: str, /, *inputs: Any, **attrs: Any) -> None:
        self.name, self.inputs, self.attrs = name, inputs, attrs


@dataclass
class Graph:
    """The call `graph.run(feeds)`, with the graph loaded beforehand from a file or from text."""

    source: Path | str
    feeds: dict[str, Any]


Idiom = Callable[..., Any] | str
Idioms = Idiom | list[Idiom] | None


@dataclass
class Work:
    """One job, as each library does it best. Where a list of idioms is given, the fastest counts.

    An idiom's parameters name entries of `inputs`, which arrive as the library's own arrays. It may also
    ask for `rng`, a NumPy generator, or `key`, a JAX key. JAX's idioms run under `jit`. ONNX Runtime's are
    ONNX text, a node a line, such as "values, indices = TopK(x, k)"; inputs that are not arrays are constants.
    NumPy's and MKL's may ask for `cores`, an `EachCore` of their own generators.
    """

    graphop: Op | Graph | Callable[..., Any]
    inputs: dict[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    numpy: Idioms = None
    torch: Idioms = None
    jax: Idioms = None
    tensorflow: Idioms = None
    onnxruntime: Idioms = None
    mkl: Idioms = None
    numba: Idioms = None
    scipy: Idioms = None
    sklearn: Idioms = None
    fast_histogram: Idioms = None
    # What the first outputs must share: "moments" (mean and deviation) suits draws from different generators.
    same: Literal["values", "moments", "size"] = "values"
    # Whether JAX needs 64-bit types, although no input of its idiom has one.
    x64: bool = False
    # What the job cannot do without, for its share of the machine's limit.
    words: int = 0  # Of Philox
    exps: int = 0
    reads: int | None = None  # Bytes; by default, all of graphop's inputs
    # The peer that the ratio is taken against, if the target names one; otherwise the fastest.
    against: str | None = None

    def idioms(self, library: str) -> list[Any]:
        found = getattr(self, library) or []
        return found if isinstance(found, list) else [found]


@dataclass(frozen=True)
class Case:
    name: str
    shape: tuple[int, ...]
    target: float
    group: str | None
    largest: float
    function: Callable[..., Work]
    options: dict[str, Any]

    def matches(self, patterns: list[str]) -> bool:
        names = [self.name, self.group or "", self.function.__module__.removeprefix("benchmarks.")]
        return any(re.search(pattern, name) for pattern in patterns for name in names)

    @property
    def is_headline(self) -> bool:
        return self.matches(HEADLINE)

    def work(self, shape: tuple[int, ...], seed: int = 0) -> Work:
        return self.function(np.random.default_rng(seed), *shape, **self.options)

    def drawn_shape(self, size: int, rng: np.random.Generator) -> tuple[int, ...]:
        """A shape of about `size` elements, whose long axes tend to be those of the case's own."""
        shares = np.log(self.shape) * rng.uniform(0.6, 1.4, len(self.shape))
        return tuple(math.ceil(size**share * rng.uniform(0.8, 1)) for share in shares / shares.sum())


CASES: dict[str, Case] = {}


def case(
    name: str,
    shape: int | tuple[int, ...],
    /,
    target: float = 2,
    group: str | None = None,
    largest: float = math.inf,
    **options: Any,
) -> Callable[[Callable[..., Work]], Callable[..., Work]]:
    """Registers `function(rng, *shape, **options)`. A sweep varies the shape and leaves the options alone.

    `target` is the ratio to reach, and `group` (see report.GROUP_TARGETS) the geometric mean that it joins.
    A sweep stops at `largest` elements, in a case about small calls or to bound the peers' time and memory.
    """

    def register(function: Callable[..., Work]) -> Callable[..., Work]:
        if name in CASES:
            raise ValueError(f"two cases are named {name}")
        CASES[name] = Case(
            name, shape if isinstance(shape, tuple) else (shape,), target, group, largest, function, options
        )
        return function

    return register


def all_cases() -> dict[str, Case]:
    for module in pkgutil.iter_modules(cases.__path__):
        importlib.import_module(f"{cases.__name__}.{module.name}")
    return dict(sorted(CASES.items()))
