"""``bnpfast fit``."""

from argparse import Namespace
from collections.abc import Hashable, Iterator
from functools import partial
from typing import ClassVar, TypeAlias

import numpy as np
import pandas as pd

from bnpfast.cli.analysis import Analysis, Tables, comparisons_table, plot_of, shown
from bnpfast.cli.conditions import contrasts
from bnpfast.cli.outcomes import InputError
from bnpfast.cli.reading.rows import Kind, Rows
from bnpfast.cli.report import Report
from bnpfast.mixture.clusters.tables import ClusterCounts, ClusterTable
from bnpfast.mixture.curves.comparison import Comparison
from bnpfast.mixture.curves.draws import curves
from bnpfast.mixture.curves.grid import resolving_points
from bnpfast.mixture.model import Mixture
from bnpfast.mixture.populations.populations import Populations
from bnpfast.mixture.posterior import MixturePosterior
from bnpfast.model.sharing import DEFAULT_Z, Hierarchical
from bnpfast.results.estimate import Estimate
from bnpfast.running.options import RunKeywords

_Marginals: TypeAlias = dict[Hashable, MixturePosterior]

_N_POINTS = 200
_PROBABILITIES = (0.025, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.975)
_MOST_DRAWN_COMPARISONS, _MOST_DRAWN_COLUMNS = 4, 5
_ABOUT_COMPARISONS = (
    '"Probability greater" is the chance that a value from the first group exceeds one from the '
    'second. "Distance" is the most that they differ on the probability of any set of values. '
    '"Shared mass" is the weight that both give to the same components.'
)


class MixtureAnalysis(Analysis):
    table_names: ClassVar[tuple[str, ...]] = (
        "density",
        "masses",
        "quantiles",
        "n_clusters",
        "clusters",
        "populations",
        "abundance",
        "rows",
        "comparisons",
    )
    column_options: ClassVar[dict[str, Kind]] = {
        "value": "censored",
        "count": "number",
        "condition": "label",
        "pair": "label",
    }

    def __init__(self, options: Namespace) -> None:
        super().__init__(options)
        for option, needed in (("pair", "condition"), ("condition", "group")):
            if getattr(options, option) and not getattr(options, needed):
                raise InputError(f"--{option} needs --{needed}")
        self._model = Mixture(
            sharing=Hierarchical() if options.sharing == "hierarchical" else None,
            z=DEFAULT_Z if options.sharing == "paper" else options.z,
            support=options.support,
        )

    @property
    def _has_populations(self) -> bool:
        return len(self.options.value) > 1 or self.options.condition is not None

    def tables(self) -> list[str]:
        written = {"populations": self._has_populations, "abundance": self.options.condition}
        return [name for name in super().tables() if written.get(name, True)]

    def _fit(self, rows: Rows, run: RunKeywords) -> MixturePosterior:
        contrasts(rows)  # a faulty design is refused before the time goes on a fit
        y = rows.interval("value") if len(rows.all_of("value")) == 1 else rows.frame("value")
        counts = rows.get("count")
        return self._model.fit(
            y, rows.get("group"), counts=counts, resolution=self._resolution, **run
        )

    def describe(self, posterior: MixturePosterior, rows: Rows, report: Report) -> Tables:
        marginals = {column: posterior.marginal(column) for column in posterior.columns}
        if len(marginals) > 1:
            about = "Each group's density for pairs of the first five columns, over its rows."
            report.add("Pairs", about, plot_of(posterior))
        yield from self._curves(marginals, report)
        found = posterior.populations() if self._has_populations else None
        if found is not None:
            yield from self._populations(found, rows, report)
        yield from self._clusters(posterior, found, rows, report)
        yield from self._differences(marginals, report)

    def _curves(self, marginals: _Marginals, report: Report) -> Tables:
        about = "Each group's density with its 95% band, over a histogram of its rows."
        drawn = list(marginals.values())[:_MOST_DRAWN_COLUMNS]
        report.add("Densities", about, *map(plot_of, drawn))
        return self._curve_tables(marginals)

    def _curve_tables(self, marginals: _Marginals) -> Tables:
        first = next(iter(marginals.values()))
        yield "density", _stacked({name: _density_table(one) for name, one in marginals.items()})
        if points := [mass.value for mass in first._problem.scaling.support.masses]:
            yield "masses", first.probability(points).to_pandas()
        quantiles = {
            name: one.quantile(_PROBABILITIES).to_pandas() for name, one in marginals.items()
        }
        yield "quantiles", _stacked(quantiles)

    def _populations(self, found: Populations, rows: Rows, report: Report) -> Tables:
        about = "The components, merged until they are distinct, so a population may be skewed."
        report.add("Populations", about, found.plot, found.plot_rows, found)
        places = found.to_pandas().filter(regex="^location")
        yield "populations", found.proportions.to_pandas().join(places, on="population")
        tables = {}
        for condition, reference, a, b in contrasts(rows):
            change = found.compare(a, b, paired=self.options.pair is not None)
            about = "Each population's log ratio of proportions. The groups are the replicates."
            report.add(f"Abundance in {condition} over {reference}", about, change.plot, change)
            tables[condition, reference] = change.to_pandas().set_index("population")
        if tables:
            yield "abundance", pd.concat(tables, names=["condition", "reference"]).reset_index()

    def _clusters(
        self, posterior: MixturePosterior, found: Populations | None, rows: Rows, report: Report
    ) -> Tables:
        partition, counts = posterior.partition(), posterior.n_clusters()
        groups = shown(posterior.groups)
        about = (
            "The one partition that best stands for the posterior. A cluster is a normal "
            "component, so a skewed group may take several."
        )
        report.add("Clusters", about, partial(partition.plot, groups=groups), partition)
        about = "A few tiny clusters come and go in every fit, so read the lower end."
        report.add("Number of clusters", about, partial(counts.plot, groups=groups))
        yield "clusters", _clusters_table(partition.clusters)
        yield "n_clusters", _counts_table(counts)
        if self.options.rows:
            lines = pd.DataFrame({rows.unit: rows.lines(slice(None))})
            table = pd.concat([lines, partition.to_pandas()], axis=1)
            yield "rows", table if found is None else table.assign(population=found.labels)

    def _differences(self, marginals: _Marginals, report: Report) -> Tables:
        pairs = self._pairs(next(iter(marginals.values())).groups, report)
        tables = {}
        for number, (name, marginal) in enumerate(marginals.items() if pairs else ()):
            comparisons = [marginal.compare(*pair) for pair in pairs]
            tables[name] = comparisons_table(comparisons)
            if number < _MOST_DRAWN_COLUMNS:
                report.add(f"Comparisons of {name}", _ABOUT_COMPARISONS, *_with_plots(comparisons))
        if tables:
            yield "comparisons", _stacked(tables)


