"""The official client, driven from blocking code. It checks every result against the hosts' limits."""

import base64
import io
import json
import os
import sys
from contextlib import contextmanager
from functools import partial

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from PIL import Image


class Host:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client
        self.progress = []

    def call(self, tool, **arguments):
        """The result's JSON, with its picture as `image`."""
        return read(self.start(tool, **arguments).result())

    def finish(self, tool, **arguments):
        result = self.call(tool, **arguments)
        while result.get("job_status") == "running":
            result = self.call("wait", job=result["job"])
        return result

    def start(self, tool, **arguments):
        return self.portal.start_task_soon(
            partial(self.client.call_tool, tool, arguments, progress_callback=self._hear)
        )

    async def _hear(self, progress, total, message):
        self.progress.append(message)


def read(result):
    text, *pictures = result.content
    assert result.structured_content is None
    assert len(result.model_dump_json()) < 2**20
    assert len(text.text.encode()) < 32_000
    assert len(pictures) <= 1
    data = json.loads(text.text) if text.text.startswith("{") else {"error": text.text}
    assert result.is_error == ("error" in data)
    for picture in pictures:
        data["image"] = Image.open(io.BytesIO(base64.b64decode(picture.data)))
        assert (picture.mime_type, data["image"].format) == ("image/jpeg", "JPEG")
        assert max(data["image"].size) <= 1568
    return data


@contextmanager
def hosting(server, **options):
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, **options)) as client,
    ):
        yield Host(portal, client)


def command(*arguments, prelude=""):
    """`longlook mcp` over standard input and output, after some Python."""
    program = f"{prelude}\nfrom longlook.cli import main\nmain()"
    return StdioServerParameters(
        command=sys.executable, args=["-c", program, "mcp", *map(str, arguments)], env=dict(os.environ)
    )
