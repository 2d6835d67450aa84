"""Loads the ACP library in a third of the time that a plain import takes."""

import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec


def load() -> None:
    """Call it before anything imports `acp`. Without the call, everything works the same.

    The library has hundreds of models, and we use a few. Left alone, it parses its own source for the description of
    each field, and builds every validator at once. Both are settings of its base model, which can be reached only
    between the creation of the package and the run of its `__init__`.
    """
    if "acp" in sys.modules:
        return
    spec = find_spec("acp")
    assert spec
    assert spec.loader
    package = sys.modules["acp"] = module_from_spec(spec)
    import_module("acp._schema_base").BaseModel.model_config.update(use_attribute_docstrings=False, defer_build=True)
    spec.loader.exec_module(package)
