"""A static web host on loopback."""

import contextlib
import functools
import http.server
import threading


class StaticFileHandler(http.server.SimpleHTTPRequestHandler):
    """Keeps connections open, as hosts do. Unlike most of them, it does not compress."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def serve_directory(directory):
    """Yield the URL of a static host on loopback."""
    handler = functools.partial(StaticFileHandler, directory=directory)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