def _with_plots(comparisons: list[Comparison]) -> Iterator[object]:
    for number, comparison in enumerate(shown(comparisons)):
        yield comparison
        if number < _MOST_DRAWN_COMPARISONS:
            yield comparison.plot


def _stacked(tables: dict[Hashable, pd.DataFrame]) -> pd.DataFrame:
    """With several measurements, a first column says which each row is about."""
    if len(tables) == 1:
        return next(iter(tables.values()))
    return pd.concat(tables, names=["column"]).reset_index("column")


def _density_table(marginal: MixturePosterior) -> pd.DataFrame:
    """Each group has the same even points, and those that its own peaks need."""
    problem, run, tables = marginal._problem, marginal._run, []
    for group in range(len(marginal.groups)):
        points = resolving_points(problem, run, [group], _N_POINTS)
        density = curves(problem, run, "density", points).of_group(group)
        tables.append(Estimate(density, level=0.95).to_pandas())
    return pd.concat(tables, ignore_index=True)


def _clusters_table(table: ClusterTable) -> pd.DataFrame:
    """A row for each cluster and each group that has rows in it."""
    cluster, group = np.nonzero(table.rows)
    facts = table.to_pandas().filter(regex="^(location|spread|probability_shared)")
    members = {
        "cluster": cluster,
        "group": [table.groups[g] for g in group],
        "rows": table.rows[cluster, group].astype(np.int64),
        "weight": table.weights[cluster, group],
    }
    return pd.DataFrame(members).join(facts, on="cluster")


def _counts_table(counts: ClusterCounts) -> pd.DataFrame:
    laws = np.vstack([counts.total, counts.shared, counts.by_group])
    law, clusters = np.nonzero(laws)
    columns = {
        "scope": np.array(["total", "shared", "group"])[law.clip(max=2)],
        "group": np.array(["", "", *counts.groups], dtype=object)[law],
        "clusters": clusters,
        "probability": laws[law, clusters],
    }
    return pd.DataFrame(columns)
