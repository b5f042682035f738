#!/usr/bin/env python3
"""Runs one query of Analytics/analytics.sql on Polars, and prints its first time, its fastest later time and its answer.

usage: polars_analytics.py QUERY DATA REPEATS

The queries use expressions, because Polars' SQL refuses a third of them. Joins are ordered by hand, and money is multiplied as floats,
since Polars rounds a product of decimals to the scale of its factors. Both favour Polars.
"""
import sys
import time
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from pathlib import Path

import polars as pl
from polars import LazyFrame, col


def real(name: str) -> pl.Expr:
    return col(name).cast(pl.Float64)


def within(name: str, start: date, end: date) -> pl.Expr:
    return col(name).is_between(start, end, closed="left")


REVENUE = (real("l_extendedprice") * (1 - real("l_discount"))).alias("revenue")
LATE = col("l_receiptdate") > col("l_commitdate")
YEAR_1994 = date(1994, 1, 1), date(1995, 1, 1)
TWO_YEARS = date(1995, 1, 1), date(1997, 1, 1)


def join(left: LazyFrame, *steps: tuple[LazyFrame, str, str]) -> LazyFrame:
    for right, left_on, right_on in steps:
        left = left.join(right, left_on=left_on.split(), right_on=right_on.split(), coalesce=False)
    return left


def semi(left: LazyFrame, right: LazyFrame, left_on: str, right_on: str) -> LazyFrame:
    return left.join(right, left_on=left_on, right_on=right_on, how="semi")


def ranked(rows: LazyFrame, *keys: str) -> LazyFrame:
    """Sorts by the first key downwards, and by the others upwards."""
    return rows.sort(keys, descending=[key == keys[0] for key in keys])


