"""Puts the starting model into Redis."""

import hashlib

from groundwatch.model.local import LocalModel
from groundwatch.serving.process import Process
from groundwatch.store.models import Registry


async def registry_with_model(process: Process) -> Registry:
    """An empty Redis gets the default model. One given with `--model` is installed the first time that it is
    seen, so a restart undoes neither adaptation nor a roll-back."""
    registry, path = Registry(process.store), process.settings.model
    models = await registry.models()
    if path or not models.wanted:
        model = LocalModel.load(path)
        model.require_preset(process.site.preset)
        if not models.wanted:
            await registry.install_first(model.content, f"installed {path.name}" if path else "the default model")
        elif path and all(each.sha256 != hashlib.sha256(model.content).hexdigest() for each in models.versions):
            await registry.install(model.content, f"installed {path.name}")
    return registry
