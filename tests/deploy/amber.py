"""The rules of Amber 0.3 that bear on our manifests, as read in its source at commit 8ea209d.

This is not Amber: it stands in for a compiler that the tests cannot install.
"""

import json
import re

import jsonschema

_REFERENCE = re.compile(r"\$\{(config|slots)\.(\w+)(?:\.url)?\}")
_CONFIG_NAME = re.compile(r"(?!.*__)[a-z][a-z0-9_]*")
_FIRST_SLOT_URL = "http://127.0.0.1:20000"


def _named(source, value):
    return {name for kind, name in _REFERENCE.findall(json.dumps(value)) if kind == source}


def broken_rules(manifest):
    """Yields a sentence for each rule that the manifest breaks."""
    program, schema = manifest.get("program", {}), manifest["config_schema"]
    version = tuple(map(int, manifest["manifest_version"].split(".")))
    if not (0, 1, 0) <= version < (1, 0, 0):
        yield "manifest_version is not supported"
    for name, value in program.get("env", {}).items():
        if isinstance(value, dict) and version < (0, 2, 0):
            yield f"the condition on {name} needs manifest_version 0.2.0"
        if isinstance(value, dict) and value.keys() != {"when", "value"}:
            yield f"{name} must have `when` and `value`"

    jsonschema.Draft202012Validator.check_schema(schema)
    for name in schema["properties"]:
        if not _CONFIG_NAME.fullmatch(name):
            yield f"{name} cannot be the name of a config value"
    users = [program, manifest.get("components", {})]
    for source, declared in (
        ("config", schema["properties"]),
        ("slots", manifest.get("slots", {})),
    ):
        for name in _named(source, users) - declared.keys():
            yield f"{source}.{name} is not declared"
    for name in manifest.get("slots", {}).keys() - _named("slots", program):
        yield f"the program never names the slot {name}, so its binding is dropped"

    endpoints = {endpoint["name"] for endpoint in program.get("network", {}).get("endpoints", [])}
    for name, provided in manifest.get("provides", {}).items():
        if provided["endpoint"] not in endpoints:
            yield f"{name} is provided on an endpoint that is not declared"

    strong = {
        (binding["to"].partition(".")[0], binding["from"].partition(".")[0])
        for binding in manifest.get("bindings", [])
        if not binding.get("weak")
    }
    if any((provider, user) in strong for user, provider in strong):
        yield "two components depend on each other, and neither binding is weak"


def environment(manifest):
    """The program's variables, with every slot bound and every config value at its default."""

    def filled_in(reference):
        kind, name = reference.groups()
        if kind == "slots":
            return _FIRST_SLOT_URL
        return manifest["config_schema"]["properties"][name]["default"]

    return {
        name: _REFERENCE.sub(filled_in, value["value"] if isinstance(value, dict) else value)
        for name, value in manifest["program"].get("env", {}).items()
    }


def address_as_received(manifest, url):
    """An address on the gateway's proxy, as it reaches this component in a request.

    The gateway's router makes it abstract. The component's router turns it back only if the
    component has a route to the proxy.
    """
    if "proxy" in _named("slots", manifest["program"]):
        return url
    return re.sub(r"^http://[^/]+", "amber://route/cHJveHk", url)
