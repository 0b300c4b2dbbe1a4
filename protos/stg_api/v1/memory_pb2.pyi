from stg_api.v1 import learn_pb2 as _learn_pb2
from stg_api.v1 import options_pb2 as _options_pb2
from stg_api.v1 import read_pb2 as _read_pb2
from stg_api.v1 import recall_pb2 as _recall_pb2
from stg_api.v1 import write_pb2 as _write_pb2
from google.protobuf import descriptor as _descriptor
from typing import ClassVar as _ClassVar

DESCRIPTOR: _descriptor.FileDescriptor
