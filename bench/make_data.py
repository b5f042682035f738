#!/usr/bin/env python3
"""Writes the seeded inputs of the benchmarks, 2.7 GB in all. Needs numpy and pyarrow.

usage: make_data.py DIR [terasort] [wordcount] [pagerank] [tpch] [groupby]   (default: all)
"""
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as csv
import pyarrow.parquet as pq

SEED = 2008


def power_law(rng, n, exponent, size):
    """`size` draws from 0..n-1, with P(k) proportional to (k + 1) ** -exponent."""
    cdf = np.cumsum(np.arange(1, n + 1, dtype=float) ** -exponent)
    return np.searchsorted(cdf / cdf[-1], rng.random(size))


def terasort(out, rng):
    """10 million records: a 10-byte printable key, 88 more printable bytes, CRLF."""
    with open(out / "terasort.txt", "wb") as f:
        for _ in range(10):
            block = rng.integers(32, 127, (1_000_000, 100), dtype=np.uint8)
            block[:, 98:] = (13, 10)
            f.write(block)


def wordcount(out, rng, vocabulary=500_000, size=10**9):
    """1 GB of lines of 8 to 16 words, Zipf (s = 1) over words of 2 to 10 letters."""
    letters = rng.integers(97, 123, (2 * vocabulary, 10), dtype=np.uint8)
    lengths = rng.integers(2, 11, len(letters))
    words = list(dict.fromkeys(w[:n].tobytes() for w, n in zip(letters, lengths)))[:vocabulary]
    tokens = pa.array([w + b" " for w in words] + [w + b"\n" for w in words])
    with open(out / "wordcount.txt", "wb") as f:
        while f.tell() < size:
            line_ends = np.cumsum(rng.integers(8, 17, 100_000))
            picks = power_law(rng, vocabulary, 1.0, line_ends[-1])
            picks[line_ends - 1] += vocabulary
            text = tokens.take(picks)
            f.write(text.buffers()[2][:text.total_values_length])


