/**
 * Copyright nobody: a header with each form that real ones use.
 */

/*!
 * \file sample.h
 */
#ifndef SAMPLE_H_
#define SAMPLE_H_

#include "graph/operator_reg.h"

namespace ge {
/**
* @brief Picks rows of a table,
*        and scales them . \n

* @par Inputs:
* Three inputs, including:
* @li table: The rows,
    one for each café.
*@li rows:Which to pick . \n
* @li weight: Not a port of this op.

* @par Attributes:
* scale: Multiplies each row.

* @par Outputs:
* @li table: The same table.

* @attention Constraints:
* @li No row may repeat.
*/
REG_OP(PickRows)
    .INPUT(table, TensorType({DT_FLOAT16, DT_FLOAT, \
                              DT_FLOAT16}))  // Don't "quote" (this
    .OPTIONAL_INPUT(rows, TensorType::IndexNumberType()) /* ) */
    .ATTR(scale, Float, 1e-5f)
    .DYNAMIC_INPUT(lambda, TensorType({RealNumberType(), DT_BOOL}))
    .OUTPUT(table, TensorType({DT_FLOAT}))
    .DYNAMIC_OUTPUT(y, TensorType::ALL())
    .REQUIRED_ATTR(rows, ListInt)
    .ATTR(N, String, "a, b) // c")
    .ATTR(dtype, Type, DT_INT64)
    .OP_END_FACTORY_REG(PickRows);

REG_OP (Mix)
    . INPUT(a, "A")
    .INPUT(b, "B")
    .OUTPUT(y, "Both")
    .OUTPUT(z, "Out")
    .ATTR(Out, Int, DT_INT32)
    .DATATYPE(A, TensorType({DT_INT8, DT_INT32}))
    .DATATYPE(B, TensorType::FloatingDataType())
    .DATATYPE(Both, Promote({"A", "B"}))
    .DATATYPE(Out, TensorType({DT_INT32, DT_INT64}))
    .OP_END_FACTORY_REG(Mix)

/// @brief Runs a branch.
/// @param which The branch's number.
REG_OP(_Branch)
    .INPUT(which, DT_INT32)
    .GRAPH(fallback)
    .DYNAMIC_GRAPH(branches)
    .OP_END_FACTORY_REG(_Branch)

REG_OP(Nothing)
    .OP_END_FACTORY_REG(Nothing)
}  // namespace ge
#endif
