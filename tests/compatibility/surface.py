"""Describes the installed webassay's public surface as JSON, and finds what a description lost.

Only public names are imported, and no class's own name or module is recorded, so the code behind
the surface is free to move.
"""

import hashlib
import inspect
import json
from collections import defaultdict
from importlib import import_module
from pathlib import Path

import httpx
from pydantic import BaseModel
from typer.main import get_command

from tests.compatibility import stored
from tests.support.agents import scripted_agent
from tests.support.callers import rpc_body, sending
from tests.support.processes import result_of, serving

SNAPSHOT = Path(__file__).with_name("released_surface.json")
PACKAGES = ["webassay", "green_service", "green_service.gym", "green_service.sites"]
PROTOCOL_METHODS = ["__aenter__", "__aexit__", "__await__", "__getitem__"]
GROWING_SUITES = ["shop", "shop-safe", "sheets", "gitea", "modality"]
SEEDED_TASKS = [
    "miniwob.enter-text",
    "shop.cheapest-1",
    "shop-safe.gift-easy",
    "sheets.update-record",
    "modality.screen-reader-text-easy",
]


def losses(released, current, path=""):
    """Lists what `current` has removed or changed. It may add keys, and words to a list of words.

    The list under the key "must be given" is the exception: it may shrink and may not grow.
    """
    if path.endswith("/must be given"):
        return [f"{path}: now also {name}" for name in current if name not in released]
    if isinstance(released, dict) and isinstance(current, dict):
        found = []
        for key, value in released.items():
            if key in current:
                found += losses(value, current[key], f"{path}/{key}")
            else:
                found.append(f"{path}/{key}: removed")
        return found
    if isinstance(released, list) and isinstance(current, list):
        return [f"{path}: {item!r} removed" for item in released if item not in current]
    if released != current:
        return [f"{path}: was {released!r}, and is {current!r}"]
    return []


def commands():
    from green_service.cli import app as green
    from white_service.cli import app as white

    group = get_command(green)
    found = {"webassay": _command(group), "python -m white_service": _command(get_command(white))}
    for name, command in group.commands.items():
        found[f"webassay {name}"] = _command(command)
    return found


def _command(command):
    found = {"must be given": []}
    position = 0
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            position += 1
            names = [f"argument {position}"]
            words = ["repeats" if parameter.nargs == -1 else "once"]
        else:
            names = parameter.opts
            words = ["switch" if parameter.is_flag else "takes a value"]
            if parameter.multiple:
                words.append("repeats")
            if len(names) > 1:
                words += [f"spelled {name}" for name in names]
            words += [f"undone by {name}" for name in parameter.secondary_opts]
        found |= dict.fromkeys(names, words)
        if parameter.required:
            found["must be given"] += names
    return found


def python_names():
    found = {}
    for package in PACKAGES:
        module = import_module(package)
        found[package] = {name: _python_object(getattr(module, name)) for name in module.__all__}
    return found


def _python_object(value):
    if inspect.ismodule(value):
        return {"exports": list(value.__all__)}
    if not inspect.isclass(value):
        return _signature(value)
    found = {"members": _members(value)}
    if issubclass(value, BaseModel):
        schema = value.model_json_schema()
        found["fields"] = _fields(schema, schema.get("$defs", {}))
        # Users receive a Result and never build one, so it may gain required fields.
        if value is not import_module("green_service.gym").Result:
            found["must be given"] = schema.get("required", [])
    elif issubclass(value, Exception):
        public = [import_module("webassay").WebassayError, Exception]
        names = ["WebassayError", "Exception"]
        found["caught as"] = [n for n, c in zip(names, public, strict=True) if issubclass(value, c)]
    else:
        found["constructor"] = _signature(value.__init__)
        # A subclass in a user's package breaks if another method becomes abstract.
        found["must be given"] = sorted(getattr(value, "__abstractmethods__", []))
    return found


def _members(cls):
    inherited = {*dir(BaseModel), *dir(Exception)}
    found = {}
    for name in dir(cls):
        if name in inherited or (name.startswith("_") and name not in PROTOCOL_METHODS):
            continue
        member = getattr(cls, name)
        found[name] = _signature(member) if inspect.isroutine(member) else "attribute"
    return found


