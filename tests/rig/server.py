"""The scripted model: answers each request with its actor's next step, and records it."""

import contextlib
import json
import re
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.rig.formats import format_for
from tests.rig.steps import PARENT, Call, Fail, Kill, Say

# A Gemini worker retries a 404 or 429 for ever and without a pause. Only a 400 stops it.
MOST_REFUSALS = 8


class ModelServer(ThreadingHTTPServer):
    """`script` holds only `Say`, `Call`, `Fail` and `Kill`. `routes` maps a piece of a prompt to its actor."""

    def __init__(self, script, routes):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.wire = []
        self.kill_requested = threading.Event()
        self._script = script
        self._routes = routes
        self._lock = threading.Lock()

    def next_step(self, request):
        request.actor = self._actor_of(request)
        steps = self._script.get(request.actor, [])
        with self._lock:
            taken = sum(earlier.actor == request.actor for earlier in self.wire)
            self.wire.append(request)
        if taken < len(steps):
            step = steps[taken]
            if isinstance(step, Call):
                return replace(step, arguments=fill_recalls(step.arguments, "\n".join(request.tool_results)))
            return step
        if steps and isinstance(steps[-1], Fail):
            return steps[-1] if taken - len(steps) < MOST_REFUSALS else Fail(400)
        return Say("Done.")

    def _actor_of(self, request):
        # The latest prompt decides, because a fork starts with its parent's prompts.
        for prompt in reversed(request.prompts):
            for text, actor in self._routes.items():
                if text in prompt:
                    return actor
        if not request.tools:
            return None
        return request.model if request.model in self._script else PARENT


def fill_recalls(value, tool_results):
    if isinstance(value, dict):
        return {key: fill_recalls(item, tool_results) for key, item in value.items()}
    if isinstance(value, list):
        return [fill_recalls(item, tool_results) for item in value]
    if isinstance(value, str):
        return re.sub(r"<<recall (.+?)>>", lambda found: re.findall(found[1], tool_results)[-1], value)
    return value


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(404, {})

    def do_POST(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = urlsplit(self.path).path
        form = format_for(path)
        if form is None:
            self._send(404, {})
            return
        request = form.read(path, json.loads(content))
        step = self.server.next_step(request)
        time.sleep(step.delay)
        if isinstance(step, Kill):
            self.server.kill_requested.set()
            self.rfile.read(1)  # holds the connection open until the host is gone
        elif isinstance(step, Fail):
            request.status = step.status
            self._send(step.status, form.error(step.status, f"model: {request.model}"))
        else:
            request.status, request.served_as = 200, step.served_as or request.model
            self._send(200, form.answer(request, step), served_as=step.served_as)

    def _send(self, status, reply, served_as=None):
        streamed = isinstance(reply, str)
        content = (reply if streamed else json.dumps(reply)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.send_header("Content-Length", str(len(content)))
        if served_as:
            self.send_header("openai-model", served_as)  # Codex ignores the name in the body
        self.end_headers()
        self.wfile.write(content)

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass
