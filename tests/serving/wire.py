"""The Review page's end of the websocket, without a browser, so that it connects in a moment."""

import json
import re

from tornado.httpclient import AsyncHTTPClient, HTTPClientError, HTTPRequest
from tornado.websocket import websocket_connect


class Page:
    @classmethod
    async def open(cls, port):
        reply = await AsyncHTTPClient().fetch(f"http://127.0.0.1:{port}/?view=review", request_timeout=120)
        return await cls.join(port, re.search(r'"token":"([^"]+)"', reply.body.decode()).group(1))

    @classmethod
    async def join(cls, port, token, path="", headers=None):
        """Raises ConnectionError if it is refused."""
        page, request = cls(), HTTPRequest(f"ws://127.0.0.1:{port}{path}/ws", headers=headers)
        try:
            page._socket = await websocket_connect(request, subprotocols=["bokeh", token])
        except HTTPClientError as error:
            raise ConnectionError from error
        page._requests, page.document = 0, ""
        await page._receive('"ACK"')
        page._send("PULL-DOC-REQ", {})
        page._components = await page._components_in('"roots"')
        page._tell("document_ready", {})
        while not (page.has("ReviewWidget") or page.has("Toolbar")):  # the view may follow the bare page
            page._components |= await page._components_in('"class_name"')
        return page

    def has(self, component):
        return component in self._components

    async def command(self, name, **options):
        """The scene that the server answers with. Raises ConnectionError if it dies first."""
        self._requests += 1
        request = {"id": self._requests, "kind": "command", "command": name, "options": _encoded(options)}
        self._tell("data_event", {"model": {"id": self._components["ReviewWidget"]}, "data": _encoded(request)})
        reply = json.loads(await self._receive('"result"'))
        maps = (dict(value.get("entries", ())) for value in _objects(reply) if value.get("type") == "map")
        return json.loads(next(entries["scene"] for entries in maps if "scene" in entries))

    def close(self):
        self._socket.close()

    async def _components_in(self, mark):
        self.document += (message := await self._receive(mark))
        models = (model for model in _objects(json.loads(message)) if "attributes" in model)
        return {model["attributes"].get("class_name"): model["id"] for model in models}

    def _tell(self, name, values):
        event = {"type": "event", "name": name, "values": _encoded(values)}
        self._send("PATCH-DOC", {"events": [{"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": event}]})

    def _send(self, kind, content):
        for part in {"msgid": str(self._requests), "msgtype": kind}, {}, content:
            self._socket.write_message(json.dumps(part)).add_done_callback(lambda sent: sent.exception())

    async def _receive(self, mark):
        while (message := await self._socket.read_message()) is not None:
            if isinstance(message, str) and mark in message:
                return message
        raise ConnectionError


def _encoded(mapping):
    return {"type": "map", "entries": list(mapping.items())}


def _objects(value):
    if isinstance(value, dict):
        yield value
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _objects(child)
