"""The floor for a Python gRPC server: a `grpc.aio` handler on uvloop that does nothing."""

import asyncio
import os
import threading

import grpc
import uvloop


async def _nothing(request: bytes, context: object) -> bytes:
    return b""


class Subject:
    def serve(self, socket: str, service: str, methods: list[str]) -> None:
        """Returns once it listens. It ends with the process."""
        os.chdir(os.environ["STG_HOME"])  # The full path may be too long for a socket.
        listening = threading.Event()

        async def run() -> None:
            handlers: dict[str, grpc.RpcMethodHandler[bytes, bytes]] = dict.fromkeys(
                methods, grpc.unary_unary_rpc_method_handler(_nothing)
            )
            server = grpc.aio.server(
                handlers=[grpc.method_handlers_generic_handler(service, handlers)]
            )
            server.add_insecure_port(f"unix:{socket}")
            await server.start()
            listening.set()
            await asyncio.Event().wait()

        threading.Thread(target=lambda: uvloop.run(run()), daemon=True).start()
        if not listening.wait(30):
            raise TimeoutError(f"could not listen at {socket}")
