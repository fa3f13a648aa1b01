"""Choose the variables of a linear regression.

`best_subsets` finds the columns that predict best, and `select` those that do better than noise.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from varsift.api.alternatives import alternatives
    from varsift.api.best_subsets import best_subsets
    from varsift.api.fit import fit
    from varsift.api.graph import graph
    from varsift.api.pvalue import gaussian_pvalue
    from varsift.api.select import select
    from varsift.api.stepwise import stepwise
    from varsift.api.valid_subsets import valid_subsets
    from varsift.api.validate import cross_validate, stability
    from varsift.data.expansions import Bumps, Lags, Products, Waves
    from varsift.errors import InputError
    from varsift.results.graph import Graph
    from varsift.results.model import Model, load
    from varsift.results.models import Models
    from varsift.results.subsets import Subsets
    from varsift.results.validation import CrossValidation, Stability

__version__ = "0.1.0"
__all__ = [
    "Bumps",
    "CrossValidation",
    "Graph",
    "InputError",
    "Lags",
    "Model",
    "Models",
    "Products",
    "Stability",
    "Subsets",
    "Waves",
    "alternatives",
    "best_subsets",
    "cross_validate",
    "fit",
    "gaussian_pvalue",
    "graph",
    "load",
    "select",
    "stability",
    "stepwise",
    "valid_subsets",
]

# Each name is imported on first use, so that `import varsift` and `varsift --help` are instant.
_MODULES = {
    "api.pvalue": ["gaussian_pvalue"],
    "api.validate": ["cross_validate", "stability"],
    "data.expansions": ["Bumps", "Lags", "Products", "Waves"],
    "errors": ["InputError"],
    "results.graph": ["Graph"],
    "results.model": ["Model", "load"],
    "results.models": ["Models"],
    "results.subsets": ["Subsets"],
    "results.validation": ["CrossValidation", "Stability"],
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'varsift' has no attribute {name!r}")
    module = next((module for module, names in _MODULES.items() if name in names), f"api.{name}")
    globals()[name] = getattr(import_module(f"varsift.{module}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
