from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Prices:
    """USD per million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    tiers: tuple[tuple[int, Prices], ...] = ()
    """In rising order: the prices of a whole call whose prompt is longer than so many tokens."""
    request: float = 0
    """USD for each call, whatever its length."""

    def cost(self, input_tokens: int, output_tokens: int, cache_read: int = 0, cache_write: int = 0) -> float:
        """`input_tokens` is the whole prompt, of which the two cache counts are parts."""
        rates = self._reached(input_tokens)[-1] if self.tiers else self
        fresh = max(input_tokens - cache_read - cache_write, 0)
        cached = cache_read * rates.cache_read + cache_write * rates.cache_write
        return (fresh * rates.input + cached + output_tokens * rates.output) / 1e6 + self.request

    def worst_rates(self, input_tokens: int) -> tuple[float, float]:
        """The dearest USD for one input and one output token of a call whose prompt is at most this long."""
        rates = dearest(self._reached(input_tokens)) if self.tiers else self
        fee = self.request / max(input_tokens, 1)
        return max(rates.input, rates.cache_read, rates.cache_write) / 1e6 + fee, rates.output / 1e6

    def times(self, factor: float) -> Prices:
        fresh, output, read, write = (factor * r for r in (self.input, self.output, self.cache_read, self.cache_write))
        tiers = tuple((start, prices.times(factor)) for start, prices in self.tiers)
        return Prices(fresh, output, read, write, tiers, factor * self.request)

    def _reached(self, input_tokens: int) -> list[Prices]:
        return [self, *(prices for start, prices in self.tiers if input_tokens > start)]


FREE = Prices(0.0, 0.0, 0.0, 0.0)


def dearest(among: list[Prices]) -> Prices:
    """The highest of each rate, leaving their tiers aside."""
    return Prices(
        max(prices.input for prices in among),
        max(prices.output for prices in among),
        max(prices.cache_read for prices in among),
        max(prices.cache_write for prices in among),
        request=max(prices.request for prices in among),
    )
