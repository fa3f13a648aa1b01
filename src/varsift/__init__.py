"""Choose the variables of a linear regression.

`best_subsets` finds the columns that predict best, and `select` those that do better than noise.
"""

# Lazy, so that `import varsift` and `varsift --help` are instant.
lazy from varsift.api.alternatives import alternatives
lazy from varsift.api.best_subsets import best_subsets
lazy from varsift.api.fit import fit
lazy from varsift.api.graph import graph
lazy from varsift.api.pvalue import gaussian_pvalue
lazy from varsift.api.select import select
lazy from varsift.api.stepwise import stepwise
lazy from varsift.api.valid_subsets import valid_subsets
lazy from varsift.api.validate import cross_validate, stability
lazy from varsift.data.expansions import Bumps, Lags, Products, Waves
lazy from varsift.errors import InputError
lazy from varsift.results.graph import Graph
lazy from varsift.results.model import Model, load
lazy from varsift.results.models import Models
lazy from varsift.results.subsets import Subsets
lazy from varsift.results.validation import CrossValidation, Stability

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
