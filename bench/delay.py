"""A proxy on loopback that holds every byte for a fixed time, as a long cable would."""

import contextlib
import select
import socket
import time
from collections import deque
from threading import Thread
from typing import Self

READ_BYTES = 1 << 20


class DelayingProxy:
    def __init__(self, server_port: int, round_trip: float) -> None:
        self._server_port, self._round_trip = server_port, round_trip
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]

    def __enter__(self) -> Self:
        Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def in_place_of(self, url: str) -> str:
        return url.replace(f":{self._server_port}/", f":{self.port}/")

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                Thread(target=self._serve, args=[self._listener.accept()[0]], daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        time.sleep(self._round_trip)  # TCP's handshake
        with client, socket.create_connection(("127.0.0.1", self._server_port)) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            answers = Thread(target=relay, args=[server, client, self._round_trip / 2], daemon=True)
            answers.start()
            relay(client, server, self._round_trip / 2)
            answers.join()


def relay(sender: socket.socket, receiver: socket.socket, delay: float) -> None:
    """Reads on while earlier bytes wait, so the delay does not limit the throughput."""
    buffer = memoryview(bytearray(READ_BYTES))
    waiting: deque[tuple[float, bytes]] = deque()
    watched = [sender]
    with contextlib.suppress(OSError):
        while watched or waiting:
            pause = max(waiting[0][0] - time.monotonic(), 0) if waiting else None
            if select.select(watched, [], [], pause)[0]:
                if size := sender.recv_into(buffer):
                    waiting.append((time.monotonic() + delay, bytes(buffer[:size])))
                else:
                    watched = []
            while waiting and waiting[0][0] <= time.monotonic():
                receiver.sendall(waiting.popleft()[1])
    with contextlib.suppress(OSError):
        receiver.shutdown(socket.SHUT_WR)
