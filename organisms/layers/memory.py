from channels.layers import InMemoryChannelLayer

from organisms.layers import Messages


class MemoryLayer(InMemoryChannelLayer):
    def __init__(self) -> None:
        super().__init__(capacity=1000, group_expiry=10**9)  # a runner listens for as long as it lives

    async def send_all(self, messages: Messages) -> None:
        for group, message in messages:
            if group in self.groups:  # else `group_send` would only search every channel for expired messages
                await self.group_send(group, message)
