"""Answers that are worked out on first use, by any number of threads at once."""

import functools
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):
        """Python 3.11's own takes one lock for all instances, so a batch's fits would queue."""

        def __get__(self, instance, owner=None):  # noqa: ANN001, ANN204
            if instance is None:
                return self
            return vars(instance).setdefault(self.attrname, self.func(instance))
