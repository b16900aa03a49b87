from channels_redis.pubsub import RedisPubSubChannelLayer

from organisms.layers import Messages

PUBLISH_ALL = "for at = 1, #ARGV, 2 do redis.call('PUBLISH', ARGV[at], ARGV[at + 1]) end"


class RedisLayer(RedisPubSubChannelLayer):
    async def send_all(self, messages: Messages) -> None:
        """In one command. This leans on the layer's private names."""
        layer = self._get_layer()
        (shard,) = layer._shards
        shard._ensure_redis()
        pairs: list[bytes] = []
        for group, message in messages:
            pairs += layer._get_group_channel_name(group).encode(), self.serialize(message)
        await shard._redis.eval(PUBLISH_ALL, 0, *pairs)
