#!/usr/bin/env python3
"""Times one query of Analytics/analytics.sql on Polars, through its SQL interface.

usage: polars_analytics.py DIR REPEATS SQL

Prints the seconds of the fastest run after the first, and the number of rows. Money is read as Float64, since Polars rounds a product of
decimals to the scale of its factors. It prints nothing for a query that this interface does not take.
"""
import sys
import time
from pathlib import Path

import polars as pl

folder, repeats, sql = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
tables = {file.stem: pl.scan_parquet(file).with_columns(pl.selectors.decimal().cast(pl.Float64)) for file in folder.rglob("*.parquet")}
times = []
try:
    for _ in range(repeats + 1):
        started = time.perf_counter()
        answer = pl.SQLContext(tables).execute(sql).collect(engine="streaming")
        times.append(time.perf_counter() - started)
except pl.exceptions.PolarsError:
    sys.exit(0)
print(min(times[1:]), answer.height)
