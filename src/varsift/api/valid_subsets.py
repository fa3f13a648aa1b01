"""Every subset whose members all beat noise."""

from typing import Any, Unpack

from varsift.api.shared import Call, Shared, fit_whole, with_shared_help
from varsift.checks import check_flag, check_fraction
from varsift.data.design import Design
from varsift.errors import InputError
from varsift.results.models import Entries, Models
from varsift.search.valid import MOST_TERMS, find_valid
from varsift.stats.thresholds import Threshold


@with_shared_help
def valid_subsets(
    data: Any,
    target: Any,
    *,
    alpha: float = 0.01,
    pool: int | None = None,
    maximal: bool = False,
    **options: Unpack[Shared],
) -> Models:
    """Find every subset in which each term beats Gaussian noise, by rising RSS. Up to 26 terms.

    Options:
        alpha: the largest Gaussian P-value that a member may have.
        pool: the number of terms that these were screened from, if that is more than the data has.
        maximal: keep only the subsets that are not inside another valid one.
    """
    settings = {"alpha": check_fraction("alpha", alpha), "maximal": check_flag("maximal", maximal)}
    call = Call.checked(valid_subsets, data, target, options)

    def search(design: Design) -> Models:
        if design.pool > MOST_TERMS:
            raise InputError(
                f"valid_subsets takes at most {MOST_TERMS} candidates, "
                f"and there are {design.pool:,}; use alternatives, "
                f"or screen them with select(min_steps=20, prune=False) and give pool={design.pool}"
            )
        whole = fit_whole(design)
        analysis = call.analysis(design, settings, pool=pool, whole=whole)
        free = [term for term in range(design.layout.count) if term not in design.forced]
        valid = find_valid(
            whole.factor,
            design.layout,
            design.forced,
            free,
            Threshold(alpha),
            analysis.competitors,
            maximal,
        )
        return Models(
            analysis,
            Entries(
                whole.factor.sample,
                valid.sizes,
                valid.rss,
                lambda at: design.forced + valid.members(at),
            ),
        )

    return call.run(search)
