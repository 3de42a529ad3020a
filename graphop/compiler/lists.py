"""Lists such as `[n, 2 * k]`, which are put together from scalars."""

from functools import partial
from typing import Any

from graphop.base import dtypes, limits
from graphop.compiler import python_steps
from graphop.compiler.builder import Builder
from graphop.compiler.nodes import Origin
from graphop.spec import symbols
from graphop.spec.symbols import Value


def list_of(builder: Builder, elements: list[Value], python_lists: set[Value], origin: Origin) -> Value:
    """`python_lists` are those whose elements' dtypes or ranks only the run can tell, and so Python stacks."""
    dtype = python_steps.check_elements(elements, python_lists)
    row: Any = next((each.shape for each in elements if each.shape), ())
    if any(each.dtype is None or each.shape is None for each in elements):
        value = Value(dtype, (len(elements), *row))
        python_lists.add(value)
        inputs = [builder.as_tensor_or_literal(each, None, origin) for each in elements]
        builder.add_python(origin, inputs, [value], partial(python_steps.stack, elements))
        return value
    if len(row) >= limits.RANK:
        raise limits.exceeded("the rank of the list", limits.RANK, "axes")
    scalars = [each.element(index) for each in elements for index in range(symbols.product(row))]
    builder.count(len(scalars) // 16, origin)
    kinds = {dtypes.KINDS[each.dtype or ""] for each in elements}
    value = builder.literal((len(elements), *row), scalars, "float" if "float" in kinds else max(kinds))
    value.is_computed = any(each.is_computed for each in elements)
    return builder.as_tensor(value, dtype, origin) if dtype else value
