"""Runs op calls and graphs. Each plans a program for each set of input dtypes and ranks that it meets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Protocol

from graphop._kernels import Kernel, runtime
from graphop.base.dtypes import Array
from graphop.base.errors import Diagnostic, InputError, Problem, SpecError
from graphop.compiler.arithmetic import computes_floats
from graphop.compiler.builder import Builder, CallSite
from graphop.compiler.environment import compiling
from graphop.compiler.feeds import Feeds, input_error
from graphop.compiler.nodes import Origin
from graphop.compiler.planning import Draft, Signature, build_program, check_body, lower, lower_call
from graphop.compiler.program import Program
from graphop.compiler.seeds import add_seed_tests
from graphop.frontends.yaml.body import read_body
from graphop.ir.catalog import Catalog
from graphop.ir.model import Definition
from graphop.runtime.python_kernels import BoundKernel, PythonKernel, checked_results, read_only_inputs
from graphop.runtime.streams import Streams
from graphop.spec.arguments import misnamed
from graphop.spec.checking import Check
from graphop.spec.model import Spec, python_name
from graphop.spec.results import by_output
from graphop.spec.seeds import as_seed, takes_seed


class KernelSource(Catalog, Protocol):
    def kernel_for(self, spec: Spec) -> Kernel | PythonKernel | None: ...


@dataclass
class Environment:
    """Gives the compiler a library's kernels and bodies, and the state of one graph or op."""

    library: KernelSource
    streams: Streams

    def implementation(self, spec: Spec) -> Kernel | Definition | None:
        if (kernel := self.library.kernel_for(spec)) is not None:
            return kernel if isinstance(kernel, Kernel) else None
        return read_body(spec, self.library) if spec.body else None

    def stream(self, site: CallSite) -> Array:
        return self.streams.state(site.id, site.attrs)

    def deferred_call(self, site: CallSite) -> Callable[..., Sequence[Any]]:
        return _DeferredCall(self, site)

    def planned_call(self, site: CallSite, check: Check) -> "_PlannedCall | None":
        return _PlannedCall(self, site, check, self.bind(site, check)) if self.library.kernel_for(site.spec) else None

    def call_python(self, site: CallSite, inputs: Sequence[Any]) -> list[Any]:
        """The kernel is looked up on each call, as a notebook may define it again."""
        spec = site.spec
        if takes_seed(spec):
            ports = spec.inputs.values()
            inputs = [
                as_seed(port, each) if port.name == "seed" else each for port, each in zip(ports, inputs, strict=True)
            ]
        feeds = Feeds(spec, site.attrs, inputs, site.origin, site.default_float)
        return checked_results(feeds, self.bind(site, feeds.check).run(read_only_inputs(feeds)))

    def bind(self, site: CallSite, check: Check) -> BoundKernel:
        if not callable(kernel := self.library.kernel_for(site.spec)):
            fix = f'give its spec a `body`, or register a kernel with @library.kernel("{site.spec.name}")'
            raise Problem("no_kernel", "the op has no kernel", fix).input_error(str(site.origin), site.origin.location)
        return BoundKernel.of(kernel, check, site.origin, partial(self.streams.next_seed, site.id, site.attrs))


@dataclass
class _PlannedCall:
    """A Python kernel's call whose checks the program makes."""

    environment: Environment
    site: CallSite
    check: Check
    bound: BoundKernel

    def run(self, inputs: Sequence[Array | None]) -> Any:
        if self.environment.library.kernel_for(self.site.spec) is not self.bound.kernel:
            self.bound = self.environment.bind(self.site, self.check)
        return self.bound.run(inputs)

    def conform(self, inputs: Sequence[Array | None], returned: Any) -> list[Array]:
        site = self.site
        return checked_results(Feeds(site.spec, site.attrs, inputs, site.origin, site.default_float), returned)


@dataclass
class _DeferredCall:
    """A Python kernel's call, or one that is planned during the run, when its inputs' ranks are known."""

    environment: Environment
    site: CallSite
    runner: "OpRunner | None" = None

    def __call__(self, *inputs: Any) -> Sequence[Any]:
        if self.runner is None:
            if self.environment.implementation(self.site.spec) is None:
                return self.environment.call_python(self.site, inputs)
            self.runner = OpRunner(self.environment, self.site, Convention.of(self.site.spec), tuple, [])
        return by_output(self.site.spec, self.site.attrs, self.runner(*inputs))


class Convention(NamedTuple):
    """How a call's arguments are matched with the ports."""

    places: dict[str, int]
    dynamic_places: tuple[int, ...]
    seeds: tuple[tuple[int, Callable[[Any], Any]], ...]  # The place of each seed, and what puts it in its long form.

    @classmethod
    def of(cls, spec: Spec, seeds: Sequence[str] = ()) -> "Convention":
        ports = list(enumerate(spec.inputs.values()))
        seeds = [*seeds, *["seed"] * takes_seed(spec)]
        return cls(
            {spelling: place for place, port in ports for spelling in (python_name(port.name), port.name)},
            tuple(place for place, port in ports if port.dynamic),
            tuple((place, partial(as_seed, port)) for place, port in ports if port.name in seeds),
        )


