"""From a CSV or Parquet file to checked columns. DuckDB does the parsing."""
