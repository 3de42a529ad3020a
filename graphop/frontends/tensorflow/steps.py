"""What a rule is given to translate one node with."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from graphop.base.dtypes import Array
from graphop.frontends.tensorflow.nodes import Body, Node, unsupported
from graphop.ir.model import Expression, Name
from graphop.ir.operators import SYNTAX_OF
from graphop.ir.recorder import Recorder
from graphop.spec.built_in import built_in_spec
from graphop.spec.seeds import is_sampler

# Attrs that only repeat what the inputs' dtypes and number tell, or that matter only to gradients and schedulers.
_REDUNDANT = (
    "T TI Tidx Tindices Tparams Taxis Tdim Tshape Tseed Tperm Tpaddings Tmultiples Tshift Tk Tlen Tin Tout Tcond "
    "Tnumsegments Tsegmentids TArgs SrcT Index index_type shape_type shape_dtype N S R Rtype output_shapes "
    "grad_a grad_b grad_x grad_y sparse_gradient parallel_iterations config config_proto executor_type"
)


class Translation(Protocol):
    recorder: Recorder
    has_conditionals: bool

    def inline(self, body: Body, arguments: list[Any]) -> tuple[list[Any], list[Expression]]:
        """The body's results, and the bools whose computing has its effects: assertions, and draws from streams."""


class Step:
    """Keeps track of the attrs that the rule has read, since one that it has not might change the result."""

    def __init__(self, translation: Translation, node: Node) -> None:
        self.translation, self.recorder, self.node = translation, translation.recorder, node
        self.checks: list[Expression] = []
        self.unread = {key for key in node.attrs if not key.startswith("_")} - {*_REDUNDANT.split(), *node.bodies}

    def attr(self, name: str, *default: Any) -> Any:
        self.unread.discard(name)
        return self.node.attr(name, *default)

    def ignore(self, *names: str) -> None:
        self.unread.difference_update(names)

    def require(self, name: str, value: Any) -> None:
        """For an attr of which only the default is supported."""
        if (given := self.attr(name, value)) != value:
            raise unsupported(f"{name}={given!r} is not supported")

    def call(self, op: str, *inputs: Any, **keywords: Any) -> Name:
        """Adds a built-in op, named after the node."""
        if op in SYNTAX_OF and op not in ("MatMul", "RealDiv"):  # `@` and `/` take more than those two ops do.
            return self.recorder.operator(op, *inputs, name=self.node.name)
        spec = built_in_spec(op)
        node = self.recorder.call(op, *inputs, name=self.node.name, same_seed=is_sampler(spec), **keywords)
        if spec.stateful and self.translation.has_conditionals:
            # TensorFlow's stream moves on even in a run where only an untaken branch reads the draws.
            first = self.recorder.index(self.call("Reshape", node, [-1]), slice(1), self.node.name)
            self.checks.append(self.call("All", self.call("Equal", first, first), 0))
        return node

    def dtype(self, value: Any) -> str:
        return self.recorder.type_of(value).dtype or ""

    def cast(self, value: Any, dtype: Any) -> Any:
        return value if self.dtype(value) == str(dtype) else self.call("Cast", value, DstT=dtype)

    def constant(self, value: Any, what: str) -> Array:
        if (array := self.recorder.type_of(value).constant) is None:
            raise unsupported(f"its {what} must be a constant")
        return array

    def rank(self, value: Any) -> int:
        if (shape := self.recorder.type_of(value).shape) is None:
            raise unsupported("the rank of its input must be known", "give the model's inputs shapes")
        return len(shape)

    def all_of(self, tests: list[Expression]) -> Any:
        return self.call("All", self.call("Pack", tests), 0) if len(tests) > 1 else tests[0] if tests else True


@dataclass(frozen=True)
class Ports:
    """The outputs of a node that has several ports."""

    values: dict[str, Any]


# Takes a Step and the node's inputs. Gives its output, a list of them, or Ports.
Rule = Callable[..., Any]