class OpRunner(runtime.Runner):  # type: ignore[misc]
    """`package` says how to return the results, and `routes` is the cache of its programs."""

    _optimize = True

    def __init__(
        self, environment: Environment, site: CallSite, convention: Convention, package: Any, routes: list[Any]
    ) -> None:
        self._environment, self._site = environment, site
        streams = stream = None
        if site.spec.stateful:
            streams = environment.streams
            stream = environment.stream(site) if isinstance(environment.library.kernel_for(site.spec), Kernel) else None
        self._set_up(*convention, [None] * len(site.spec.inputs), package, streams, routes, stream)

    def _plan(self, arranged: list[Any]) -> tuple[Program, bool]:
        site = self._site
        feeds = Feeds(site.spec, site.attrs, arranged, site.origin, site.default_float)
        rounded_to = None
        if (
            feeds.check.typing.has_free_floats
            and computes_floats(site.spec)
            and self._environment.implementation(site.spec)
        ):
            # Arithmetic on literals alone is computed in float64, and rounded once.
            wide = Feeds(site.spec, site.attrs, arranged, site.origin, "float64")
            if wide.outputs[0].dtype == "float64":
                rounded_to, feeds = feeds.outputs[0].dtype, wide
        arrays = {
            name: [] if each is None else feeds.arrays[name]
            for name, each in zip(site.spec.inputs, arranged, strict=True)
        }
        builder, inputs = lower_call(
            site._replace(default_float="float64") if rounded_to else site, self._environment, arrays, rounded_to
        )
        _raise_findings(builder)
        program = build_program(builder, inputs, optimize=len(builder.block.nodes) > 1)
        return program, not feeds.check.typing.depends_on_values

    def _refuse_names(self, args: Sequence[Any], kwargs: dict[str, Any]) -> None:
        spec = self._site.spec
        spelt = {python_name(name): name for name in (*spec.inputs, *spec.attrs)}
        problem = misnamed(spec, len(args), [spelt.get(name, name) for name in kwargs])
        raise input_error([problem] if problem else [], self._site.origin)


class GraphRunner(runtime.Runner):  # type: ignore[misc]
    """Runs a definition for its outputs. `seeds` are the inputs that reach a seed port."""

    def __init__(
        self, definition: Definition, environment: Environment, is_stateful: bool, seeds: Sequence[str], optimize: bool
    ) -> None:
        self.definition, self.environment, self.optimize = definition, environment, optimize
        spec = definition.spec
        self.origin = Origin(f"graph {spec.name}", "", spec.location)
        self.planned_at_load: tuple[Signature, Program] | None = None
        defaults = [each.array.tolist() if (each := definition.defaults.get(name)) else None for name in spec.inputs]
        streams = environment.streams if is_stateful else None
        self._set_up(*Convention.of(spec, seeds), defaults, tuple(definition.outputs), streams, [])

    def adopt(self, draft: Draft) -> None:
        """Keeps what was lowered at load as the first run's program, if real inputs could not improve on it."""
        if not (draft.lowering.met_dead_nodes or draft.lowering.builder.is_provisional):
            self.planned_at_load = draft.signature, self.program(draft)

    def program(self, draft: Draft) -> Program:
        inputs = [draft.inputs.get(name) for name in self.definition.spec.inputs]
        add_seed_tests(draft.lowering.builder)
        return build_program(draft.lowering.builder, inputs, self.optimize)

    def _plan(self, arranged: list[Any]) -> tuple[Program, bool]:
        spec, default_float = replace(self.definition.spec, outputs={}), self.definition.default_float
        feeds = Feeds(spec, {}, arranged, self.origin, default_float)
        arrays, is_reusable = _sole_arrays(feeds), not feeds.check.typing.depends_on_values
        signature = tuple((each.dtype.name, each.ndim) for each in arrays.values() if each is not None)
        if (
            self.planned_at_load
            and self.planned_at_load[0] == signature
            and self.planned_at_load[1].accepts(list(arrays.values()))
        ):
            return self.planned_at_load[1], is_reusable
        with compiling():
            draft = lower(self.definition, self.environment, arrays)
            _raise_findings(draft.lowering.builder)
            results = {value.dtype or default_float for value in draft.lowering.builder.block.results}
            if feeds.check.typing.has_free_floats and results.isdisjoint((default_float, "complex64")):
                # No result has the default dtype, so the caller's floats need not be rounded to it.
                wide = Feeds(spec, {}, arranged, self.origin, "float64")
                exact = lower(self.definition, self.environment, _sole_arrays(wide))
                draft = draft if exact.findings else exact
            return self.program(draft), is_reusable

    def _refuse_names(self, args: Sequence[Any], kwargs: dict[str, Any]) -> None:
        problem = misnamed(self.definition.spec, len(args), list(kwargs))
        raise input_error([problem] if problem else [], self.origin)


def body_findings(spec: Spec, library: KernelSource) -> list[Diagnostic]:
    """All that can be found wrong with an op's body without calling it."""
    try:
        return check_body(read_body(spec, library), Environment(library, Streams())) if spec.body else []
    except SpecError as error:
        return error.diagnostics


def _sole_arrays(feeds: Feeds) -> dict[str, Array | None]:
    return {name: each[0] if each else None for name, each in feeds.arrays.items()}


def _raise_findings(builder: Builder) -> None:
    if builder.findings:
        raise InputError("\n".join(map(str, builder.findings)), builder.findings[0].code)
