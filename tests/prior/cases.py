"""Processes in the oracle's notation, and the oracle's answers for them."""

import numpy as np

from tests.exactness.cases import EXTREMES, LEARNT, ONE_OF_EACH
from tests.exactness.chains import as_prior, build_process
from tests.exactness.partition_prior import Model, list_partitions, partition_prior

FIXED = [case | {"z": 0.4} for case in ONE_OF_EACH]
ALL = [*FIXED, *(case | {"z": 0.7} for case in EXTREMES), *LEARNT]


def process_and_z(case):
    parameters = {name: value for name, value in case.items() if name != "z"}
    return build_process(**parameters), as_prior("z", case["z"])


def enumerated(case, sizes):
    """Every partition, and its probability."""
    groups = tuple(np.repeat(np.arange(len(sizes)), sizes).tolist())
    return list_partitions(len(groups)), partition_prior(Model(**case), groups)[0]
