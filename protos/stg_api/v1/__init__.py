"""Every message of `stg.v1`. Generated: do not edit."""

from stg_api.v1.admin_pb2 import *
from stg_api.v1.learn_pb2 import *
from stg_api.v1.memory_pb2 import *
from stg_api.v1.options_pb2 import *
from stg_api.v1.porting_pb2 import *
from stg_api.v1.read_pb2 import *
from stg_api.v1.recall_pb2 import *
from stg_api.v1.resources_pb2 import *
from stg_api.v1.skill_pb2 import *
from stg_api.v1.write_pb2 import *
