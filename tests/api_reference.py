"""Writes docs/api.md from the code: ``python -m tests.api_reference``."""

import ast
import dataclasses
import inspect
import re
import textwrap
import typing
from functools import cached_property
from pathlib import Path

import bnpfast as bnp
import bnpfast.sklearn

PAGE = Path(__file__).resolve().parents[1] / "docs" / "api.md"
INTRODUCTION = """\
# API reference

This page lists every public name, given `import bnpfast as bnp`. `help()` on a name gives its
parameters and an example. `**run` stands for [the options of a run](fitting.md#options), and a
parameter of a model that is `None` takes [its default](priors.md). A class keeps the arguments of
its constructor as attributes, and a class with no signature here is a result or an exception.
The C interface is documented in [its headers](../csrc/include).

`python -m tests.api_reference` writes this page from the docstrings, and a test keeps it current.
"""
PREFIXES = {
    bnp: "bnp",
    bnp.hazards: "bnp.hazards",
    bnp.prior: "bnp.prior",
    bnpfast.sklearn: "bnpfast.sklearn",
}
# A name goes under the topic that lists the narrowest part of the package where it is defined.
TOPICS = {
    "Mixtures": ("mixture", "data"),
    "Processes, kernels and priors": ("model",),
    "What a prior implies": ("prior",),
    "Survival analysis": ("survival", "hazards"),
    "Results of any model": ("results", "running.posterior"),
    "Stopped and refused calls": ("running", "_base.limits"),
    "Batch use": ("running.batch",),
    "Exact normal inference": ("normal",),
    "Embedding": ("sklearn", "interop.embedding"),
}
# These serve other modules of the package, so they have no underscore.
INTERNAL = {
    *("axes", "cells", "core_base", "draw", "draw_values", "followed_by", "group_name"),
    *("in_words", "mean_density", "of", "of_number", "passed_easily", "sections"),
}
# Users receive these and never construct them.
RESULTS = {
    *("Batch", "BatchInterrupted", "ClusterLaw", "ConvergenceWarning", "Distribution", "Estimate"),
    *("Interrupted", "MixturePosterior", "MixtureSampler", "ModelAverage", "PredictiveCheck"),
    *(
        "LimitError",
        "RegressionPosterior",
        "SemiConjugatePosterior",
        "Simulation",
        "SurvivalPosterior",
    ),
}
ATTRIBUTE = re.compile(r"^(\w[\w, ]*?)(?: : (.*))?\n((?: .*\n)*)", re.M)


def is_ours(thing):
    return (getattr(thing, "__module__", None) or "").startswith("bnpfast")


def exported():
    named = {getattr(m, n): f"{prefix}.{n}" for m, prefix in PREFIXES.items() for n in m.__all__}
    return {thing: name for thing, name in named.items() if not inspect.ismodule(thing)}


def function_behind(member):
    if isinstance(member, property | cached_property):
        return getattr(member, "fget", None) or member.func
    return getattr(member, "__func__", member)


def members(cls):
    """Methods and properties in the order of their definition, the class's own first."""
    found = {}
    for base in filter(is_ours, cls.__mro__):
        found |= {name: member for name, member in vars(base).items() if name not in found}
    return {
        name: member
        for name, member in found.items()
        if is_public(name) and inspect.isfunction(f := function_behind(member)) and is_ours(f)
    }


def is_public(name):
    return not name.startswith("_") and name not in INTERNAL


def stored_names(cls):
    """The attributes that instances hold: annotated in the class, or assigned to ``self``."""
    names = set()
    for base in filter(is_ours, cls.__mro__):
        names |= inspect.get_annotations(base).keys()
        for node in ast.walk(ast.parse(textwrap.dedent(inspect.getsource(base)))):
            match node:
                case ast.Attribute(ast.Name("self"), name, ast.Store()):
                    names.add(name)
    return set(filter(is_public, names))


def documented_attributes(cls):
    """Maps the names of each entry under "Attributes" to its text. A subclass's entry wins."""
    entries = {}
    for base in filter(is_ours, cls.__mro__):
        text = inspect.cleandoc(base.__doc__ or "").partition("Attributes\n----------\n")[2]
        section = text.partition("\n\n")[0] + "\n"
        for names, kind, meaning in ATTRIBUTE.findall(section):
            taken = {name for earlier in entries for name in earlier}
            if fresh := tuple(name for name in names.split(", ") if name not in taken):
                words = [f"*{kind}*.", *meaning.split()] if kind and meaning else meaning.split()
                entries[fresh] = " ".join(words)
    return entries


