"""TensorFlow's protocol buffers, from the copy in the tensorboard package, which loads without TensorFlow."""

from graphop.base.errors import GraphopError

try:
    from google.protobuf import json_format, text_format
    from google.protobuf.message import DecodeError
    from tensorboard.compat.proto.attr_value_pb2 import AttrValue
    from tensorboard.compat.proto.function_pb2 import FunctionDef
    from tensorboard.compat.proto.graph_pb2 import GraphDef
    from tensorboard.compat.proto.node_def_pb2 import NodeDef
    from tensorboard.compat.proto.tensor_pb2 import TensorProto
    from tensorboard.compat.proto.tensor_shape_pb2 import TensorShapeProto
    from tensorboard.compat.proto.types_pb2 import DataType
except ImportError as error:
    raise GraphopError(
        f"TensorFlow graphs need tensorboard, which does not load ({error}); install graphop with the extra "
        "`tensorflow`: `pip install '.[tensorflow]'` in its checkout, or `pip install 'graphop[tensorflow] @ git+URL'`",
        "missing_package",
    ) from None

__all__ = [
    "AttrValue",
    "DataType",
    "DecodeError",
    "FunctionDef",
    "GraphDef",
    "NodeDef",
    "TensorProto",
    "TensorShapeProto",
    "all_nodes",
    "json_format",
    "text_format",
]


def all_nodes(graph: GraphDef) -> list[NodeDef]:
    """Those of its functions too."""
    return [*graph.node, *(node for function in graph.library.function for node in function.node_def)]
