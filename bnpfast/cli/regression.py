"""``bnpfast fit`` with covariates."""

from argparse import Namespace
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from bnpfast.cli.analysis import Tables, shown
from bnpfast.cli.mixture import MixtureAnalysis
from bnpfast.cli.outcomes import InputError
from bnpfast.cli.reading.rows import Rows
from bnpfast.cli.report import Report
from bnpfast.mixture.regression.centiles import Centiles
from bnpfast.running.options import RunKeywords

_PROBABILITIES = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
_MOST_FOLLOWED = 5  # covariates


class RegressionAnalysis(MixtureAnalysis):
    table_names = ("coefficients", "centiles", "density", "masses", "quantiles", "comparisons")
    column_options: ClassVar = {
        **MixtureAnalysis.column_options,
        **dict.fromkeys(["covariate", "linear"], "number"),
        "factor": "label",
    }

    def __init__(self, options: Namespace) -> None:
        super().__init__(options)
        if len(options.value) > 1 or options.rows or options.condition:
            raise InputError(
                "a fit with covariates takes one --value, and has no --rows or --condition"
            )

    def _fit(self, rows: Rows, run: RunKeywords) -> Any:
        return self._model.fit(
            rows.interval("value"),
            rows.get("group"),
            covariates=rows.frame("covariate", "linear", "factor"),
            linear=[column.name for column in rows.all_of("linear")],
            counts=rows.get("count"),
            resolution=self._resolution,
            **run,
        )

    def describe(self, posterior: Any, rows: Rows, report: Report) -> Tables:
        names, groups = posterior._problem.design.names[:_MOST_FOLLOWED], shown(posterior.groups)
        about = "Against each covariate, with the others at their means, and with 95% bands."
        report.add("Centiles", about, *(partial(posterior.plot, it, groups=groups) for it in names))
        yield "coefficients", posterior.coefficients().to_pandas()
        yield "centiles", pd.concat([_centiles(posterior, name, len(groups)) for name in names])
        marginals: Any = {posterior._problem.column_labels[0]: posterior}
        yield from self._curve_tables(marginals)
        yield from self._differences(marginals, report)


def _centiles(posterior: Any, name: str, n_groups: int) -> pd.DataFrame:
    along = Centiles(posterior._problem, posterior._run, name)
    values: Any = along.covariate.levels or along.points
    tables = [
        estimate.to_pandas().assign(covariate=name, value=value)
        for group in range(n_groups)
        for value, estimate in zip(values, along.of_group(group, _PROBABILITIES, 0.95), strict=True)
    ]
    return pd.concat(tables).set_index(["covariate", "value"]).reset_index()
