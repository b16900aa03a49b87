from channels.routing import URLRouter
from django.urls import path, re_path

from monitor.sockets import Message, Receive, Send, organism_socket


async def refuse(scope: Message, receive: Receive, send: Send) -> None:
    await receive()
    await send({"type": "websocket.close"})


websocket_application = URLRouter([path("ws/organisms/<uuid:id>/", organism_socket), re_path("", refuse)])  # type: ignore[arg-type]
