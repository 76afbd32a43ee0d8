"""The ``bnpfast`` command, which docs/command.md describes."""
