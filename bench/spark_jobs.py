#!/usr/bin/env python3
"""Runs one job of the main suite on Spark in local mode, and leaves report.json in the current folder.

usage: spark_jobs.py JOB INPUT THREADS

The plans are tuned by hand, and the clock starts once the session is up. Both favour Spark.
"""
import json
import os
import resource
import sys
import time
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.functions import col

Rows = Sequence[Sequence[object]]
ROUNDS = 10
DAMPING = 0.85


class Jobs:
    def __init__(self, spark: SparkSession, path: str) -> None:
        self.spark = spark
        self.path = path

    def table(self, name: str) -> DataFrame:
        return self.spark.read.parquet(f"{self.path}/{name}.parquet")

    @staticmethod
    def revenue() -> Column:
        return col("l_extendedprice") * (1 - col("l_discount"))

    def terasort(self) -> Rows:
        self.spark.conf.set("spark.sql.shuffle.partitions", 16)
        self.spark.read.text(self.path, lineSep="\r\n").orderBy("value").write.text("output", lineSep="\r\n")
        return []

    def wordcount(self) -> Rows:
        words = self.spark.read.text(self.path).select(F.explode(F.split("value", " ")).alias("word"))
        return words.groupBy("word").count().orderBy(F.desc("count"), "word").limit(10).collect()

    def pagerank(self) -> Rows:
        # Links are partitioned by target once and ranks are broadcast, so the loop never shuffles.
        edges = self.spark.read.csv(self.path, "src int, dst int", sep="\t").repartition("dst").cache()
        count = edges.agg(F.max(F.greatest("src", "dst"))).collect()[0][0] + 1
        degrees = edges.groupBy(col("src").alias("id")).agg(F.count("*").alias("degree")).hint("shuffle_hash")
        nodes = self.spark.range(count).select(col("id").cast("int").alias("id")).join(degrees, "id", "left").cache()
        ranks = nodes.withColumn("score", F.lit(1 / count))
        for _ in range(ROUNDS):
            lost = ranks.where(col("degree").isNull()).agg(F.sum("score")).collect()[0][0] or 0
            shares = ranks.select(col("id").alias("src"), (col("score") / col("degree")).alias("share"))
            got = edges.join(F.broadcast(shares), "src").groupBy("dst").agg(F.sum("share").alias("got"))
            score = (1 - DAMPING + DAMPING * lost) / count + DAMPING * F.coalesce("got", F.lit(0.0))
            joined = nodes.join(got.hint("shuffle_hash"), col("id") == col("dst"), "left")
            ranks = joined.select("id", "degree", score.alias("score")).localCheckpoint()
        return ranks.select("id", "score").orderBy(F.desc("score"), "id").limit(10).collect()

    def groupby(self) -> Rows:
        self.spark.conf.set("spark.sql.shuffle.partitions", 16)
        rows = self.spark.read.csv(self.path, "id int, category string, amount double", header=True)
        groups = rows.groupBy("id").agg(F.sum("amount").alias("total"), F.count("*").alias("n"))
        cents = (col("total") * 100 + 0.25).cast("long")
        return groups.agg(F.count("*"), F.sum(col("id") * col("n")), F.sum(cents), F.max("total")).collect()

    def q1(self) -> Rows:
        # Spark's own average of decimals keeps six places, too few to compare.
        means = [F.sum(name).cast("double") / F.count("*") for name in ("l_quantity", "l_extendedprice", "l_discount")]
        sums = [F.sum(value) for value in ("l_quantity", "l_extendedprice", self.revenue(), self.revenue() * (1 + col("l_tax")))]
        lines = self.table("lineitem").where(col("l_shipdate") <= date(1998, 9, 2))
        groups = lines.groupBy("l_returnflag", "l_linestatus").agg(*sums, *means, F.count("*"))
        return groups.orderBy("l_returnflag", "l_linestatus").limit(100).collect()

    def q3(self) -> Rows:
        day = date(1995, 3, 15)
        customers = self.table("customer").where(col("c_mktsegment") == "BUILDING")
        orders = self.table("orders").where(col("o_orderdate") < day).join(F.broadcast(customers), col("c_custkey") == col("o_custkey"))
        lines = self.table("lineitem").where(col("l_shipdate") > day).join(F.broadcast(orders), col("l_orderkey") == col("o_orderkey"))
        groups = lines.groupBy("l_orderkey", "o_orderdate", "o_shippriority").agg(F.sum(self.revenue()).alias("revenue"))
        return groups.orderBy(F.desc("revenue"), "o_orderdate").limit(10).collect()

    def q5(self) -> Rows:
        asia = self.table("region").where(col("r_name") == "ASIA")
        nations = self.table("nation").join(F.broadcast(asia), col("n_regionkey") == col("r_regionkey"))
        customers = self.table("customer").join(F.broadcast(nations), col("c_nationkey") == col("n_nationkey"))
        orders = self.table("orders").where(col("o_orderdate").between(date(1994, 1, 1), date(1994, 12, 31)))
        orders = orders.join(F.broadcast(customers), col("c_custkey") == col("o_custkey"))
        lines = self.table("lineitem").join(F.broadcast(orders), col("l_orderkey") == col("o_orderkey"))
        local = (col("l_suppkey") == col("s_suppkey")) & (col("c_nationkey") == col("s_nationkey"))
        groups = lines.join(F.broadcast(self.table("supplier")), local).groupBy("n_name").agg(F.sum(self.revenue()).alias("revenue"))
        return groups.orderBy(F.desc("revenue")).limit(100).collect()

    def q18(self) -> Rows:
        large = self.table("lineitem").groupBy("l_orderkey").agg(F.sum("l_quantity").alias("quantity")).where(col("quantity") > 300)
        orders = self.table("orders").join(F.broadcast(large), col("o_orderkey") == col("l_orderkey"))
        rows = self.table("customer").join(F.broadcast(orders), col("c_custkey") == col("o_custkey"))
        rows = rows.select("c_name", "c_custkey", "o_orderkey", "o_orderdate", "o_totalprice", "quantity")
        return rows.orderBy(F.desc("o_totalprice"), "o_orderdate").limit(100).collect()


def main(job: str, path: str, threads: str) -> None:
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings: dict[str, str | int | bool] = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": "8g",
        "spark.driver.extraJavaOptions": "-XX:+UseParallelGC -Xms8g",
        "spark.local.dir": os.getcwd(),
        "spark.log.level": "ERROR",
        "spark.python.sql.dataFrameDebugging.enabled": False,
        "spark.shuffle.compress": False,
        "spark.sql.adaptive.enabled": False,
        "spark.sql.shuffle.partitions": threads,
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
    }
    spark = SparkSession.builder.master(f"local[{threads}]").config(map=settings).getOrCreate()
    query: Callable[[], Rows] = getattr(Jobs(spark, path), job)
    began = time.perf_counter()
    rows = query()
    seconds = time.perf_counter() - began

    # A child's peak memory is known once it has been waited for.
    jvm = spark.sparkContext._gateway.proc
    spark.stop()
    jvm.stdin.close()
    jvm.wait()
    report = {
        "Seconds": seconds,
        "PeakBytes": resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024,
        "Answer": ["|".join(str(value) for value in row) for row in rows],
    }
    Path("report.json").write_text(json.dumps(report))


if __name__ == "__main__":
    main(*sys.argv[1:])