def classes_in(annotation):
    if inspect.isclass(annotation) and is_ours(annotation):
        return [annotation]
    return [cls for part in typing.get_args(annotation) for cls in classes_in(part)]


def returned_classes(thing):
    if not inspect.isclass(thing):
        return classes_in(function_behind(thing).__annotations__.get("return"))
    fields = [kind for name, kind in inspect.get_annotations(thing).items() if is_public(name)]
    held = [cls for kind in fields for cls in classes_in(kind)]
    return held + [cls for member in members(thing).values() for cls in returned_classes(member)]


def public_things():
    """What is exported, and the classes of the results that it leads to."""
    things = list(exported())
    for thing in things:
        things += [cls for cls in dict.fromkeys(returned_classes(thing)) if cls not in things]
    return [thing for thing in things if not inspect.isabstract(thing) and thing.__name__[0] != "_"]


def is_constructed(thing):
    return inspect.isclass(thing) and thing in exported() and thing.__name__ not in RESULTS


def signature(thing):
    """Without annotations, and with the values that dataclasses make by default."""
    fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()
    made = {f.name: f.default_factory() for f in fields if callable(f.default_factory)}
    parameters = [
        parameter.replace(annotation=parameter.empty, default=made.get(name, parameter.default))
        for name, parameter in inspect.signature(thing).parameters.items()
        if name not in ("self", "cls")
    ]
    inside = str(inspect.Signature(parameters))[1:-1]
    return (
        "(" + re.sub(r"\((\w+=None(, )?)+\)", "()", inside) + ")"
    )  # Stable(sigma=None) is Stable()


def purpose(thing):
    return " ".join((inspect.getdoc(thing) or "").partition("\n\n")[0].split())


def purposes_of_members(cls):
    """What the class stores or defines and does not describe gets an empty purpose."""
    attributes = documented_attributes(cls)
    rows = {"`, `".join(names): text for names, text in attributes.items()}
    described = {name for names in attributes for name in names}
    for name, member in members(cls).items():
        if name not in described:
            is_method = not isinstance(member, property | cached_property)
            call = name + (signature(function_behind(member)) if is_method else "")
            rows[call] = purpose(getattr(cls, name))
    arguments = inspect.signature(cls).parameters if is_constructed(cls) else ()
    others = stored_names(cls).difference(described, members(cls), arguments)
    return rows | dict.fromkeys(sorted(others), "")


def entry(thing, described):
    """`described` maps each member's line to the first class that had it, to spare repeats."""
    name = exported().get(thing, thing.__name__)
    is_called = inspect.isfunction(thing) or is_constructed(thing)
    lines, alike = [f"- **`{name}{signature(thing) if is_called else ''}`** {purpose(thing)}"], {}
    for member, text in (purposes_of_members(thing) if inspect.isclass(thing) else {}).items():
        owner = described.setdefault(line := f"  - `{member}` {text}", name)
        if owner == name:
            lines.append(line)
        else:
            alike.setdefault(owner, []).append(f"`{member.partition('(')[0]}`")
    if alike:
        lists = (f"{', '.join(names)} as in `{owner}`" for owner, names in alike.items())
        lines.append(f"  - Also {'; '.join(lists)}.")
    return [line.replace("``", "`") for line in lines]


def reference():
    topics = {part: topic for topic, parts in TOPICS.items() for part in parts}
    by_topic = {topic: [] for topic in TOPICS}
    for thing in public_things():
        parts = (part for part in topics if f"{thing.__module__}.".startswith(f"bnpfast.{part}."))
        by_topic[topics[max(parts, key=len)]].append(thing)
    lines, described = [INTRODUCTION], {}
    for topic, things in by_topic.items():
        lines += [f"## {topic}", ""]
        things.sort(key=lambda thing: (not is_constructed(thing), inspect.isclass(thing)))
        lines += [*(line for thing in things for line in entry(thing, described)), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