class Queries:
    def __init__(self, data: Path) -> None:
        self.files = {file.stem: file for file in data.rglob("*.parquet")}

    def __getattr__(self, table: str) -> LazyFrame:
        return pl.scan_parquet(self.files[table])

    def nations_of(self, region: str) -> LazyFrame:
        return semi(self.nation, self.region.filter(r_name=region), "n_regionkey", "r_regionkey")

    def suppliers_of(self, nation: str) -> LazyFrame:
        return semi(self.supplier, self.nation.filter(n_name=nation), "s_nationkey", "n_nationkey")

    def h1(self) -> LazyFrame:
        groups = self.lineitem.filter(col("l_shipdate") <= date(1998, 9, 2)).group_by("l_returnflag", "l_linestatus")
        means = [real(name).mean().alias(f"mean {name}") for name in ("l_quantity", "l_extendedprice", "l_discount")]
        charge = (REVENUE * (1 + real("l_tax"))).sum().alias("charge")
        sums = [col("l_quantity", "l_extendedprice").sum(), REVENUE.sum(), charge]
        return groups.agg(*sums, *means, pl.len()).sort("l_returnflag", "l_linestatus")

    def h2(self) -> LazyFrame:
        parts = self.part.filter(col("p_type").str.ends_with("BRASS"), p_size=15)
        offers = join(parts, (self.partsupp, "p_partkey", "ps_partkey"), (self.supplier, "ps_suppkey", "s_suppkey"),
                      (self.nations_of("EUROPE"), "s_nationkey", "n_nationkey"))
        best = offers.filter(col("ps_supplycost") == col("ps_supplycost").min().over("p_partkey"))
        rows = best.select("s_acctbal", "s_name", "n_name", "p_partkey", "p_mfgr", "s_address", "s_phone", "s_comment")
        return ranked(rows, "s_acctbal", "n_name", "s_name", "p_partkey").head(100)

    def h3(self) -> LazyFrame:
        day = date(1995, 3, 15)
        lines = join(self.customer.filter(c_mktsegment="BUILDING"),
                     (self.orders.filter(col("o_orderdate") < day), "c_custkey", "o_custkey"),
                     (self.lineitem.filter(col("l_shipdate") > day), "o_orderkey", "l_orderkey"))
        groups = lines.group_by("l_orderkey", "o_orderdate", "o_shippriority").agg(REVENUE.sum())
        return ranked(groups.select("l_orderkey", "revenue", "o_orderdate", "o_shippriority"), "revenue", "o_orderdate").head(10)

    def h4(self) -> LazyFrame:
        orders = self.orders.filter(within("o_orderdate", date(1993, 7, 1), date(1993, 10, 1)))
        late = join(orders, (self.lineitem.filter(LATE), "o_orderkey", "l_orderkey")).unique(["o_orderkey", "o_orderpriority"])
        return late.group_by("o_orderpriority").len().sort("o_orderpriority")

    def h5(self) -> LazyFrame:
        lines = join(self.nations_of("ASIA"), (self.customer, "n_nationkey", "c_nationkey"),
                     (self.orders.filter(within("o_orderdate", *YEAR_1994)), "c_custkey", "o_custkey"),
                     (self.lineitem, "o_orderkey", "l_orderkey"), (self.supplier, "l_suppkey c_nationkey", "s_suppkey s_nationkey"))
        return ranked(lines.group_by("n_name").agg(REVENUE.sum()), "revenue")

    def h6(self) -> LazyFrame:
        discounted = col("l_discount").is_between(Decimal("0.05"), Decimal("0.07"))
        lines = self.lineitem.filter(within("l_shipdate", *YEAR_1994), discounted, col("l_quantity") < 24)
        return lines.select((real("l_extendedprice") * real("l_discount")).sum())

    def h7(self) -> LazyFrame:
        two = self.nation.filter(col("n_name").is_in(["FRANCE", "GERMANY"]))
        sellers = join(self.supplier, (two, "s_nationkey", "n_nationkey")).select("s_suppkey", seller="n_name")
        orders = join(self.customer, (two, "c_nationkey", "n_nationkey"), (self.orders, "c_custkey", "o_custkey"))
        lines = join(self.lineitem.filter(within("l_shipdate", *TWO_YEARS)), (sellers, "l_suppkey", "s_suppkey"),
                     (orders, "l_orderkey", "o_orderkey"))
        groups = lines.filter(col("seller") != col("n_name")).group_by("seller", "n_name", year=col("l_shipdate").dt.year())
        return groups.agg(REVENUE.sum()).sort("seller", "n_name", "year")

    def h8(self) -> LazyFrame:
        buyers = semi(self.customer, self.nations_of("AMERICA"), "c_nationkey", "n_nationkey")
        lines = join(self.part.filter(p_type="ECONOMY ANODIZED STEEL"), (self.lineitem, "p_partkey", "l_partkey"),
                     (self.orders.filter(within("o_orderdate", *TWO_YEARS)), "l_orderkey", "o_orderkey"),
                     (buyers, "o_custkey", "c_custkey"),
                     (self.supplier, "l_suppkey", "s_suppkey"), (self.nation, "s_nationkey", "n_nationkey"))
        share = (REVENUE * (col("n_name") == "BRAZIL")).sum() / REVENUE.sum()
        return lines.group_by(year=col("o_orderdate").dt.year()).agg(share).sort("year")

    def h9(self) -> LazyFrame:
        lines = join(self.part.filter(col("p_name").str.contains("green", literal=True)), (self.partsupp, "p_partkey", "ps_partkey"),
                     (self.supplier, "ps_suppkey", "s_suppkey"), (self.nation, "s_nationkey", "n_nationkey"),
                     (self.lineitem, "p_partkey s_suppkey", "l_partkey l_suppkey"), (self.orders, "l_orderkey", "o_orderkey"))
        profit = (REVENUE - real("ps_supplycost") * real("l_quantity")).sum()
        return lines.group_by("n_name", year=col("o_orderdate").dt.year()).agg(profit).sort("n_name", "year", descending=[False, True])

    def h10(self) -> LazyFrame:
        orders = self.orders.filter(within("o_orderdate", date(1993, 10, 1), date(1994, 1, 1)))
        lines = join(orders, (self.lineitem.filter(l_returnflag="R"), "o_orderkey", "l_orderkey"),
                     (self.customer, "o_custkey", "c_custkey"), (self.nation, "c_nationkey", "n_nationkey"))
        rest = ["c_acctbal", "n_name", "c_address", "c_phone", "c_comment"]
        groups = lines.group_by("c_custkey", "c_name", *rest).agg(REVENUE.sum())
        return ranked(groups.select("c_custkey", "c_name", "revenue", *rest), "revenue").head(20)

    def h11(self) -> LazyFrame:
        stock = semi(self.partsupp, self.suppliers_of("GERMANY"), "ps_suppkey", "s_suppkey")
        parts = stock.group_by("ps_partkey").agg(worth=(real("ps_supplycost") * col("ps_availqty")).sum())
        return ranked(parts.filter(col("worth") > col("worth").sum() * 0.0001), "worth")

    def h12(self) -> LazyFrame:
        lines = self.lineitem.filter(col("l_shipmode").is_in(["MAIL", "SHIP"]), LATE, col("l_shipdate") < col("l_commitdate"),
                                     within("l_receiptdate", *YEAR_1994))
        urgent = col("o_orderpriority").is_in(["1-URGENT", "2-HIGH"])
        groups = join(lines, (self.orders, "l_orderkey", "o_orderkey")).group_by("l_shipmode")
        return groups.agg(high=urgent.sum(), low=(~urgent).sum()).sort("l_shipmode")

    def h13(self) -> LazyFrame:
        counts = self.orders.filter(~col("o_comment").str.contains("special.*requests")).group_by("o_custkey").len("n")
        customers = self.customer.join(counts, left_on="c_custkey", right_on="o_custkey", how="left")
        return customers.group_by(col("n").fill_null(0)).len().sort("len", "n", descending=True)

    def h14(self) -> LazyFrame:
        lines = join(self.lineitem.filter(within("l_shipdate", date(1995, 9, 1), date(1995, 10, 1))), (self.part, "l_partkey", "p_partkey"))
        return lines.select(100 * (REVENUE * col("p_type").str.starts_with("PROMO")).sum() / REVENUE.sum())

    def h15(self) -> LazyFrame:
        totals = self.lineitem.filter(within("l_shipdate", date(1996, 1, 1), date(1996, 4, 1))).group_by("l_suppkey").agg(REVENUE.sum())
        best = join(totals.filter(col("revenue") == col("revenue").max()), (self.supplier, "l_suppkey", "s_suppkey"))
        return best.select("s_suppkey", "s_name", "s_address", "s_phone", "revenue").sort("s_suppkey")

    def h16(self) -> LazyFrame:
        parts = self.part.filter(col("p_brand") != "Brand#45", ~col("p_type").str.starts_with("MEDIUM POLISHED"),
                                 col("p_size").is_in([49, 14, 23, 45, 19, 3, 36, 9]))
        blamed = self.supplier.filter(col("s_comment").str.contains("Customer.*Complaints"))
        offers = join(parts, (self.partsupp, "p_partkey", "ps_partkey"))
        offers = offers.join(blamed, left_on="ps_suppkey", right_on="s_suppkey", how="anti")
        keys = ["p_brand", "p_type", "p_size"]
        return ranked(offers.group_by(keys).agg(n=col("ps_suppkey").n_unique()), "n", *keys)

    def h17(self) -> LazyFrame:
        lines = join(self.part.filter(p_brand="Brand#23", p_container="MED BOX"), (self.lineitem, "p_partkey", "l_partkey"))
        small = lines.filter(real("l_quantity") < 0.2 * real("l_quantity").mean().over("p_partkey"))
        return small.select(real("l_extendedprice").sum() / 7)

    def h18(self) -> LazyFrame:
        large = self.lineitem.group_by("l_orderkey").agg(col("l_quantity").sum()).filter(col("l_quantity") > 300)
        orders = join(large, (self.orders, "l_orderkey", "o_orderkey"), (self.customer, "o_custkey", "c_custkey"))
        rows = orders.select("c_name", "c_custkey", "o_orderkey", "o_orderdate", "o_totalprice", "l_quantity")
        return ranked(rows, "o_totalprice", "o_orderdate").head(100)

    def h19(self) -> LazyFrame:
        def kind(brand: int, size: str, packs: str, least: int, largest: int) -> pl.Expr:
            return ((col("p_brand") == f"Brand#{brand}") & col("p_container").is_in([f"{size} {pack}" for pack in packs.split()])
                    & col("l_quantity").is_between(least, least + 10) & col("p_size").is_between(1, largest))

        lines = self.lineitem.filter(col("l_shipmode").is_in(["AIR", "AIR REG"]), l_shipinstruct="DELIVER IN PERSON")
        wanted = (kind(12, "SM", "CASE BOX PACK PKG", 1, 5) | kind(23, "MED", "BAG BOX PKG PACK", 10, 10)
                  | kind(34, "LG", "CASE BOX PACK PKG", 20, 15))
        return join(lines, (self.part, "l_partkey", "p_partkey")).filter(wanted).select(REVENUE.sum())

    def h20(self) -> LazyFrame:
        offers = semi(self.partsupp, self.part.filter(col("p_name").str.starts_with("forest")), "ps_partkey", "p_partkey")
        lines = join(offers, (self.lineitem.filter(within("l_shipdate", *YEAR_1994)), "ps_partkey ps_suppkey", "l_partkey l_suppkey"))
        sold = lines.group_by("ps_partkey", "ps_suppkey", "ps_availqty").agg(real("l_quantity").sum())
        spare = sold.filter(col("ps_availqty") > 0.5 * col("l_quantity"))
        return semi(self.suppliers_of("CANADA"), spare, "s_suppkey", "ps_suppkey").select("s_name", "s_address").sort("s_name")

    def h21(self) -> LazyFrame:
        late = join(self.lineitem.filter(LATE), (self.suppliers_of("SAUDI ARABIA"), "l_suppkey", "s_suppkey"),
                    (self.orders.filter(o_orderstatus="F"), "l_orderkey", "o_orderkey")).select("o_orderkey", "s_name")
        orders = semi(self.lineitem, late, "l_orderkey", "o_orderkey").group_by("l_orderkey")
        counts = orders.agg(suppliers=col("l_suppkey").n_unique(), late=col("l_suppkey").filter(LATE).n_unique())
        alone = semi(late, counts.filter(col("suppliers") > 1, late=1), "o_orderkey", "l_orderkey")
        return ranked(alone.group_by("s_name").len(), "len", "s_name").head(100)

    def h22(self) -> LazyFrame:
        chosen = self.customer.with_columns(code=col("c_phone").str.head(2)).filter(col("code").is_in("13 31 23 29 30 18 17".split()))
        rich = chosen.filter(real("c_acctbal") > real("c_acctbal").filter(col("c_acctbal") > 0).mean())
        idle = rich.join(self.orders, left_on="c_custkey", right_on="o_custkey", how="anti")
        return idle.group_by("code").agg(pl.len(), col("c_acctbal").sum()).sort("code")

    def grouping(self, name: str) -> LazyFrame:
        v1, v2, v3 = col("v1"), col("v2"), col("v3")
        keys, values = {
            "g1": ("id1", [v1.sum()]),
            "g2": ("id1 id2", [v1.sum()]),
            "g3": ("id3", [v1.sum(), v3.mean()]),
            "g4": ("id4", [v1.mean(), v2.mean(), v3.mean()]),
            "g5": ("id6", [v1.sum(), v2.sum(), v3.sum()]),
            "g6": ("id4 id5", [v3.quantile(0.5, "lower"), v3.std(ddof=0).alias("spread")]),
            "g7": ("id3", [v1.max() - v2.min()]),
            "g8": ("id6", [v3.top_k(2)]),
            "g9": ("id2 id4", [pl.cov(v1, v2, ddof=0)]),
            "g10": ("id1 id2 id3 id4 id5 id6", [v3.sum(), pl.len()]),
        }[name]
        groups = self.groups.group_by(keys.split()).agg(values)
        return groups.explode("v3", empty_as_null=False) if name == "g8" else groups

    def joining(self, name: str) -> LazyFrame:
        table, key, taken = {
            "j1": ("small", "id1", "id4"),
            "j2": ("medium", "id2", "id1 id4 id5"),
            "j3": ("medium", "id2", "id1 id4 id5"),
            "j4": ("medium", "id5", "id1 id2 id4"),
            "j5": ("big", "id3", "id1 id2 id4 id5 id6"),
        }[name]
        return self.x.join(getattr(self, table).select(key, *taken.split(), "v2"), on=key, how="left" if name == "j3" else "inner")


def checksum(column: pl.Series) -> float:
    numbers = column.str.len_chars() if column.dtype == pl.String else column.dt.day() if column.dtype == pl.Date else column
    return float(numbers.cast(pl.Float64).sum())


def main(name: str, data: str, repeats: str) -> None:
    queries = Queries(Path(data))
    query: Callable[[], LazyFrame] = (
        getattr(queries, name) if name[0] == "h" else lambda: queries.grouping(name) if name[0] == "g" else queries.joining(name))
    times = []
    for _ in range(int(repeats) + 1):
        rows = pl.DataFrame()
        began = time.perf_counter()
        rows = query().collect(engine="streaming")
        times.append(time.perf_counter() - began)
    print(times[0], min(times[1:]), rows.height, *map(checksum, rows.get_columns()))


if __name__ == "__main__":
    main(*sys.argv[1:])
