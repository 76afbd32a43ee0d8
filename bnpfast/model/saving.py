"""A model as it was given, to and from the "model" section of a saved file.

The fields of that section are the keywords of the public classes.
"""

from dataclasses import fields
from typing import Any

from bnpfast import hazards
from bnpfast.model import priors, processes
from bnpfast.model.kernels import FAMILIES
from bnpfast.model.sharing import Hierarchical
from bnpfast.storage.validation import Document

_KINDS: dict[str, Any] = {
    "beta": priors.Beta,
    "gamma": priors.Gamma,
    "normal": priors.Normal,
    "log_logistic": priors.LogLogistic,
    "hierarchy": Hierarchical,
    "stable": processes.Stable,
    "dirichlet": processes.Dirichlet,
    "generalized_gamma": processes.GeneralizedGamma,
    "pitman_yor": processes.PitmanYor,
    **{name: family.description for name, family in FAMILIES.items()},
    "box": hazards.Box,
    "increasing": hazards.Increasing,
    "decreasing": hazards.Decreasing,
    "ornstein_uhlenbeck": hazards.OrnsteinUhlenbeck,
}


def describe_model(model: Any, saved_as: type) -> Document:
    """What a user's subclass adds is left out."""
    section = _describe_fields(model, saved_as)
    z, sharing = section.pop("z"), section.pop("sharing", None)
    return {"sharing": sharing if z is None else {"kind": "urns", "z": z}, **section}


def model_keywords(section: Document) -> dict[str, Any]:
    if section["sharing"]["kind"] != "urns":
        return _build_fields(section)
    parts = {name: part for name, part in section.items() if name != "sharing"}
    return _build_fields(parts | {"z": section["sharing"]["z"]})


def _describe_fields(part: Any, saved_as: Any) -> Document:
    return {field.name: _describe(getattr(part, field.name)) for field in fields(saved_as)}


def _describe(part: Any) -> Any:
    for kind, saved_as in _KINDS.items():
        if isinstance(part, saved_as):
            return {"kind": kind, **_describe_fields(part, saved_as)}
    return tuple(map(_describe, part)) if isinstance(part, tuple | list) else part


def _build_fields(section: Document) -> dict[str, Any]:
    return {name: _build(part) for name, part in section.items() if name != "kind"}


def _build(part: Any) -> Any:
    if isinstance(part, dict):
        return _KINDS[part["kind"]](**_build_fields(part))
    return tuple(map(_build, part)) if isinstance(part, tuple) else part
