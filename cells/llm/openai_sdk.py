"""The OpenAI SDK without the work that it would repeat for every call.

Parsing the URL, merging headers and filling in options give the same result each time, and cost as much as all the
rest of a call. This leans on two of the SDK's private names, so check it when the SDK's major version changes.
"""

from typing import Any

import httpx2
from openai import AsyncOpenAI
from openai._models import FinalRequestOptions


class RepeatingOpenAI(AsyncOpenAI):
    """Every `post` must go to the same path."""

    _post_options: FinalRequestOptions | None = None
    _post_request: httpx2.Request

    async def post(self, path: str, *, content: bytes, cast_to: Any) -> Any:  # type: ignore[override]
        if self._post_options is None:
            self._post_options = FinalRequestOptions.construct(method="post", url=path)
            self._post_request = super()._build_request(self._post_options)
        return await self.request(cast_to, self._post_options.model_copy(update={"content": content}))

    def _build_request(self, options: FinalRequestOptions, *, retries_taken: int = 0) -> httpx2.Request:
        if options.content is None:
            return super()._build_request(options, retries_taken=retries_taken)
        request = httpx2.Request.__new__(httpx2.Request)
        vars(request).update(vars(self._post_request), _content=options.content)
        return request
