"""The four wire formats: how to read a request, and how to word a `Say`, a `Call` or an error in reply."""

import json
import re
import uuid
from dataclasses import dataclass

from tests.rig.steps import Say


@dataclass
class Request:
    """One request as it crossed the wire: the truth that a proof is held against."""

    model: str
    effort: str | None
    tools: list[str]
    prompts: list[str]
    tool_results: list[str]
    body: dict
    actor: str | None = None  # None: the host's own housekeeping, such as naming the session
    status: int | None = None  # None: never answered
    served_as: str | None = None


def format_for(path):
    return next((form for form in (Responses, Messages, Chat, Generate) if re.search(form.path, path)), None)


def new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:20]}"


def text_of(value):
    """Every string in a JSON value, since each format nests its text differently."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(map(text_of, value))
    return value if isinstance(value, str) else ""


def named_events(events):
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


class Responses:
    """OpenAI Responses, spoken by Codex."""

    path = r"/responses$"

    @staticmethod
    def read(path, body):
        items = body["input"]
        offered = [*body.get("tools", []), *(tool for item in items for tool in item.get("tools", []))]
        return Request(
            model=body["model"],
            effort=(body.get("reasoning") or {}).get("effort"),
            tools=[tool.get("name", tool["type"]) for group in offered for tool in group.get("tools", [group])],
            prompts=[text_of(i) for i in items if i.get("role") == "user" or i.get("type") == "agent_message"],
            tool_results=[text_of(item["output"]) for item in items if "output" in item],
            body=body,
        )

    @staticmethod
    def error(status, message):
        return {"error": {"message": message, "code": "model_not_found" if status == 404 else None}}

    @staticmethod
    def answer(request, step):
        if isinstance(step, Say):
            content = [{"type": "output_text", "text": step.text}]
            item = {"type": "message", "role": "assistant", "phase": "final_answer", "content": content}
        else:
            item = {"call_id": new_id("call"), "name": step.tool}
            if isinstance(step.arguments, str):
                item |= {"type": "custom_tool_call", "input": step.arguments}
            else:
                item |= {"type": "function_call", "arguments": json.dumps(step.arguments)}
            if step.namespace:
                item["namespace"] = step.namespace
        response = {"id": new_id("resp"), "model": request.served_as}
        usage = {"input_tokens": step.tokens[0], "output_tokens": step.tokens[1], "total_tokens": sum(step.tokens)}
        return named_events(
            [
                {"type": "response.created", "response": response},
                {"type": "response.output_item.done", "output_index": 0, "item": item | {"id": new_id("item")}},
                {"type": "response.completed", "response": response | {"usage": usage}},
            ]
        )


class Messages:
    """Anthropic Messages, spoken by Claude Code."""

    path = r"/v1/messages$"

    @staticmethod
    def read(path, body):
        blocks = []
        for message in body["messages"]:
            if message["role"] == "user":
                content = message["content"]
                blocks += [{"type": "text", "text": content}] if isinstance(content, str) else content
        return Request(
            model=body["model"],
            effort=body.get("output_config", {}).get("effort"),
            tools=[tool["name"] for tool in body.get("tools", [])],
            prompts=[block["text"] for block in blocks if block["type"] == "text"],
            tool_results=[text_of(block.get("content")) for block in blocks if block["type"] == "tool_result"],
            body=body,
        )

    @staticmethod
    def error(status, message):
        kinds = {400: "invalid_request_error", 403: "permission_error", 404: "not_found_error", 429: "rate_limit_error"}
        return {"type": "error", "error": {"type": kinds.get(status, "api_error"), "message": message}}

    @staticmethod
    def answer(request, step):
        if isinstance(step, Say):
            block, stop = {"type": "text", "text": step.text}, "end_turn"
            empty, delta = {"text": ""}, {"type": "text_delta", "text": step.text}
        else:
            block = {"type": "tool_use", "id": new_id("toolu"), "name": step.tool, "input": step.arguments}
            stop = "tool_use"
            empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
        usage = {"input_tokens": step.tokens[0], "output_tokens": step.tokens[1]}
        message = {"id": new_id("msg"), "type": "message", "role": "assistant", "model": request.served_as}
        if not request.body.get("stream"):
            return message | {"content": [block], "stop_reason": stop, "usage": usage}
        opening = message | {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
        return named_events(
            [
                {"type": "message_start", "message": opening},
                {"type": "content_block_start", "index": 0, "content_block": block | empty},
                {"type": "content_block_delta", "index": 0, "delta": delta},
                {"type": "content_block_stop", "index": 0},
                {"type": "message_delta", "delta": {"stop_reason": stop, "stop_sequence": None}, "usage": usage},
                {"type": "message_stop"},
            ]
        )


class Chat:
    """OpenAI Chat Completions, spoken by Copilot."""

    path = r"/chat/completions$"

    @staticmethod
    def read(path, body):
        return Request(
            model=body["model"],
            effort=body.get("reasoning_effort"),
            tools=[tool[tool["type"]]["name"] for tool in body.get("tools", [])],
            prompts=[text_of(message["content"]) for message in body["messages"] if message["role"] == "user"],
            tool_results=[text_of(message["content"]) for message in body["messages"] if message["role"] == "tool"],
            body=body,
        )

    error = Responses.error

    @staticmethod
    def answer(request, step):
        if isinstance(step, Say):
            message, finish = {"role": "assistant", "content": step.text}, "stop"
        else:
            if isinstance(step.arguments, str):
                call = {"type": "custom", "custom": {"name": step.tool, "input": step.arguments}}
            else:
                call = {"type": "function", "function": {"name": step.tool, "arguments": json.dumps(step.arguments)}}
            calls = [call | {"index": 0, "id": new_id("call")}]
            message, finish = {"role": "assistant", "content": None, "tool_calls": calls}, "tool_calls"
        usage = {"prompt_tokens": step.tokens[0], "completion_tokens": step.tokens[1], "total_tokens": sum(step.tokens)}
        reply = {"id": new_id("chatcmpl"), "created": 0, "model": request.served_as, "usage": usage}
        choice = {"index": 0, "finish_reason": finish}
        if not request.body.get("stream"):
            return reply | {"object": "chat.completion", "choices": [choice | {"message": message}]}
        chunk = reply | {"object": "chat.completion.chunk", "choices": [choice | {"delta": message}]}
        return f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n"


class Generate:
    """Google generateContent, spoken by Gemini CLI."""

    path = r"/models/([^/:]+):streamGenerateContent$"

    @classmethod
    def read(cls, path, body):
        parts = [part for content in body["contents"] if content["role"] == "user" for part in content["parts"]]
        return Request(
            model=re.search(cls.path, path)[1],
            effort=body.get("generationConfig", {}).get("thinkingConfig", {}).get("thinkingLevel"),
            tools=[tool["name"] for group in body.get("tools", []) for tool in group.get("functionDeclarations", [])],
            prompts=[text_of(body.get("systemInstruction")), *(part["text"] for part in parts if "text" in part)],
            tool_results=[text_of(part["functionResponse"]) for part in parts if "functionResponse" in part],
            body=body,
        )

    @staticmethod
    def error(status, message):
        names = {400: "INVALID_ARGUMENT", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}
        return {"error": {"code": status, "status": names.get(status, "UNKNOWN"), "message": message}}

    @staticmethod
    def answer(request, step):
        if isinstance(step, Say):
            part = {"text": step.text}
        else:
            part = {"functionCall": {"name": step.tool, "args": step.arguments}}
        chunk = {
            "responseId": new_id("resp"),
            "modelVersion": request.served_as,
            "candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": {
                "promptTokenCount": step.tokens[0],
                "candidatesTokenCount": step.tokens[1],
                "totalTokenCount": sum(step.tokens),
            },
        }
        return f"data: {json.dumps(chunk)}\n\n"
