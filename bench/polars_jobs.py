#!/usr/bin/env python3
"""Runs one job of the main suite on Polars' streaming engine, and leaves report.json in the current folder.

usage: polars_jobs.py JOB INPUT THREADS

The clock starts once Polars has been imported.
"""
import json
import os
import resource
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

# Polars reads this when it is imported.
os.environ["POLARS_MAX_THREADS"] = sys.argv[3]

import polars as pl  # noqa: E402
from polars import col  # noqa: E402

Rows = Sequence[Sequence[object]]
ROUNDS = 10
DAMPING = 0.85


def run(query: pl.LazyFrame) -> pl.DataFrame:
    return query.collect(engine="streaming")


def tabs(path: str, **columns: type[pl.DataType]) -> pl.LazyFrame:
    return pl.scan_csv(path, schema=columns, separator="\t", has_header=False, quote_char=None)


def top_ten(rows: pl.LazyFrame, key: str, value: str) -> Rows:
    return run(rows.select(key, value).sort(value, key, descending=[True, False]).head(10)).rows()


def terasort(path: str) -> Rows:
    tabs(path, line=pl.String).sort("line").sink_csv("output", include_header=False, quote_style="never")
    return []


def wordcount(path: str) -> Rows:
    words = tabs(path, line=pl.String).select(word=col("line").str.split(" ")).explode("word", empty_as_null=False)
    return top_ten(words.group_by("word").len(), "word", "len")


def pagerank(path: str) -> Rows:
    links = run(tabs(path, page=pl.Int32, target=pl.Int32)).lazy()
    count = run(links.select(pl.max_horizontal(pl.all().max()))).item() + 1
    ids = pl.LazyFrame().select(page=pl.int_range(count, dtype=pl.Int32))
    pages = run(ids.join(links.group_by("page").len("links"), on="page", how="left").with_columns(rank=1 / count)).lazy()
    for _ in range(ROUNDS):
        dangling = run(pages.filter(col("links").is_null()).select(col("rank").sum())).item()
        votes = links.join(pages.select("page", vote=col("rank") / col("links")), on="page").group_by(page="target").agg(col("vote").sum())
        rank = (1 - DAMPING + DAMPING * dangling) / count + DAMPING * col("vote").fill_null(0)
        pages = run(pages.join(votes, on="page", how="left").select("page", "links", rank=rank)).lazy()
    return top_ten(pages, "page", "rank")


def groupby(path: str) -> Rows:
    sales = pl.scan_csv(path, schema={"id": pl.Int32, "category": pl.String, "amount": pl.Float64})
    groups = sales.group_by("id").agg(col("amount").sum(), pl.len())
    ids, cents = col("id").cast(pl.Int64) * col("len"), (col("amount") * 100 + 0.25).round().cast(pl.Int64)
    return run(groups.select(pl.len(), ids=ids.sum(), cents=cents.sum(), largest=col("amount").max())).rows()


def main(job: str, path: str) -> None:
    query: Callable[[str], Rows] = {each.__name__: each for each in (terasort, wordcount, pagerank, groupby)}[job]
    began = time.perf_counter()
    rows = query(path)
    report = {
        "Seconds": time.perf_counter() - began,
        "PeakBytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024,
        "Answer": ["|".join(str(value) for value in row) for row in rows],
    }
    Path("report.json").write_text(json.dumps(report))


if __name__ == "__main__":
    main(*sys.argv[1:3])
