"""How Anthropic and OpenAI each word a request, an answer and an error, and what each charges."""

import base64
import math
from datetime import UTC, datetime, timedelta

from tests.support.llm_schemas import anthropic_faults, openai_faults


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text(blocks):
    return "\n".join(block["text"] for block in blocks if block["type"] == "text")


def _said_by(body, *roles):
    return [block for one in body["messages"] if one["role"] in roles for block in _blocks(one["content"])]


class Anthropic:
    model = "claude-haiku-5-5"
    base_path = ""
    chat_path = "/v1/messages"
    token_buckets = ("input-tokens", "output-tokens")

    def __init__(self):
        self.stops = {name: name for name in ("refusal", "schema_enforcement_failed")}
        self.stops |= {"cut_off": "max_tokens", "context_window": "model_context_window_exceeded"}
        spent = {"error_code": "enforced_spend_limit_reached"}
        self.errors = {
            "rate_limit": self.error(429, "This request would exceed your rate limit.", "rate_limit_error"),
            "overloaded": self.error(529, "Overloaded", "overloaded_error"),
            "no_money": self.error(429, "Spend limit reached.", "rate_limit_error", details=spent),
            "spend_limit": self.error(400, "You have reached your specified API usage limits."),
            "payment_required": self.error(402, "There is an issue with your billing.", "billing_error"),
            "low_credit": self.error(400, "Your credit balance is too low to access the Anthropic API."),
            "bad_key": self.error(401, "invalid x-api-key", "authentication_error"),
            "forbidden": self.error(403, "Your API key may not use this resource.", "permission_error"),
            "bad_model": self.error(404, "model: not found", "not_found_error"),
            "too_long": self.error(400, "prompt is too long: 250000 tokens > 200000 maximum"),
            "body_too_large": self.error(413, "Request exceeds the maximum size.", "request_too_large"),
        }
        self.errors["grammar_too_large"] = self.error(400, "The compiled grammar is too large.")
        # What Anthropic says to a call above a minute's budget is unconfirmed. This is the worst case.
        self.errors["over_budget"] = self.errors["rate_limit"]
        self.retry_after_on = {"rate_limit", "over_budget"}

    def error(self, status, message, kind="invalid_request_error", **more):
        return status, {"type": "error", "error": {"type": kind, "message": message, **more}}

    def read(self, body):
        said = _said_by(body, "user")
        return {
            "instructions": _text(_blocks(body.get("system", ""))),
            "text": _text(said),
            "images": [base64.b64decode(one["source"]["data"]) for one in said if one["type"] == "image"],
            "schema": body.get("output_config", {}).get("format", {}).get("schema"),
            "max_output_tokens": body.get("max_tokens"),
        }

    def faults(self, call):
        for name in sorted(call.body.keys() & {"temperature", "top_p", "top_k"}):
            yield f"{name}: not supported for this model"
        if not call.max_output_tokens:
            yield "max_tokens: Field required"
        if call.body["messages"][-1]["role"] == "assistant":
            yield "This model does not support assistant message prefill"
        if "budget_tokens" in call.body.get("thinking", {}):
            yield "thinking.budget_tokens: not supported for this model"
        if "effort" in call.body.get("output_config", {}) and call.body["model"] == "claude-haiku-4-5":
            yield "This model does not support the effort parameter."
        if call.schema:
            yield from anthropic_faults(call.schema)

    def charged_before(self, call):
        return {"input-tokens": call.input_tokens, "output-tokens": 0}

    def charged_after(self, call):
        return {"output-tokens": call.output_tokens}

    def limit_headers(self, name, limit, remaining, seconds):
        reset = f"{datetime.now(UTC) + timedelta(seconds=math.ceil(seconds)):%Y-%m-%dT%H:%M:%SZ}"
        values = {"limit": limit, "remaining": remaining, "reset": reset}
        names = (name, "tokens") if name == "input-tokens" else (name,)
        return {f"anthropic-ratelimit-{one}-{part}": values[part] for one in names for part in values}

    def answer(self, call, text, stop):
        thinking = {"type": "thinking", "thinking": "", "signature": "c2lnbmVk"}
        return {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": call.body["model"],
            "content": [thinking, {"type": "text", "text": text}],
            "stop_reason": self.stops.get(stop, "end_turn"),
            "stop_sequence": None,
            "usage": {"input_tokens": call.input_tokens, "output_tokens": call.output_tokens},
        }

    def describe(self, model):
        return {"id": model, "type": "model", "display_name": model, "created_at": "2026-01-01T00:00:00Z"}


