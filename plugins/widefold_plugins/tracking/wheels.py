"""Packs an installed package as a wheel, which travels with a logged model.

Asked for by its name, it might be a stranger's package on an index; its folder is only on this machine.
"""

import csv
import hashlib
import io
import json
import re
from base64 import urlsafe_b64encode
from email import message_from_string
from functools import cache
from importlib.metadata import Distribution, distributions
from importlib.util import find_spec
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from widefold import PluginError
from widefold_plugins.registry import REGISTRY

FOLDER = "wheels"
"""Within the model's folder, where MLflow installs its requirements from."""
METADATA = ("METADATA", "WHEEL", "entry_points.txt", "top_level.txt")


@cache
def requirement(name: str, scratch: Path) -> tuple[str, Path | None]:
    """A line for pip, and the wheel that it names. A repository elsewhere serves every platform."""
    package = next((found for found in distributions(name=name) if found.read_text("WHEEL")), None)
    if package is None:
        raise PluginError(f"{name} was not installed by pip or its like, so it cannot be packed")
    origin = json.loads(package.read_text("direct_url.json") or "{}")
    if (repository := origin.get("vcs_info")) and not origin["url"].startswith("file:"):
        part = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
        return f"{package.name} @ {repository['vcs']}+{origin['url']}@{repository['commit_id']}{part}", None
    editable = origin.get("dir_info", {}).get("editable")
    wheel = _packed(package, _sources(package) if editable else _installed(package), scratch)
    return f"{FOLDER}/{wheel.name}", wheel


def _installed(package: Distribution) -> dict[str, Path]:
    """Without its metadata and its commands, which the installer writes."""
    return {
        file.as_posix(): Path(file.locate())
        for file in package.files or ()
        if file.parts[0] != ".." and not file.parts[0].endswith(".dist-info")
    }


def _sources(package: Distribution) -> dict[str, Path]:
    """An editable install lists no files of its own, so they are found as Python would import them."""
    names = {point.module.partition(".")[0] for point in package.entry_points}
    names |= set((package.read_text("top_level.txt") or "").split())
    files = {"widefold_plugins/registry.toml": REGISTRY} if package.name == "widefold" else {}
    for spec in filter(None, map(find_spec, sorted(names))):
        roots = [Path(root) for root in spec.submodule_search_locations or [spec.origin or ""]]
        for root in roots:
            found = sorted(root.rglob("*")) if root.is_dir() else [root]
            files |= {file.relative_to(root.parent).as_posix(): file for file in found if file.is_file()}
    return {name: file for name, file in files.items() if "/." not in name}


def _packed(package: Distribution, files: dict[str, Path], folder: Path) -> Path:
    stem = f"{re.sub(r'[-_.]+', '_', package.name).lower()}-{package.version}"
    contents = {name: file.read_bytes() for name, file in files.items() if "__pycache__" not in name}
    contents |= {
        f"{stem}.dist-info/{name}": text.encode() for name in METADATA if (text := package.read_text(name))
    }
    record = f"{stem}.dist-info/RECORD"
    rows = [(name, f"sha256={_digest(content)}", len(content)) for name, content in contents.items()]
    csv.writer(listing := io.StringIO()).writerows([*rows, (record, "", "")])
    wheel = folder / f"{stem}-{_tag(package)}.whl"
    with ZipFile(wheel, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in (contents | {record: listing.getvalue().encode()}).items():
            archive.writestr(name, content)
    return wheel


def _tag(package: Distribution) -> str:
    """The Pythons, their interfaces and the platforms that it runs on, as a wheel's name gives them."""
    tags = message_from_string(package.read_text("WHEEL") or "").get_all("Tag", [])
    parts = zip(*(tag.split("-") for tag in tags), strict=True)
    return "-".join(".".join(dict.fromkeys(choices)) for choices in parts)


def _digest(content: bytes) -> str:
    return urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