def _signature(function):
    found = {"async": inspect.iscoroutinefunction(function), "must be given": []}
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for position, parameter in enumerate(parameters):
        if parameter.kind is parameter.VAR_POSITIONAL:
            found["*"] = []
        elif parameter.kind is parameter.VAR_KEYWORD:
            found["**"] = []
        else:
            words = found[f"{parameter.name}="] = []
            if parameter.kind is not parameter.KEYWORD_ONLY:
                words.append(f"position {position}")
            if parameter.default is parameter.empty:
                found["must be given"].append(parameter.name)
            else:
                words.append(f"default {parameter.default!r}")
    return found


def _fields(schema, definitions):
    """Flattens a JSON Schema to one entry for each field, such as `episodes[].details.goal`."""
    found = defaultdict(list)

    def visit(node, path, inside):
        if "default" in node and not isinstance(node["default"], dict):
            found[path].append(f"default {json.dumps(node['default'])}")
        if (reference := node.get("$ref")) and reference not in inside:
            visit(definitions[reference.rpartition("/")[2]], path, [*inside, reference])
        if "type" in node and path:
            found[path].append(node["type"])
        if "const" in node:
            found[path].append(f"may be {node['const']}")
        for choice in node.get("enum", []):
            found[path].append(f"may be {choice}")
        for option in node.get("anyOf", []) + node.get("oneOf", []):
            visit(option, path, inside)
        for name, field in node.get("properties", {}).items():
            found.setdefault(f"{path}.{name}".lstrip("."), [])
            visit(field, f"{path}.{name}".lstrip("."), inside)
        for key, suffix in (("items", "[]"), ("additionalProperties", ".*")):
            if isinstance(node.get(key), dict):
                visit(node[key], path + suffix, inside)

    visit(schema, "", [])
    return dict(found)


def task_ids():
    """The ids of each suite that may grow, and a count and a hash of each published benchmark."""
    suites = defaultdict(list)
    for task in result_of("tasks"):
        suites[task["task_name"].partition(".")[0]].append(task["task_name"])
    found = {}
    for suite, ids in suites.items():
        if suite in GROWING_SUITES:
            found[suite] = ids
        else:
            digest = hashlib.sha256("\n".join(sorted(ids)).encode()).hexdigest()
            found[suite] = {"count": len(ids), "sha256": digest}
    return found


def drawn_goals():
    seeds = ["--seed", 0, "--seed", 1, "--seed", 42]
    with scripted_agent(lambda step: "finish()") as agent:
        result = result_of("run", *SEEDED_TASKS, *seeds, "--agent", agent.url, "--no-screenshots")
    return {f"{e['task_name']} seed {e['seed']}": e["details"]["goal"] for e in result["episodes"]}


def default_run(out):
    """The settings of a run that chooses only its size, and the step message that it sends."""
    with scripted_agent(lambda step: "finish()") as agent:
        result = result_of("run", "--num-instances", 1, "--agent", agent.url, "--out", out)
    plan = stored.read_json(out / result["run_id"] / "plan.json")
    del plan["config"]["num_instances"]
    step = agent.steps[0]
    return {
        "config": {key: json.dumps(value) for key, value in plan["config"].items()},
        "parts": " ".join(part["kind"] for part in step.message["parts"]),
        "protocol": step["protocol"],
        "data part": {key: type(value).__name__ for key, value in step.items()},
    }


