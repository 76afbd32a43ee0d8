"""All of `bnpfast.h`, for outside extensions: `from bnpfast cimport capi`.

`check` turns a status into an exception. docs/embedding.md says how to link.
"""

from bnpfast._core.hazard_header cimport *
from bnpfast._core.header cimport *
from bnpfast._core.plumbing cimport check
