"""The operators of the graph language."""

import ast

# Each one's symbol, and the built-in op that it stands for. For bools or batches, a sibling of that op stands in.
OPERATORS: dict[type[ast.AST], tuple[str, str]] = {
    ast.Add: ("+", "AddV2"),
    ast.Sub: ("-", "Sub"),
    ast.Mult: ("*", "Mul"),
    ast.Div: ("/", "RealDiv"),
    ast.FloorDiv: ("//", "FloorDiv"),
    ast.Mod: ("%", "FloorMod"),
    ast.Pow: ("**", "Pow"),
    ast.USub: ("-", "Neg"),
    ast.Eq: ("==", "Equal"),
    ast.NotEq: ("!=", "NotEqual"),
    ast.Lt: ("<", "Less"),
    ast.LtE: ("<=", "LessEqual"),
    ast.Gt: (">", "Greater"),
    ast.GtE: (">=", "GreaterEqual"),
    ast.And: ("and", "LogicalAnd"),
    ast.Or: ("or", "LogicalOr"),
    ast.Not: ("not", "LogicalNot"),
    ast.MatMult: ("@", "MatMul"),
    ast.BitAnd: ("&", "BitwiseAnd"),
    ast.BitOr: ("|", "BitwiseOr"),
    ast.BitXor: ("^", "BitwiseXor"),
    ast.Invert: ("~", "Invert"),
    ast.LShift: ("<<", "LeftShift"),
    ast.RShift: (">>", "RightShift"),
}
SYNTAX_OF = {op: syntax for syntax, (_, op) in OPERATORS.items()}
