"""Made the files beside it, from simulated data. It runs at the commit that last changed them.

    python -m tests.storage.format_2.make

Once a release has written format 2, they may never be made again.
"""

import json
import shutil
import warnings
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import bnpfast as bnp
from bnpfast._core import native
from bnpfast.data.input import kept_rows
from bnpfast.running import chains
from bnpfast.running.checkpoint import Checkpoint
from bnpfast.running.problem import open_chain
from bnpfast.running.saving import build_chains
from bnpfast.storage.files import FORMAT_VERSION, read_file
from tests.storage import fixtures

HERE = Path(__file__).parent
LABELS = {}


class Killed(Exception):
    pass


def keep_labels(name, problem, snapshots):
    """The cluster of each row, in each chain that works by rows, once its state is restored."""
    if hasattr(problem, "family") and not problem.data.layout.by_cells:
        for snapshot in snapshots:
            with suppress(ValueError):
                LABELS[f"{name}.{snapshot.index}"] = open_chain(problem, snapshot).labels().tolist()


def store(name, posterior, data=True):
    posterior.save(path := HERE / "fits" / f"{name}.npz", data=data)
    posterior = bnp.load(path)
    stored = {"answers": fixtures.answers(posterior)}
    if data:
        keep_labels(f"fits/{name}", posterior._problem, posterior._run.snapshots)
        stored["next"] = fixtures.last_draws(posterior.resume(draws=fixtures.N_NEXT_DRAWS))
    return stored


def store_fits():
    (HERE / "fits").mkdir()
    fits = {name: fixtures.fit(case()) for name, case in fixtures.FITS.items()}
    fits["uneven"] = fixtures.fit(fixtures.UNEVEN)
    with patch.object(kept_rows, "_MOST_COPIED_ROWS", 0):
        fits["uncopied_rows"] = fixtures.fit(fixtures.FITS["counted"]())
    assert any(fits["uneven"]._run.ahead)
    assert fits["heaped"]._problem.sample.intervals
    assert fits["coarsened"]._problem.sample.layout.is_coarsened
    stored = {name: store(name, posterior) for name, posterior in fits.items()}
    for name in fixtures.WITHOUT_DATA:
        stored[f"{name}_no_data"] = store(f"{name}_no_data", fits[name], data=False)
    stored["hazard_row"] = store("hazard_row", fits["hazard_covariates"].at([55, "III"]))
    stored["marginal"] = store("marginal", fits["multivariate"].marginal(1), data=False)
    return stored


def is_time_to_kill(name, problem, state, work):
    if name.startswith("growing"):
        opened = [open_chain(problem, chain.snapshot) for chain in state.chains]
        assert all(chain.sweeps == 0 for chain in opened)
        return opened[0].work > 0.3 * work
    if name.startswith("sampling"):
        return all(chain.records is not None for chain in state.chains)
    return name == "unstarted"


def store_checkpoint(name, case):
    path, write = HERE / "checkpoints" / f"{name}.npz", Checkpoint.write
    whole = fixtures.fit(case)
    work = open_chain(whole._problem, whole._run.snapshots[0]).work

    def write_and_die(self, state):
        write(self, state)
        if is_time_to_kill(name, whole._problem, state, work):
            raise Killed

    with (
        patch.object(chains, "_WORK_PER_PIECE", work / 8),
        patch.object(Checkpoint, "is_due", lambda self: True),
        patch.object(Checkpoint, "write", write_and_die),
        suppress(Killed),
    ):
        fixtures.fit(case, checkpoint=path)
    document = read_file(path)
    assert (document["checkpoint"]["ending"] == "finished") == name.startswith("finished")
    keep_labels(
        f"checkpoints/{name}",
        whole._problem,
        [it.snapshot for it in build_chains(document, whole._problem)],
    )
    with TemporaryDirectory() as folder:
        carried_on = fixtures.fit(case, checkpoint=shutil.copy(path, folder))
    assert fixtures.last_draws(carried_on) == fixtures.last_draws(whole)
    return {"next": fixtures.last_draws(whole)}


@patch("bnpfast.mixture.curves.draws.ATOM_RATIO", 0)  # as the answers are compared
def main():
    assert FORMAT_VERSION == 2
    warnings.simplefilter("ignore", bnp.ConvergenceWarning)
    stored = {"instruction_set": native.instruction_sets()[0], "fits": store_fits()}
    (HERE / "checkpoints").mkdir()
    stored["checkpoints"] = {
        name: store_checkpoint(name, case()) for name, case in fixtures.CHECKPOINTS.items()
    }
    stored["batch"] = {
        repr(key): {"seed": batch.seed(key), "last": fixtures.last_draws(posterior)}
        for batch in fixtures.fit_batches(HERE / "batch")
        for key, posterior in batch.items()
    }
    (HERE / "expected.json").write_text(json.dumps(stored) + "\n")
    (HERE / "row_labels.json").write_text(json.dumps(LABELS, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
