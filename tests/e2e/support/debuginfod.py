# SPDX-License-Identifier: GPL-2.0-or-later
"""A stand-in for a debuginfod server."""

import contextlib
import http.server
import threading


@contextlib.contextmanager
def debuginfod(files):
    """A server on loopback for {URL path: file}. It yields its URL and the paths asked for."""
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            body = files[self.path].read_bytes() if self.path in files else b""
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.02,))
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()
            thread.join()
