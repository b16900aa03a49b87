"""OpenRouter on loopback: a public model list, routing under `provider.max_price`, and `usage.cost`."""

import json
from contextlib import contextmanager

from tests.accounts.servers import site

API_KEY = "sk-or-v1-0123456789abcdef"
PRICING = {
    "acme/large": {"prompt": "0.000002", "completion": "0.000008", "input_cache_write": "0.0000025"},
    "acme/large:free": {"prompt": "0", "completion": "0"},
    "openrouter/auto": {"prompt": "-1", "completion": "-1"},
}


@contextmanager
def serve_openrouter():
    """Bills the longest allowed reply at `upstream_markup` times the listed price, and appends each cost to `bills`."""

    def respond(request):
        if request.route == "/api/v1/models":
            models = [{"id": model_id, "pricing": pricing} for model_id, pricing in server.pricing.items()]
            return {"data": models} if server.lists_models else 503
        if request.headers["Authorization"] != f"Bearer {API_KEY}":
            return 401, {"error": {"message": "User not found.", "code": 401}}
        body = json.loads(request.body)
        if not isinstance(body["messages"], list):
            return 400
        pricing = server.pricing[body["model"]]
        rates = {name: float(pricing[name]) * server.upstream_markup for name in ("prompt", "completion")}
        max_price = body.get("provider", {}).get("max_price", {})
        if any(rate * 1e6 > float(max_price.get(name, "inf")) + 1e-9 for name, rate in rates.items()):
            return 404, {"error": {"message": "No endpoints found that satisfy the max price for this request"}}
        usage = {"prompt_tokens": len(request.body), "completion_tokens": body["max_tokens"]}
        server.bills.append(usage["prompt_tokens"] * rates["prompt"] + usage["completion_tokens"] * rates["completion"])
        call = {"id": "call_1", "function": {"name": "reply", "arguments": '{"text": "Done."}'}}
        choice = {"message": {"tool_calls": [call]}, "finish_reason": "tool_calls"}
        return {"choices": [choice], "usage": usage | {"cost": server.bills[-1], "is_byok": False}}

    with site(respond) as server:
        server.base_url, server.pricing, server.bills = f"{server.url}/api/v1", dict(PRICING), []
        server.upstream_markup, server.lists_models = 1, True
        yield server
