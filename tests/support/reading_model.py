"""A stand-in for a model that reads back all that was cut. It learns the paths from the request, as a model would.

usage: reading_model.py STAND_INS PORT LOG CALL [PATH...]

STAND_INS is ../shared/resume, whose programs speak the APIs. CALL is the JSON of a tool's name and arguments, with
PATH for the file to read. The further paths are read last. Anthropic's API is served on the port after PORT.
"""

import importlib
import json
import re
import sys
import threading
from http.server import ThreadingHTTPServer
from unittest import mock

PROBE = "RESUME-PROBE"


def files_named(body):
    """The full path of each file of cut text that a request points to."""
    text = json.dumps(body)
    folders = set(re.findall(r"<cut> is the folder (.+?), which holds", text))
    return [f"{folder}/{name}" for folder in folders for name in dict.fromkeys(re.findall(r"<cut>/(\d+\.txt)", text))]


class Reader:
    def __init__(self, call, further_paths):
        self._call, self._further_paths, self._read = call, further_paths, set()

    def next_call(self, body):
        """A tool's name and arguments, or None when all has been read or the request is only for a title."""
        if not body.get("tools") or PROBE not in json.dumps(body):
            return None
        path = next((each for each in (*files_named(body), *self._further_paths) if each not in self._read), None)
        self._read.add(path)
        return path and json.loads(self._call.replace("PATH", path))


def anthropic_handler(reader):
    # Importing it would start its own server.
    with mock.patch("http.server.ThreadingHTTPServer"):
        stand_in = importlib.import_module("mock_anthropic")

    def reply(messages):
        call = reader.next_call({"tools": True, "messages": messages})
        block = {"type": "tool_use", "name": call[0], "input": call[1]} if call else {"type": "text", "text": "Done"}
        return {"content": [block]}

    stand_in.pick_reply = reply
    return stand_in.Handler


def other_handler(reader):
    stand_in, lock = importlib.import_module("mock_llm"), threading.Lock()

    def scripted(api):
        def answer(body, size):
            with lock:
                call = reader.next_call(body)
                stand_in.plan = lambda turns, size: (call and "a shell command", "Done", size // 4)
                return with_call(api(body, size), call)

        return answer

    for name in ("responses", "chat", "gemini"):
        setattr(stand_in, name, scripted(getattr(stand_in, name)))
    return stand_in.Handler


def with_call(events, call):
    """The events of a reply, with this call in place of the stand-in's call of the shell."""
    if isinstance(events, list):
        return [with_call(event, call) for event in events]
    if not isinstance(events, dict):
        return events
    if "name" in events and "args" in events:
        return {**events, "name": call[0], "args": call[1]}
    if "name" in events and "arguments" in events:
        return {**events, "name": call[0], "arguments": json.dumps(call[1])}
    return {key: with_call(value, call) for key, value in events.items()}


def main(stand_ins, port, log, call, *further_paths):
    sys.path.insert(0, stand_ins)
    sys.argv[1:] = port, log
    reader = Reader(call, further_paths)
    anthropic = ThreadingHTTPServer(("127.0.0.1", int(port) + 1), anthropic_handler(reader))
    threading.Thread(target=anthropic.serve_forever, daemon=True).start()
    ThreadingHTTPServer(("127.0.0.1", int(port)), other_handler(reader)).serve_forever()


if __name__ == "__main__":
    main(*sys.argv[1:])
