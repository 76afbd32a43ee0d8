"""Made the directories beside it, from simulated data. It runs only at commit 6501a00.

    PYTHONPATH=<that checkout, built>:tests/storage python tests/storage/format_1/make.py

The loose files beside it are older, and were made by tests/storage/test_format_1.py of that commit.
None of these files may ever be made again by later code.
"""

import json
import shutil
import warnings
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import fixtures

import bnpfast as bnp
from bnpfast._core import native
from bnpfast.data import kept_rows
from bnpfast.running import pool
from bnpfast.running.checkpoint import Checkpoint
from bnpfast.storage.files import FORMAT_VERSION, read_file

HERE = Path(__file__).parent
LABELS = {}


class Killed(Exception):
    pass


def keep_labels(name, problem, bookmarks):
    """The cluster of each row, in each chain that works by rows, once its state is restored."""
    if hasattr(problem, "family") and not problem.data.core_data().get("by_cells"):
        for mark in bookmarks:
            with suppress(ValueError):
                LABELS[f"{name}.{mark.index}"] = mark.open(problem).labels().tolist()


def store(name, posterior, data=True):
    posterior.save(path := HERE / "fits" / f"{name}.npz", data=data)
    posterior = bnp.load(path)
    stored = {"answers": fixtures.answers(posterior)}
    if data:
        keep_labels(f"fits/{name}", posterior._problem, posterior._run.bookmarks)
        stored["next"] = fixtures.last_draws(posterior.resume(draws=fixtures.N_NEXT_DRAWS))
    return stored


def store_fits():
    (HERE / "fits").mkdir()
    fits = {name: fixtures.fit(case()) for name, case in fixtures.FITS.items()}
    fits["uneven"] = fixtures.fit(fixtures.UNEVEN)
    with patch.object(kept_rows, "_MOST_COPIED_ROWS", 0):
        fits["uncopied_rows"] = fixtures.fit(fixtures.FITS["counted"]())
    assert any(fits["uneven"]._run.ahead)
    assert fits["heaped"]._problem.sample.heap_step
    assert fits["coarsened"]._problem.sample.layout.is_coarsened
    assert fits["logarithms"]._problem.sample.roundings[0].before_logarithm
    assert fits["rounded_late_entry"]._problem.n_events_at_entry
    stored = {name: store(name, posterior) for name, posterior in fits.items()}
    for name in fixtures.WITHOUT_DATA:
        stored[f"{name}_no_data"] = store(f"{name}_no_data", fits[name], data=False)
    stored["marginal"] = store("marginal", fits["multivariate"].marginal(1), data=False)
    return stored


def is_time_to_kill(name, problem, position, work):
    if name.startswith("growing"):
        chains = [chain.bookmark.open(problem) for chain in position.chains]
        assert all(chain.sweeps == 0 for chain in chains)
        return chains[0].work > 0.3 * work
    if name.startswith("sampling"):
        return all(chain.records is not None for chain in position.chains)
    return name == "unstarted"


def store_checkpoint(name, case):
    path, write = HERE / "checkpoints" / f"{name}.npz", Checkpoint.write
    whole = fixtures.fit(case)
    work = whole._run.bookmarks[0].open(whole._problem).work

    def write_and_die(self, position):
        write(self, position)
        if is_time_to_kill(name, whole._problem, position, work):
            raise Killed

    with (
        patch.object(pool, "_WORK_PER_PIECE", work / 8),
        patch.object(Checkpoint, "is_due", lambda self: True),
        patch.object(Checkpoint, "write", write_and_die),
        suppress(Killed),
    ):
        fixtures.fit(case, checkpoint=path)
    position = read_file(path)["position"]
    assert (position.ending == "finished") == name.startswith("finished")
    keep_labels(f"checkpoints/{name}", whole._problem, [it.bookmark for it in position.chains])
    with TemporaryDirectory() as folder:
        carried_on = fixtures.fit(case, checkpoint=shutil.copy(path, folder))
    assert fixtures.last_draws(carried_on) == fixtures.last_draws(whole)
    return {"next": fixtures.last_draws(whole)}


def main():
    assert FORMAT_VERSION == 1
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