def a2a_server(*command):
    """What each route answers to a well-formed call, and the card's fields and extension."""
    part = {"text": "Hello"}
    plain = {"message": {"parts": [{"kind": "text"} | part]}}
    new = {"message": {"role": "ROLE_USER", "messageId": "1", "parts": [part]}}
    old = {"message": {"role": "ROLE_USER", "messageId": "1", "content": [part]}}
    calls = [
        ("GET /health", "0.3", None),
        ("GET /.well-known/agent-card.json", "0.3", None),
        ("GET /.well-known/agent.json", "0.3", None),
        ("POST /", "0.3", rpc_body("message/send", sending("Hello"))),
        ("POST /", "1.0", rpc_body("SendMessage", new)),
        ("POST /sendMessage", "0.3", plain),
        ("POST /sendMessageStream", "0.3", plain),
        ("POST /getTask", "0.3", {"taskId": "unknown"}),
        ("POST /cancelTask", "0.3", {"taskId": "unknown"}),
        ("GET /tasks", "1.0", None),
    ]
    for prefix, version, body in (("", "1.0", new), ("/v1", "0.3", old)):
        calls += [
            (f"POST {prefix}/message:send", version, body),
            (f"POST {prefix}/message:stream", version, body),
            (f"GET {prefix}/tasks/unknown", version, None),
            (f"POST {prefix}/tasks/unknown:cancel", version, {}),
        ]
    routes = {}
    with serving(*command) as server, httpx.Client(base_url=server.url, timeout=90) as client:
        for call, version, body in calls:
            response = client.request(*call.split(), json=body, headers={"A2A-Version": version})
            words = routes[f"{call} (A2A {version})"] = _answer(response)
            if "application/json" in words:
                words += [f"has {key}" for key in response.json()]
        card = client.get("/.well-known/agent-card.json").json()
    extensions = card["capabilities"].get("extensions", [])
    return {
        "routes": routes,
        "skills": [skill["id"] for skill in card["skills"]],
        "extensions": {extension["uri"]: extension.get("params", {}) for extension in extensions},
    }


def console_routes(out):
    """What each page, download and form of the console answers, over the stored runs."""
    judged, stopped = (stored.restore(name, out) for name in ("judged", "stopped"))
    picture = (stored.ROOT / "docs/images/report.png").read_bytes()
    name = hashlib.sha256(picture).hexdigest()[:32]  # A blob is served only under its own hash.
    blob = f"blobs/{name[:2]}/{name}.png"
    (judged / blob).parent.mkdir(exist_ok=True)
    (judged / blob).write_bytes(picture)
    pages = ["/", "/login", "/new", "/new?like={a}", "/new/tasks?q=click-test", "/queue", "/live"]
    pages += ["/compare?run={a}&run={a}", "/compare/{a}/{a}/download", "/runs/{a}"]
    pages += [f"/static/{name}.{kind}" for name in ("console", "report") for kind in ("css", "js")]
    of_run = ["state", "findings", "delete", "live/0", "live/0/frame", "blobs/00/00.png"]
    of_run += ["episodes/0", "episodes/0/download/episode", "episodes/0/download/judgements"]
    downloads = ["report", "report-zh", "episodes", "judgements", *stored.EXPORT_FORMATS]
    of_run += [f"download/{name}" for name in downloads]
    pages += [f"/runs/{{a}}/{page}" for page in of_run]
    new_run = {"tasks": "miniwob.click-test", "agent": "noop"}
    forms = [
        ("/queue", {"do": "pause"}),  # It comes first, so that nothing below is played.
        ("/new/preview", new_run),
        ("/new/agent", {"address": "no address"}),
        ("/new", new_run | {"do": "queue"}),
        ("/runs/{a}", {"do": "note", "note": "Seen."}),
        ("/runs/{a}", {"do": "judge", "again": "all"}),
        ("/runs/{a}", {"do": "rerun", "rerun_tasks": "greet"}),
        ("/runs/{b}", {"do": "resume"}),
        ("/runs/{b}", {"do": "stop"}),
        ("/runs/{b}/delete", {"do": "delete"}),
    ]
    ids, found = {"a": judged.name, "b": stopped.name}, {}
    with (
        serving("console", "--out", out) as console,
        httpx.Client(base_url=console.url, timeout=90) as client,
    ):
        for page in pages:
            url = page.format(**ids).replace("blobs/00/00.png", blob)
            found[f"GET {page}"] = _answer(client.get(url))
        for page, form in forms:
            name = f"POST {page} {form.get('do', '')}".strip()
            found[name] = _answer(client.post(page.format(**ids), data=form))
    return found


def _answer(response):
    words = [f"HTTP {response.status_code}"]
    if kind := response.headers.get("content-type"):
        words.append(kind.partition(";")[0])
    return words


SECTIONS = {
    "commands": lambda folder: commands(),
    "python": lambda folder: python_names(),
    "green": lambda folder: a2a_server("green"),
    "white": lambda folder: a2a_server("white", "--agent", "baseline"),
    "console": console_routes,
    "default run": default_run,
    "drawn goals": lambda folder: drawn_goals(),
    "task ids": lambda folder: task_ids(),
}
"""Each function gets an empty folder, and describes one section of the snapshot."""