class OpenAI:
    model = "gpt-6-luna"
    base_path = "/v1"
    chat_path = "/v1/chat/completions"
    token_buckets = ("tokens",)

    def __init__(self):
        self.stops = {"refusal": "stop", "cut_off": "length", "content_filter": "content_filter"}
        too_large = "Request too large for this model on tokens per min (TPM). Reduce the input or output."
        self.errors = {
            "rate_limit": self.error(429, "Rate limit reached.", "tokens", "rate_limit_exceeded"),
            "slow_down": self.error(429, "Traffic rose too quickly.", "rate_limit_error", "slow_down"),
            "throttled": self.error(429, "Too many tokens, please wait before trying again."),
            "overloaded": self.error(503, "The engine is overloaded.", "server_error"),
            "no_money": self.error(429, "You exceeded your current quota.", "insufficient_quota"),
            "low_credit": self.error(429, "No credit is left.", code="credit_balance_exhausted"),
            "spend_limit": self.error(429, "Limit reached.", code="organization_spend_limit_exceeded"),
            "project_spend_limit": self.error(429, "Limit reached.", code="project_spend_limit_exceeded"),
            "usage_limit": self.error(429, "Limit reached.", code="organization_usage_limit_exceeded"),
            "bad_key": self.error(401, "Incorrect API key provided.", code="invalid_api_key"),
            "forbidden": self.error(403, "The project has no access to this model."),
            "bad_model": self.error(404, "The model does not exist.", code="model_not_found"),
            "too_long": self.error(400, "The messages exceed the context.", code="context_length_exceeded"),
            "over_budget": self.error(429, too_large, "tokens", "rate_limit_exceeded"),
        }
        self.retry_after_on = {"rate_limit"}

    def error(self, status, message, kind="invalid_request_error", code=None):
        return status, {"error": {"message": message, "type": kind, "param": None, "code": code}}

    def read(self, body):
        said = _said_by(body, "user")
        addresses = [one["image_url"]["url"] for one in said if one["type"] == "image_url"]
        return {
            "instructions": _text(_said_by(body, "system", "developer")),
            "text": _text(said),
            "images": [base64.b64decode(address.partition(",")[2]) for address in addresses],
            "schema": body.get("response_format", {}).get("json_schema", {}).get("schema"),
            "max_output_tokens": body.get("max_completion_tokens"),
        }

    def faults(self, call):
        if "max_tokens" in call.body:
            yield "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
        if call.body.get("temperature", 1) != 1 or "top_p" in call.body:
            yield "Unsupported value: this model takes no sampling parameters."
        if call.schema and call.body["response_format"]["json_schema"].get("strict"):
            yield from openai_faults(call.schema)
        if call.inputs is not None:
            if not 0 < len(call.inputs) <= 2048 or not all(call.inputs):
                yield "'input' must hold 1 to 2048 strings, none of them empty."
            if call.input_tokens > 300_000 or any(len(one) > 4 * 8192 for one in call.inputs):
                yield "The maximum is 8192 tokens an input and 300000 tokens a request."

    def charged_before(self, call):
        return {"tokens": max(call.input_tokens, call.max_output_tokens or 0)}

    def charged_after(self, call):
        return {}

    def limit_headers(self, name, limit, remaining, seconds):
        reset = f"{seconds // 60:.0f}m{seconds % 60:.0f}s" if seconds >= 60 else f"{seconds:.3f}s"
        values = {"limit": limit, "remaining": remaining, "reset": reset}
        return {f"x-ratelimit-{part}-{name}": value for part, value in values.items()}

    def answer(self, call, text, stop):
        said = {"content": None, "refusal": text} if stop == "refusal" else {"content": text, "refusal": None}
        choice = {"index": 0, "message": {"role": "assistant", **said}}
        return {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 0,
            "model": call.body["model"],
            "choices": [choice | {"finish_reason": self.stops.get(stop, "stop")}],
            "usage": {
                "prompt_tokens": call.input_tokens,
                "completion_tokens": call.output_tokens,
                "total_tokens": call.input_tokens + call.output_tokens,
            },
        }

    def describe(self, model):
        return {"id": model, "object": "model", "created": 0, "owned_by": "openai"}
