"""A small asyncio HTTP client, for checks that need more requests at once, or in all, than `requests` can make."""

import asyncio
from dataclasses import dataclass

BROKEN = (OSError, asyncio.IncompleteReadError)


@dataclass
class Answer:
    status: int
    headers: dict
    body: bytes


class Connection:
    def __init__(self, port):
        self.port = port
        self.streams = None

    async def open(self):
        self.streams = self.streams or await asyncio.open_connection("127.0.0.1", self.port)

    def close(self):
        if self.streams:
            self.streams[1].close()
        self.streams = None

    async def request(self, method, path, headers="", body=b""):
        """`headers` is raw lines. Raises one of BROKEN if the server goes away; the next call connects again."""
        try:
            await self.open()
            reader, writer = self.streams
            length = f"Content-Length: {len(body)}\r\n" if body else ""
            writer.write(
                f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1:{self.port}\r\n{headers}{length}\r\n".encode() + body
            )
            status, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().split("\r\n")[:-2]
            fields = {name.lower(): value for name, _, value in (line.partition(": ") for line in lines)}
            return Answer(int(status[9:12]), fields, await reader.readexactly(int(fields.get("content-length", 0))))
        except BROKEN:
            self.close()
            raise


def at_once(requests):
    """Sends each (port, path) on a connection of its own, all at the same moment."""

    async def run():
        connections = [Connection(port) for port, _ in requests]
        for connection in connections:
            await connection.open()
        answers = await asyncio.gather(
            *(each.request("GET", path) for each, (_, path) in zip(connections, requests, strict=True))
        )
        for connection in connections:
            connection.close()
        return answers

    return asyncio.run(run())
