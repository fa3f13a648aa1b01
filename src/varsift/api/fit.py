"""One given model."""

from typing import Any, Unpack

from varsift.api.shared import Call, Shared, Terms, with_shared_help
from varsift.checks import check_names
from varsift.data.design import Design
from varsift.errors import InputError
from varsift.results.analysis import Procedure
from varsift.results.model import Model, Origin
from varsift.results.record import make_record


@with_shared_help
def fit(
    data: Any,
    target: Any,
    *,
    terms: Terms = None,
    pool: int | None = None,
    **options: Unpack[Shared],
) -> Model:
    """Fit one model, with its Cp and each term's Gaussian P-value beside the ordinary one.

    Options:
        terms: the model's terms; all by default. The others still count for Cp and as rivals.
        pool: the number of terms that these were screened from, if that is more than the data has.
    """
    call, names = Call.checked(fit, data, target, options), check_names("terms", terms)

    def search(design: Design) -> Model:
        given = range(design.layout.count) if terms is None else map(design.catalog.index, names)
        chosen = sorted(design.layout.with_parts([*design.forced, *given]))
        analysis = call.analysis(design, {}, pool=pool)
        record = make_record(analysis, chosen)
        if record.estimates.df < 1:
            raise InputError(
                f"too few rows: {design.n:,} leave no residual for a model of "
                f"{len(design.layout.columns(chosen)):,} "
                "columns; give fewer terms, or use select"
            )
        return Model(
            record, Origin(analysis, chosen, Procedure(lambda _: chosen, "the given terms"))
        )

    return call.run(search, scans_everything=False)
