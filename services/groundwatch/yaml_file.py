"""Reads a YAML file that a person typed into a pydantic model, with errors that name the place."""

import re
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from groundwatch.errors import BadInput, OverLimit

MAX_BYTES = 8 << 20
MAX_DEPTH = 16
_HINTS = {
    b"\t": "type plain spaces in place of tabs",
    "\N{NO-BREAK SPACE}".encode(): "type plain spaces in place of no-break spaces",
    rb": [^\s\"']*\$\{": "put quotes around a value that holds ${NAME}",
}

Model = TypeVar("Model", bound=BaseModel)


def read_yaml(path: Path, model: type[Model]) -> Model:
    if path.stat().st_size > MAX_BYTES:
        raise OverLimit(f"{path}: the file is over the limit of {MAX_BYTES >> 20} MiB")
    text = path.read_bytes()
    try:
        content = _load(text)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        near = b"".join(text.splitlines()[max(line - 2, 0) : line])
        hint = "".join(f"; {advice}" for mark, advice in _HINTS.items() if re.search(mark, near))
        raise BadInput(f"{path}, line {line}: {error.problem}{hint}") from error
    except yaml.YAMLError as error:
        raise BadInput(f"{path}: not a YAML file in UTF-8 or UTF-16") from error
    if not isinstance(content, dict):
        raise BadInput(f"{path}: expected keys such as 'version' and 'zones'")
    try:
        return model.model_validate(content)
    except ValidationError as error:
        problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise BadInput(f"{path}: " + "; ".join(_explain(problem, model) for problem in problems[:5])) from error


def _load(text: bytes) -> Any:
    """Builds the document with every scalar left as text, for the model to type.

    YAML's own typing would turn a zone called `no` into False, `010` into 8 and `22:00` into 1320.
    """
    open_nodes: list[list[Any]] = [[]]
    for event in yaml.parse(text, yaml.CBaseLoader):
        if isinstance(event, yaml.AliasEvent):
            raise _problem("aliases are not supported; write the value out", event)
        if isinstance(event, yaml.CollectionStartEvent):
            if len(open_nodes) > MAX_DEPTH:
                raise _problem(f"nested deeper than the limit of {MAX_DEPTH}", event)
            open_nodes.append([])
        elif isinstance(event, yaml.ScalarEvent):
            open_nodes[-1].append(event)
        elif isinstance(event, yaml.SequenceEndEvent):
            items = open_nodes.pop()
            open_nodes[-1].append([_value(item) for item in items])
        elif isinstance(event, yaml.MappingEndEvent):
            items = open_nodes.pop()
            open_nodes[-1].append(_mapping(items, event))
        elif isinstance(event, yaml.DocumentStartEvent) and open_nodes[0]:
            raise _problem("a second document starts here; the file must hold one", event)
    return next(iter(open_nodes[0]), None)


def _mapping(items: list[Any], end: yaml.Event) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in zip(items[::2], items[1::2], strict=True):
        if not isinstance(key, yaml.ScalarEvent):
            raise _problem("a key must be plain text", end)
        if key.value in mapping:
            raise _problem(f"{key.value!r} is given twice", key)
        mapping[key.value] = _value(value)
    return mapping


def _value(item: Any) -> Any:
    """A key with nothing after it is an empty section."""
    return (item.value or {}) if isinstance(item, yaml.ScalarEvent) else item


def _problem(text: str, event: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=text, problem_mark=event.start_mark)


def _explain(problem: Any, model: type[BaseModel]) -> str:
    place = ".".join(str(step) for step in problem["loc"])
    text = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        text = f"unknown key{_key_hint(problem['loc'][-1], model)}"
    elif problem["type"] == "missing":
        text = "is required" + " (begin the file with `version: 1`)" * (place == "version")
    return f"{place}: {text}" if place else text


def _key_hint(key: str, model: type[BaseModel]) -> str:
    schema = model.model_json_schema()
    known = {name for part in (schema, *schema["$defs"].values()) for name in part.get("properties", ())}
    if key in known:
        return " here (check its indentation)"
    return "".join(f" (did you mean `{name}`?)" for name in get_close_matches(key.lower(), known, 1))
