"""Runs programs: the thread pool, memory, and the loop that walks a plan without Python."""

cimport cython
cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_IsValid
from cpython.ref cimport PyObject
from libc.math cimport ceil, fabs, floor, isfinite
from libc.setjmp cimport jmp_buf
from libc.stdint cimport (
    INT32_MAX, INT64_MAX, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
)
from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memcmp, memcpy, memset, strcmp
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec

from numerics.halves cimport round_to_bfloat16, round_to_float16, widen_bfloat16, widen_float16
from numerics.indices cimport CACHE_LINE, prefetch
from numerics.philox cimport seeded
from numerics.widening cimport round_to_odd
from abi.kernel cimport *
from abi.stack cimport stack_tile

from graphop.base import dtypes, limits
from graphop.base.arrays import take_in
from graphop.base.errors import InputError, Problem

cnp.import_array()

include "system.pxi"
include "pool.pxi"
include "buffers.pxi"
include "numbers.pxi"
include "interrupts.pxi"
include "steps.pxi"
include "seeds.pxi"
include "instructions.pxi"
include "regions/tables.pxi"
include "regions/columns.pxi"
include "regions/layout.pxi"
include "regions/workers.pxi"
include "regions/instances.pxi"
include "regions/chains.pxi"
include "regions/operations.pxi"
include "regions/failures.pxi"
include "regions/rounds.pxi"
include "regions/running.pxi"
include "regions/pulling.pxi"
include "grouping.pxi"
include "machine.pxi"
include "arrays.pxi"
include "frame.pxi"
include "regions/wiring.pxi"
include "runner.pxi"
include "generator.pxi"
