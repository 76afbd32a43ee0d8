"""``python -m bnpfast`` is the ``bnpfast`` command."""

from bnpfast.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
