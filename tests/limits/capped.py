"""Run as a program: makes each call below under caps on memory and time, and prints the outcomes.

A call that began the work before refusing it would meet a cap instead of a limit.
"""

import contextlib
import io
import itertools
import json
import resource
import sys
import zipfile
from pathlib import Path

import numpy as np

import bnpfast as bnp
from bnpfast.cli.main import main
from bnpfast.sklearn import BayesianMixture

SPARE_BYTES, SPARE_SECONDS = 2**29, 60
BRIEF = {"chains": 1, "warmup": 1, "draws": 1, "threads": 1, "rng": 0}
Y, GROUPS = [0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb")
NORMAL = bnp.NormalInverseGamma(mean=0, kappa=1, shape=2, scale=2)


def endless(*shape):
    """An array that takes no memory until it is read."""
    return np.broadcast_to(1.0, shape)


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def fit(y=Y, groups=None, model=None, **options):
    return (model or bnp.Mixture()).fit(y, groups, **BRIEF | options)


def survive(time, groups=None, **options):
    return bnp.HazardMixture().fit(time, endless(len(time)), groups, **BRIEF | options)


def estimator(**options):
    return BayesianMixture(**{"chains": 1, "warmup": 1, "draws": 1, "n_jobs": 1} | options)


def command(name, *options):
    """The file has a column of values, and one of 100,001 different labels."""
    file = FOLDER / "rows.csv"
    if not file.exists():
        file.write_text("y,id\n" + "".join(f"{1 + k % 7},{k}\n" for k in range(100_001)))
    with contextlib.redirect_stderr(io.StringIO()) as said:
        status = main([name, str(file), "--quiet", "--out", str(FOLDER / "out"), *options])
    raise SystemExit(f"exit {status}: {said.getvalue()}")


def load_with(name, content=b"", claimed_size=None):
    """A sound file with one more member, whose size in the index may be a lie."""
    path = FOLDER / "fit.npz"
    fit().save(path)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(name, content, zipfile.ZIP_DEFLATED)
        archive.filelist[-1].file_size = claimed_size or len(content)
    return bnp.load(path)


def header(shape, dtype):
    description = {"descr": dtype, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream := io.BytesIO(), description)
    return stream.getvalue()


def load_with_a_long_description():
    path = FOLDER / "fit.npz"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("bnpfast_tree.npy", bytes(2 * 10**6))
        archive.filelist[-1].file_size = 15 * 10**7
    return bnp.load(path)


def wide():
    return fit(noise(3000), np.arange(3000) % 1000, draws=10)


# Each call, under the words that its refusal must hold.
REFUSED = {
    "y has 1,000,000,000,000 values.*10,000,000,000; give": lambda: fit(range(10**12)),
    "y has 100,000,000,000 values": lambda: NORMAL.update(endless(10**11)),
    "y has 200,000,000 rows.*100,000,000; fit a subsample": lambda: fit(endless(2 * 10**8, 2)),
    "counts add up to 200,000,000 rows": lambda: fit(noise(2, 2), counts=[10**8] * 2),
    "counts.* past the limit of 1,000,000,000,000": lambda: fit(counts=[10**12] * 6),
    'resolution is 0 for 1,000,000,000 rows.*"auto"': lambda: fit(
        noise(1000), counts=[10**6] * 1000, resolution=0
    ),
    "time has 2,000,000,000 subjects": lambda: survive(endless(2 * 10**9)),
    "groups has 1,000,000,000,000 labels for": lambda: fit(Y, range(10**12)),
    "groups has 100,001 groups.*100,000; merge": lambda: fit(endless(100_001), range(100_001)),
    "groups has 100,002 groups": lambda: survive(endless(100_002), np.arange(100_002)),
    "groups has 10,001 groups.*or give z": lambda: survive(endless(10_001), np.arange(10_001)),
    "covariates has 100,000 terms.*drop some": lambda: survive(
        Y, covariates=endless(len(Y), 10**5)
    ),
    "categories of covariates.'id'.* 9,999 terms": lambda: survive(
        noise(10**4) ** 2, covariates={"id": list(map(str, range(10**4)))}
    ),
    "cause has 1,000 causes.*merge": lambda: survive(noise(1000) ** 2, cause=range(1000)),
    "y has 51 columns.*50; kernel=DiagonalGaussian": lambda: fit(endless(10**8, 51)),
    "y has 1,001 columns.*1,000; leave": lambda: fit(
        endless(10**7, 1001), model=bnp.Mixture(kernel=bnp.DiagonalGaussian())
    ),
    "chains is 1,001 chains.*1,000; run fewer": lambda: fit(chains=1001),
    "chains is 1000, which together.*run fewer": lambda: fit(
        noise(1000), counts=[10**4] * 1000, resolution=0, chains=1000
    ),
    "draws is 6000000.*20,000,000; keep fewer": lambda: fit(chains=4, draws=6 * 10**6),
    "draws is 30000000": lambda: fit().resume(draws=3 * 10**7),
    "draws would come to 20,000,000.*64,000,000,000; give fewer": lambda: fit(
        noise(1000), range(1000), draws=2 * 10**7, warmup=10**9
    ),
    "draws would come to 19,000,000": lambda: fit(noise(9, 50), draws=19 * 10**6),
    "draws would come to 18,000,001": lambda: fit(noise(9, 50)).resume(draws=18 * 10**6),
    "warmup is 2,000,000,000 sweeps": lambda: fit(warmup=2 * 10**9),
    "workers is 5,000": lambda: bnp.fit_many(bnp.Mixture(), [Y], workers=5000),
    "x has 1,000,000,000 points.*10,000,000; ask": lambda: fit().density(range(10**9)),
    "x has 2,000,000,000 points": lambda: fit(noise(9, 2)).density(endless(2 * 10**9, 2)),
    "t has 1,000,000,000 points": lambda: survive(Y).survival(endless(10**9)),
    "bands would hold 4,000,000,000 numbers.*several calls": lambda: wide().cdf(noise(10**6)),
    "draws would hold 2,000,000,000 numbers.*use .mean": lambda: wide().cdf(noise(200_000)).draws,
    "matrix would have 30,001 rows.*30,000; choose": lambda: fit().coclustering([0] * 30_001),
    "sample would hold 2,000,000,000 numbers": lambda: fit().sample(2 * 10**9),
    "sample would hold 3,000,000,000 numbers": lambda: fit().sample_future(30_000, 100_000),
    "sample would hold 4,000,000,000": lambda: fit().predictive_check(np.min, size=4 * 10**9),
    "sample would hold 5,000,000,000": lambda: NORMAL.sample(5 * 10**9),
    "sample would hold 6,000,000,000": lambda: NORMAL.sample_future(60, 10**8),
    "sample would hold 7,000,000,000": lambda: NORMAL.predictive().rvs((70_000, 100_000)),
    "broadcast to 10,000,000,000 numbers": lambda: NORMAL.pdf(noise(10**5, 1), endless(10**5)),
    "check would replicate 600,000,000 rows": lambda: fit(counts=[10**8] * 6).predictive_check(min),
    "n is 20,000,000 rows": lambda: bnp.prior.n_clusters(bnp.Stable(), 2 * 10**7),
    "sizes sum to 200,000,000 rows": lambda: bnp.prior.simulate(bnp.Mixture(), 2 * 10**8),
    "sizes has at least 100,001": lambda: bnp.prior.simulate(bnp.Mixture(), itertools.repeat(1)),
    "densities would need 2,000,000,000": lambda: bnp.prior.simulate(
        bnp.Mixture(), [1] * 2000, x=noise(10**6)
    ),
    "draws is 2,000,000": lambda: bnp.prior.simulate_counts(bnp.Mixture(), 1, draws=2 * 10**6),
    "labels would be 10,000,000,000": lambda: bnp.prior.simulate_counts(bnp.Mixture(), 10**7),
    # Saved files
    "would unpack to .* times its size.*100; use": lambda: load_with("big.npy", bytes(10**7)),
    "would unpack to [0-9,]{8,} times": lambda: load_with("big.npy", claimed_size=10**12),
    "declares the shape .1000000000,": lambda: load_with("big.npy", header((10**9,), "f8")),
    "declares the shape .2000000000,": lambda: load_with("big.npy", header((2 * 10**9,), "S0")),
    "labels in 150,000,000 bytes.*shorter labels": load_with_a_long_description,
    # The estimator
    "y has 400 columns.*DiagonalGaussian": lambda: estimator().fit(noise(1000, 400)),
    "groups has 100,003 groups": lambda: estimator().fit(noise(100_003, 1), groups=range(100_003)),
    "chains is 2,000": lambda: estimator(chains=2000).fit(noise(9, 1)),
    "draws is 40000000": lambda: estimator(draws=4 * 10**7).fit(noise(9, 1)),
    "sample would hold 8,000,000,000": lambda: estimator().fit(noise(9, 2)).sample(4 * 10**9),
    "X has 100,000,000,000 values": lambda: estimator().fit(endless(10**10, 10)),
    # The command
    "exit 2: .*--chains is 3,000": lambda: command("fit", "--value=y", "--chains=3000"),
    "exit 2: .*--draws is 9000000.*keep fewer": lambda: command(
        "survival", "--time=y", "--event=id", "--draws=9000000"
    ),
    "exit 2: .*--group has 100,001 groups": lambda: command("fit", "--value=y", "--group=id"),
    "exit 2: .*--by has 100,001 levels.*split": lambda: command("fit", "--value=y", "--by=id"),
}


def cap():
    pages = int(Path("/proc/self/statm").read_text().split()[0])
    seconds = int(sum(resource.getrusage(resource.RUSAGE_SELF)[:2])) + SPARE_SECONDS
    resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + SPARE_BYTES,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))


def outcome(call):
    try:
        call()
    except (ValueError, SystemExit) as error:
        return str(error)
    except MemoryError:
        return "it ran out of memory"
    return "it was accepted"


if __name__ == "__main__":
    FOLDER = Path(sys.argv[1])
    outcome(lambda: command("fit", "--value=absent"))  # libraries and threads take address space
    cap()
    print(json.dumps({words: outcome(call) for words, call in REFUSED.items()}))
