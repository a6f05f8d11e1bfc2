"""The stand-in is an HTTP server in the test's own process that takes the place of every provider."""

import json
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.real_agents.apis import new_id, response_to
from tests.support.real_agents.exchange import Model, Refusal, Request


class StandIn(ThreadingHTTPServer):
    """A `StandIn` answers on `listener` with what its `model` says, and keeps every request for a reply."""

    def __init__(self, listener: socket.socket, model: Model) -> None:
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket, self.model = listener, model
        self.requests: list[Request] = []
        self._one_at_a_time = threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def respond(self, request: Request) -> tuple[int, str, str]:
        """Return the status, the content type and the body of the response."""
        if "count_tokens" in request.path or "countTokens" in request.path:
            return 200, "application/json", json.dumps(dict.fromkeys(("input_tokens", "totalTokens"), request.tokens))
        with self._one_at_a_time:
            self.requests.append(request)
            answer = self.model(request)
        if isinstance(answer, Refusal):
            error = {"type": answer.type, "message": answer.message}
            return answer.status, "application/json", json.dumps({"type": "error", "error": error})
        return 200, *response_to(request, answer)

    def handle_error(self, request, client_address) -> None:
        # An agent may hang up in the middle of a reply.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: StandIn

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        status, content_type, text = self.server.respond(Request(self.path, body))
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(text.encode())))
        self.send_header("request-id", new_id("req"))
        self.send_header("x-should-retry", "false")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_) -> None:
        pass
