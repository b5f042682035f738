"""The peer of DeltaBench. Each line of input names a job and its paths, and is answered with its seconds and its result."""

import os
import sys
import time

import pyarrow.parquet as pq
from deltalake import DeltaTable


def open_table(path, day):
    """Finds the files of one day, and counts their rows."""
    # Far quicker than giving file_uris a filter.
    files = [file for file in DeltaTable(path).file_uris() if f"/Day={day}/" in file]
    return sum(pq.read_metadata(file).num_rows for file in files)


def upsert(path, changes):
    merge = DeltaTable(path).merge(pq.read_table(changes), 's."Id" = t."Id"', "s", "t")
    metrics = merge.when_matched_update_all().when_not_matched_insert_all().execute()
    return metrics["num_target_rows_updated"] + metrics["num_target_rows_inserted"]


for line in sys.stdin:
    job, *arguments = line.rstrip("\n").split("\t")
    start = time.perf_counter()
    result = {"open": open_table, "upsert": upsert}[job](*arguments)
    print(time.perf_counter() - start, result, flush=True)

# The package's threads can abort the interpreter while it shuts down.
os._exit(0)