def pagerank(out, rng, nodes=1_000_000, edges=16_000_000):
    """Distinct edges in random order, no self-loops; a tenth of the nodes never link out."""
    draws = edges + edges // 10
    src = rng.permutation(nodes)[power_law(rng, nodes * 9 // 10, 0.6, draws)]
    dst = rng.permutation(nodes)[power_law(rng, nodes, 0.9, draws)]
    dst[:nodes] = np.arange(nodes)  # so that every id in 0..nodes-1 occurs
    first = np.sort(np.unique(src * nodes + dst, return_index=True)[1])
    keep = rng.permutation(first[src[first] != dst[first]][:edges])
    src, dst = src[keep], dst[keep]
    assert len(keep) == edges and np.bincount(np.concatenate([src, dst]), minlength=nodes).all()
    csv.write_csv(pa.table({"src": src, "dst": dst}), out / "pagerank.tsv",
                  csv.WriteOptions(include_header=False, delimiter="\t"))


def groupby(out, rng, rows=20_000_000, ids=5_000_000):
    """id,category,amount in random order, with a header; every id occurs."""
    table = pa.table({
        "id": rng.permutation(np.concatenate([np.arange(ids), rng.integers(0, ids, rows - ids)])),
        "category": pa.array([f"cat{i:03}" for i in range(100)]).take(rng.integers(0, 100, rows)),
        "amount": rng.integers(0, 100_000, rows) / 100})
    with open(out / "groupby.csv", "wb") as f:
        f.write(b"id,category,amount\n")
        csv.write_csv(table, f, csv.WriteOptions(include_header=False, quoting_style="none"))


def dbgen_stream(seed, low, high, size):
    """The first `size` values in low..high of one of dbgen's Park-Miller streams."""
    modulus = 2**31 - 1
    states = np.array([seed * 16807 % modulus], dtype=np.int64)
    while len(states) < size:
        states = np.concatenate([states, states * pow(16807, len(states), modulus) % modulus])
    return low + (states[:size] / modulus * (high - low + 1)).astype(np.int64)


def tpch(out, _rng):
    """TPC-H scale factor 1. This is NOT the official generator: it replays dbgen's random
    streams for the tables and columns that Q1, Q3, Q5 and Q18 read, and leaves out the rest."""
    customers, suppliers, parts, orders = 150_000, 10_000, 200_000, 1_500_000
    start, today = (np.datetime64(d).astype(int) for d in ("1992-01-01", "1995-06-17"))

    def write(name, **columns):
        (out / "tpch").mkdir(exist_ok=True)
        pq.write_table(pa.table(columns), out / "tpch" / f"{name}.parquet",
                       row_group_size=250_000, store_decimal_as_integer=True)

    def decimal(cents):
        return pa.array(cents).cast(pa.decimal128(19, 0)).view(pa.decimal128(15, 2))

    def date(days):
        return pa.array(days.astype(np.int32), pa.date32())

    def pick(names, indexes):
        return pa.array(names.split(",")).take(indexes)

    write("region", r_regionkey=np.arange(5), r_name="AFRICA,AMERICA,ASIA,EUROPE,MIDDLE EAST".split(","))
    write("nation", n_nationkey=np.arange(25),
          n_name=("ALGERIA,ARGENTINA,BRAZIL,CANADA,EGYPT,ETHIOPIA,FRANCE,GERMANY,INDIA,INDONESIA,"
                  "IRAN,IRAQ,JAPAN,JORDAN,KENYA,MOROCCO,MOZAMBIQUE,PERU,CHINA,ROMANIA,SAUDI ARABIA,"
                  "VIETNAM,RUSSIA,UNITED KINGDOM,UNITED STATES").split(","),
          n_regionkey=[int(c) for c in "0111403322442400012342331"])
    write("supplier", s_suppkey=np.arange(1, suppliers + 1),
          s_nationkey=dbgen_stream(110356601, 0, 24, suppliers))
    write("customer", c_custkey=np.arange(1, customers + 1),
          c_name=[f"Customer#{k:09}" for k in range(1, customers + 1)],
          c_nationkey=dbgen_stream(1489529863, 0, 24, customers),
          c_mktsegment=pick("AUTOMOBILE,BUILDING,FURNITURE,HOUSEHOLD,MACHINERY",
                            dbgen_stream(1140279430, 0, 4, customers)))

    index = np.arange(1, orders + 1)
    orderkey = (index >> 3 << 5) + (index & 7)
    orderdate = start + dbgen_stream(1066728069, 0, 2405, orders)
    custkey = dbgen_stream(851767375, 1, customers, orders)
    custkey[custkey % 3 == 0] += 1  # a third of the customers never order
    custkey[custkey > customers] = customers - 1
    counts = dbgen_stream(1434868289, 1, 7, orders)
    first_line = np.cumsum(counts) - counts
    order = np.repeat(np.arange(orders), counts)
    slot = 7 * order + np.arange(len(order)) - first_line[order]  # 7 draws are reserved per order

    def per_line(seed, low, high, slots=slot):
        return dbgen_stream(seed, low, high, 7 * orders)[slots]

    quantity, discount, tax = per_line(209208115, 1, 50), per_line(554590007, 0, 10), per_line(721958466, 0, 8)
    part = per_line(1808217256, 1, parts)
    suppkey = (part + per_line(2095021727, 0, 3) * (suppliers // 4 + (part - 1) // suppliers)) % suppliers + 1
    price = quantity * (90_000 + part // 10 % 20_001 + part % 1000 * 100)
    shipdate = orderdate[order] + per_line(1769349045, 1, 121)
    received = shipdate + per_line(373135028, 1, 30) <= today
    drawn = np.cumsum(received) - received  # only received lines draw a return flag
    flag = np.where(received, per_line(717419739, 0, 1, 7 * order + drawn - drawn[first_line][order]), 2)
    charge = price * (100 - discount) // 100 * (100 + tax) // 100
    write("orders", o_orderkey=orderkey, o_custkey=custkey, o_orderdate=date(orderdate),
          o_totalprice=decimal(np.add.reduceat(charge, first_line)), o_shippriority=np.zeros(orders, np.int32))
    write("lineitem", l_orderkey=orderkey[order], l_suppkey=suppkey, l_quantity=decimal(100 * quantity),
          l_extendedprice=decimal(price), l_discount=decimal(discount), l_tax=decimal(tax),
          l_returnflag=pick("R,A,N", flag), l_linestatus=pc.if_else(shipdate <= today, "F", "O"),
          l_shipdate=date(shipdate))


GENERATORS = {f.__name__: f for f in (terasort, wordcount, pagerank, tpch, groupby)}

if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1].startswith("-") or not set(sys.argv[2:]) <= set(GENERATORS):
        sys.exit(__doc__)
    directory = Path(sys.argv[1])
    directory.mkdir(parents=True, exist_ok=True)
    for workload in sys.argv[2:] or GENERATORS:
        began = time.monotonic()
        GENERATORS[workload](directory, np.random.default_rng(SEED))
        print(f"{workload}: {time.monotonic() - began:.1f} s", flush=True)
