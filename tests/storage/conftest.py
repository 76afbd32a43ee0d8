"""The scripts that made the fixtures run only at their own commits."""

collect_ignore_glob = ["format_*"]
