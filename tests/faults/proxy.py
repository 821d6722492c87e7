"""A loopback proxy in front of a test's server, which loses and withholds what passes through."""

import contextlib
import select
import socket
import threading


class Link:
    def __init__(self, client, server):
        self.client, self.server = client, server
        self.stalled = False
        self.loses_answer = False

    def close(self):
        self.client.close()
        self.server.close()


class Proxy:
    """`url` reaches the database without TLS, so that statements can be recognised."""

    def __init__(self, database):
        self.server_port = database.server.port
        self.listener = socket.create_server(("127.0.0.1", 0))
        port = self.listener.getsockname()[1]
        plain = database.pick(
            clickhouse="", postgres="?sslmode=disable", mysql="?ssl-mode=disabled"
        )
        self.url = database.url.replace(f":{self.server_port}/", f":{port}/") + plain
        #: How many of the faults that were set up have happened.
        self.faults = 0
        self.links = []
        self.commit_loss = None
        self.cuts_at = []
        self.passed = 0
        self.stalls_new_links = False
        self.closing = False
        self.lock = threading.Lock()
        self.thread = threading.Thread(target=self.serve, daemon=True)
        self.thread.start()

    def close(self):
        self.closing = True
        self.thread.join()
        self.cut()
        self.listener.close()

    def cut(self):
        """Closes every open connection, and lets new ones through."""
        with self.lock:
            self.stalls_new_links = False
            for link in list(self.links):
                self.drop(link)

    def cut_after(self, *totals):
        """Cuts the connection that carries each of these bytes, counted over all connections."""
        self.cuts_at = sorted(totals)

    def lose_next_commit(self, part):
        """Cuts a connection in place of passing on its COMMIT's "request" or "answer"."""
        self.commit_loss = part

    def stall(self, new_links=False):
        """Open connections stay open at both ends, and pass nothing on."""
        with self.lock:
            self.stalls_new_links = new_links
            for link in self.links:
                link.stalled = True

    def drop(self, link):
        self.links.remove(link)
        link.close()

    def serve(self):
        while not self.closing:
            with self.lock:
                ends = {end: link for link in self.links for end in (link.client, link.server)}
            watched = [self.listener, *(end for end, link in ends.items() if not link.stalled)]
            try:
                ready = select.select(watched, [], [], 0.02)[0]
            except (OSError, ValueError):
                continue  # The test has cut one of them.
            with self.lock:
                for end in ready:
                    if end is self.listener:
                        self.accept()
                    elif ends[end] in self.links and not ends[end].stalled:
                        self.forward(ends[end], end)

    def accept(self):
        client = self.listener.accept()[0]
        link = Link(client, socket.create_connection(("127.0.0.1", self.server_port)))
        link.stalled = self.stalls_new_links
        for end in (link.client, link.server):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            end.settimeout(10)
        self.links.append(link)

    def forward(self, link, end):
        from_client = end is link.client
        with contextlib.suppress(OSError):
            data = end.recv(1 << 16)
            if data and not self.loses(link, from_client, data):
                (link.server if from_client else link.client).sendall(data)
                return
        self.drop(link)

    def loses(self, link, from_client, data):
        self.passed += len(data)
        lost = link.loses_answer and not from_client
        if from_client and self.commit_loss and data.rstrip(b"\0").endswith(b"COMMIT"):
            lost = self.commit_loss == "request"
            link.loses_answer = True
            self.commit_loss = None
        elif self.cuts_at and self.passed >= self.cuts_at[0]:
            lost = True
            del self.cuts_at[0]
        self.faults += lost
        return lost
