"""Reads the config: the schema's defaults, then `config/config.yaml`, then what Snakemake was given."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import jsonschema
from ruamel.yaml import YAML, YAMLError

from kernelproof.discover import ROOT
from kernelproof.errors import UsageError, unknown

FILE = Path("config/config.yaml")
MAX_BYTES = 1 << 20
NOTHING = ("", "~", "null", "Null", "NULL", "None")
TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

Config = dict[str, Any]


def load(overrides: Mapping[str, Any], file: Path | None = FILE, given_files: Iterable[Path] = ()) -> Config:
    """The complete, valid config. `given_files` are those that `overrides` came from."""
    for given in given_files:
        read(Path(given))  # Snakemake lets the last of two equal keys win without a word
    config = _defaults(schema())
    for layer in (
        _clean(read(file), f"{file}: ") if file and file.is_file() else {},
        _clean(overrides, "config: "),
    ):
        # `--config workers=2` means every suite, also one that the file gives workers of its own.
        own = config["per_suite"].items()
        config["per_suite"] = {
            name: {key: matrix[key] for key in matrix if key not in layer} for name, matrix in own
        }
        sections = {key for key in layer if "properties" in schema()["properties"][key]}
        config |= layer | {key: config[key] | layer[key] for key in sections}
    return config


@cache
def schema() -> dict[str, Any]:
    return dict(YAML(typ="safe").load(ROOT / "workflow" / "schemas" / "config.schema.yaml"))


def read(file: Path) -> Mapping[str, Any]:
    """A YAML file with every scalar left as text. The schema, not the spelling, decides what is a number."""
    if file.stat().st_size > MAX_BYTES:
        raise UsageError(f"{file} is larger than the {MAX_BYTES:,} bytes that a config may have")
    try:
        with file.open("rb") as stream:
            content = YAML(typ="base").load(stream) or {}
    except (YAMLError, RecursionError) as error:
        raise UsageError(
            f"{file} is not valid YAML: {str(error).partition('To suppress')[0].strip()}"
        ) from None
    if not isinstance(content, Mapping):
        raise UsageError(f"{file} must hold lines of `key: value`, with a space after the colon")
    return content


def parse_pairs(pairs: Iterable[str]) -> Config:
    """`KEY=VALUE` words, read as Snakemake's `--config` reads them."""
    from snakemake.cli import parse_config

    try:
        return dict(parse_config(list(pairs)))
    except ValueError as error:
        raise UsageError(f"--config: {error}") from None


def _defaults(rule: Mapping[str, Any]) -> Any:
    if "properties" in rule:
        return {key: _defaults(inner) for key, inner in rule["properties"].items()}
    return rule.get("default")


def _clean(layer: Mapping[str, Any], source: str) -> Config:
    try:
        clean: Config = _convert(layer, schema(), "")
        jsonschema.Draft202012Validator(schema()).validate(clean)
    except jsonschema.ValidationError as error:
        place = ".".join(part for part in error.absolute_path if isinstance(part, str))
        raise UsageError(f"{source}{place}: {error.message[:300]}") from None
    except UsageError as error:
        raise UsageError(f"{source}{error}") from None
    return clean


def _convert(value: Any, rule: Mapping[str, Any], place: str) -> Any:
    """Give text the type that the schema asks for. What cannot have it is left for the schema to refuse."""
    kind = rule.get("type")
    if kind == "object" and isinstance(value, Mapping):
        converted = {}
        for key, item in value.items():
            inner = rule.get("properties", {}).get(key, rule.get("additionalProperties"))
            if not inner:
                raise UsageError(place + unknown("key", key, rule["properties"]))
            if item is not None and (item not in NOTHING or inner.get("minLength") == 0):
                converted[str(key)] = _convert(item, inner, f"{place}{key}: ")
        return converted
    if kind == "array":
        if not isinstance(value, list | tuple):
            value = value.split(",") if isinstance(value, str) else [value]
        items = [_convert(item, rule["items"], place) for item in value]
        return [item for k, item in enumerate(items) if item not in items[:k]]
    if isinstance(value, Mapping | list):
        return value
    text = str(value).strip()
    if kind == "boolean":
        return TRUTH.get(text.lower(), value)
    if kind in ("integer", "number") and re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?", text):
        number = int(text) if text.lstrip("+-").isdigit() else float(text)
        return int(number) if kind == "integer" and number == int(number) else number
    return text
