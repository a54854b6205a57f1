"""Runs the app under uvicorn: the socket, the patience with slow clients, and a log that holds nothing of a chat."""

import asyncio
import logging
import socket
import traceback
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from erc_jax.errors import ErcError
from erc_jax.serving.limits import Limits

_SECONDS_TO_FINISH = 10  # that requests under way get, when the server is told to stop


def resolve(host: str) -> str:
    """IPv4 where the name has both kinds."""
    try:
        return str(min(socket.getaddrinfo(host, None, type=socket.SOCK_STREAM))[4][0])
    except socket.gaierror, UnicodeError:
        raise ErcError(f"--host: {host!r} is not an address or a known name. Give the port with --port.") from None


def listen(address: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0]
        raise ErcError(f"Cannot listen on {address}, port {port}: {cause}. Choose with --host and --port.") from None
    # asyncio does not set this on a socket that it is handed, and an answer's body would wait 40 ms behind its head.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def create_server(app: ASGIApp, limits: Limits) -> uvicorn.Server:
    logging.getLogger("uvicorn.error").addFilter(_without_messages)
    config = uvicorn.Config(
        app,
        loop="asyncio",
        http=type("Protocol", (_Impatient,), {"patience": limits.client_seconds}),
        ws="websockets-sansio",
        ws_max_size=limits.message_bytes,
        ws_per_message_deflate=False,
        limit_concurrency=limits.connections + 1,  # uvicorn counts the newcomer
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    return uvicorn.Server(config)


def _without_messages(record: logging.LogRecord) -> bool:
    """An exception's message may quote a turn, so only its type and its place are logged."""
    if record.exc_info and (kind := record.exc_info[0]):
        record.exc_text = "".join(traceback.format_tb(record.exc_info[2])) + kind.__name__
        record.exc_info = None
    return True


class _Impatient(H11Protocol):
    """Drops a client that takes too long to send a request or to take an answer. uvicorn would wait for ever."""

    patience: float
    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._start_clock()

    def on_response_complete(self) -> None:
        self._start_clock()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._stop_clock()

    def _start_clock(self) -> None:
        self._stop_clock()
        self._timer = self.loop.call_later(self.patience, self._look)

    def _stop_clock(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _look(self) -> None:
        transport, cycle = self.transport, self.cycle
        unsent = transport.get_write_buffer_size()
        if transport.is_closing() and not unsent:
            return
        live = transport.get_protocol() is not self and not transport.is_closing()  # it has its own clock
        working = cycle is not None and not cycle.more_body and not cycle.response_complete and not unsent
        if live or working:
            self._start_clock()
        else:
            transport.abort()
