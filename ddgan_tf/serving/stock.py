"""Run `tensorflow_model_server` on a chosen address.

It has no flag for one: its `--port` listens on every interface. So it gets only a private Unix socket,
and a relay on the chosen address passes the bytes along.
"""

import asyncio
import signal
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ddgan_tf.errors import UserError

BINARY = "tensorflow_model_server"
_CHUNK = 2**20


async def serve(base: Path, name: str, host: str, port: int, announce: Callable[[int], None]) -> None:
    """Runs until the server ends or a signal arrives. `announce` is given the port, once it is open."""
    with tempfile.TemporaryDirectory() as private:
        socket = Path(private, "grpc")

        async def relay(from_client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
            with suppress(OSError):
                from_server, to_server = await asyncio.open_unix_connection(socket, limit=_CHUNK)
                await asyncio.gather(_copy(from_client, to_server), _copy(from_server, to_client))
            to_client.close()

        listener = await asyncio.start_server(relay, host.strip("[]"), port)
        flags = [
            "--port=0",
            f"--grpc_socket_path={socket}",
            f"--model_name={name}",
            f"--model_base_path={base.resolve()}",
        ]
        server = await asyncio.create_subprocess_exec(BINARY, *flags)
        asked_to_stop = []

        def stop() -> None:
            asked_to_stop.append(True)
            with suppress(ProcessLookupError):
                server.terminate()

        for number in signal.SIGINT, signal.SIGTERM:
            asyncio.get_running_loop().add_signal_handler(number, stop)
        while server.returncode is None and not socket.exists():  # It appears when the model has loaded.
            await asyncio.sleep(0.1)
        if server.returncode is None:
            announce(listener.sockets[0].getsockname()[1])
        status = await server.wait()
        if status > 0 or not asked_to_stop:
            ending = (
                f"stopped with status {status}"
                if status >= 0
                else f"died of signal {-status} ({signal.strsignal(-status)})"
            )
            raise UserError(f"{BINARY} {ending}. Any messages of its own are above.")


async def _copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    try:
        while chunk := await source.read(_CHUNK):
            sink.write(chunk)
            await sink.drain()
    finally:
        sink.close()
