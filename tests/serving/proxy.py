"""A TCP proxy on loopback whose line can be cut."""

import socket
import threading
from contextlib import suppress


class Proxy:
    """`cut()` closes every socket. `stall()` holds all bytes back and closes nothing, as a pulled cable does."""

    def __init__(self, target_port, source="127.0.0.1"):
        self._target, self._source = ("127.0.0.1", target_port), (source, 0)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._sockets, self._forgotten, self._refusing = set(), set(), False
        self._up, self._down = threading.Event(), threading.Event()
        self.mend()
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.mend()
        self.cut()
        _close(self._listener)

    def cut(self):
        self._refusing = True
        for end in list(self._sockets):
            _close(end)

    def stall(self, *, replies_only=False):
        self._down.clear()
        if not replies_only:
            self._up.clear()

    def mend(self, *, forget=False):
        """With `forget`, the old connections stay open and dead, as behind a router that has restarted."""
        if forget:
            self._forgotten |= self._sockets
        self._refusing = False
        self._up.set()
        self._down.set()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                try:
                    if self._refusing:
                        raise ConnectionRefusedError
                    server = socket.create_connection(self._target, source_address=self._source)
                except OSError:
                    _close(client)
                    continue
                self._sockets |= {client, server}
                for way in (client, server, self._up), (server, client, self._down):
                    threading.Thread(target=self._carry, args=way, daemon=True).start()

    def _carry(self, source, sink, is_open):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                is_open.wait()
                if source not in self._forgotten:
                    sink.sendall(data)
        is_open.wait()
        if source not in self._forgotten:
            _close(sink)


def _close(end):
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
    end.close()
