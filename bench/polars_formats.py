#!/usr/bin/env python3
"""Reads and writes the files of `bench formats` with Polars.

Each line of the input is one run: `read FORMAT PATH all|two` or `write FORMAT PATH SOURCE`, with tabs between the words.
Each line of the output has its seconds, its seconds of processor time and its answer.
"""
import functools
import sys
import time

import polars as pl
from polars import col

SCHEMA = {
    "Id": pl.Int64, "Customer": pl.Int32, "Price": pl.Decimal(12, 2), "Weight": pl.Float64, "Day": pl.Date,
    "Time": pl.Datetime("us"), "Status": pl.String, "City": pl.String, "Note": pl.String, "Paid": pl.Boolean,
}
TWO = [col("Customer").cast(pl.Int64), col("City").str.len_bytes()]
ALL = [
    *TWO, col("Id"), col("Price"), col("Weight"), col("Day").cast(pl.Int32).cast(pl.Int64), col("Time").dt.second().cast(pl.Int64),
    col("Status").str.len_bytes(), col("Note").str.len_bytes(), col("Paid"),
]


def read(kind: str, path: str, columns: str) -> float:
    if kind == "lines":
        rows = pl.scan_csv(path, has_header=False, separator="\t", quote_char=None, schema={"line": pl.String})
        return float(rows.select(col("line").str.len_bytes().cast(pl.Int64).sum()).collect().item())
    if kind == "parquet":
        rows = pl.scan_parquet(path)
    elif kind == "csv":
        rows = pl.scan_csv(path, schema=SCHEMA)
    else:
        # Polars does not read a JSON number as a decimal.
        rows = pl.scan_ndjson(path, schema=SCHEMA | {"Price": pl.Float64})
    sums = [each.sum().alias(str(i)) for i, each in enumerate(ALL if columns == "all" else TWO)]
    return sum(float(value) for value in rows.select(sums).collect(engine="streaming").row(0))


def write(kind: str, path: str, rows: pl.DataFrame) -> float:
    codec = {"gz": "gzip", "zst": "zstd"}.get(path.rsplit(".", 1)[1])
    if kind == "parquet":
        rows.write_parquet(path, compression=codec or "snappy")
    elif kind == "json":
        rows.write_ndjson(path, compression=codec or "uncompressed")
    else:
        lines = kind == "lines"
        (rows.select("Note") if lines else rows).write_csv(path, include_header=not lines, compression=codec or "uncompressed")
    return 0


def main() -> None:
    load = functools.lru_cache(maxsize=1)(pl.read_parquet)
    for line in sys.stdin:
        verb, kind, path, more = line.rstrip("\n").split("\t")
        rows = load(more) if verb == "write" else None
        began, used = time.perf_counter(), time.process_time()
        answer = read(kind, path, more) if rows is None else write(kind, path, rows)
        print(time.perf_counter() - began, time.process_time() - used, answer, flush=True)


if __name__ == "__main__":
    main()
