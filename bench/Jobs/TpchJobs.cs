namespace DryadNet.Bench;

/// <summary>Four queries derived from TPC-H, over Parquet, with money as decimal. The times are not comparable to TPC results.</summary>
internal static class TpchJobs
{
    private static readonly string[] Tables = ["region", "nation", "supplier", "customer", "orders", "lineitem"];

    private static readonly Job[] Cold =
    [
        Define(
            "tpch-q1",
            Q1,
            """
            SELECT l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice),
                   sum(l_extendedprice * (1 - l_discount)), sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)),
                   avg(l_quantity), avg(l_extendedprice), avg(l_discount), count(*)
            FROM lineitem WHERE l_shipdate <= DATE '1998-09-02' GROUP BY 1, 2 ORDER BY 1, 2
            """
        ),
        Define(
            "tpch-q3",
            Q3,
            """
            SELECT l_orderkey, o_orderdate, o_shippriority, sum(l_extendedprice * (1 - l_discount)) revenue
            FROM customer, orders, lineitem
            WHERE c_mktsegment = 'BUILDING' AND c_custkey = o_custkey AND l_orderkey = o_orderkey
              AND o_orderdate < DATE '1995-03-15' AND l_shipdate > DATE '1995-03-15'
            GROUP BY 1, 2, 3 ORDER BY revenue DESC, o_orderdate LIMIT 10
            """
        ),
        Define(
            "tpch-q5",
            Q5,
            """
            SELECT n_name, sum(l_extendedprice * (1 - l_discount)) revenue
            FROM customer, orders, lineitem, supplier, nation, region
            WHERE c_custkey = o_custkey AND l_orderkey = o_orderkey AND l_suppkey = s_suppkey
              AND c_nationkey = s_nationkey AND s_nationkey = n_nationkey AND n_regionkey = r_regionkey
              AND r_name = 'ASIA' AND o_orderdate >= DATE '1994-01-01' AND o_orderdate < DATE '1995-01-01'
            GROUP BY n_name ORDER BY revenue DESC
            """
        ),
        Define(
            "tpch-q18",
            Q18,
            """
            SELECT c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, quantity
            FROM customer, orders, (SELECT l_orderkey, sum(l_quantity) quantity FROM lineitem GROUP BY l_orderkey HAVING quantity > 300)
            WHERE c_custkey = o_custkey AND o_orderkey = l_orderkey
            ORDER BY o_totalprice DESC, o_orderdate LIMIT 100
            """
        ),
    ];

    public static IEnumerable<Job> All => [.. Cold, .. Cold.Select(job => job with { Name = job.Name + "-warm", WarmRuns = 10 })];

    private static Job Define(string name, Func<Database, IEnumerable<object[]>> query, string sql) =>
        new("main", name, "tpch")
        {
            DryadNet = (context, work) => query(new Database(context, work.Path)),
            Spark = name.Split('-')[1],
            DuckDB = (duck, work) => duck.Query($"WITH {string.Join(", ", Tables.Where(sql.Contains).Select(t => View(t, work)))} {sql}"),
        };

    private static string View(string table, Workload work) =>
        $"{table} AS (FROM read_parquet({DuckDatabase.Quote($"{work.Path}/{table}.parquet")}))";

    private static IEnumerable<object[]> Q1(Database db)
    {
        var last = new DateOnly(1998, 9, 2);
        var query =
            from l in db.Lines
            where l.LShipDate <= last
            group l by new { l.LReturnFlag, l.LLineStatus } into g
            orderby g.Key.LReturnFlag, g.Key.LLineStatus
            select new
            {
                g.Key,
                Quantity = g.Sum(l => l.LQuantity),
                Price = g.Sum(l => l.LExtendedPrice),
                Discounted = g.Sum(l => l.LExtendedPrice * (1 - l.LDiscount)),
                Charge = g.Sum(l => l.LExtendedPrice * (1 - l.LDiscount) * (1 + l.LTax)),
                MeanQuantity = g.Average(l => l.LQuantity),
                MeanPrice = g.Average(l => l.LExtendedPrice),
                MeanDiscount = g.Average(l => l.LDiscount),
                Count = g.Count(),
            };
        return query
            .AsEnumerable()
            .Select(r =>
                new object[]
                {
                    r.Key.LReturnFlag,
                    r.Key.LLineStatus,
                    r.Quantity,
                    r.Price,
                    r.Discounted,
                    r.Charge,
                    r.MeanQuantity,
                    r.MeanPrice,
                    r.MeanDiscount,
                    r.Count,
                }
            );
    }

    private static IEnumerable<object[]> Q3(Database db)
    {
        var day = new DateOnly(1995, 3, 15);
        var query =
            from c in db.Customers
            join o in db.Orders on c.CCustKey equals o.OCustKey
            join l in db.Lines on o.OOrderKey equals l.LOrderKey
            where c.CMktSegment == "BUILDING" && o.OOrderDate < day && l.LShipDate > day
            group l by new
            {
                l.LOrderKey,
                o.OOrderDate,
                o.OShipPriority,
            } into g
            select new { g.Key, Revenue = g.Sum(l => l.LExtendedPrice * (1 - l.LDiscount)) };
        return query
            .OrderByDescending(r => r.Revenue)
            .ThenBy(r => r.Key.OOrderDate)
            .Take(10)
            .AsEnumerable()
            .Select(r => new object[] { r.Key.LOrderKey, r.Key.OOrderDate, r.Key.OShipPriority, r.Revenue });
    }

    private static IEnumerable<object[]> Q5(Database db)
    {
        (DateOnly start, DateOnly end) = (new(1994, 1, 1), new(1995, 1, 1));
        var query =
            from c in db.Customers
            join o in db.Orders on c.CCustKey equals o.OCustKey
            join l in db.Lines on o.OOrderKey equals l.LOrderKey
            join s in db.Suppliers on new { Key = l.LSuppKey, Nation = c.CNationKey } equals new { Key = s.SSuppKey, Nation = s.SNationKey }
            join n in db.Nations on s.SNationKey equals n.NNationKey
            join r in db.Regions on n.NRegionKey equals r.RRegionKey
            where r.RName == "ASIA" && o.OOrderDate >= start && o.OOrderDate < end
            group l by n.NName into g
            select new { Nation = g.Key, Revenue = g.Sum(l => l.LExtendedPrice * (1 - l.LDiscount)) };
        return query.OrderByDescending(r => r.Revenue).AsEnumerable().Select(r => new object[] { r.Nation, r.Revenue });
    }

    private static IEnumerable<object[]> Q18(Database db)
    {
        var large = db
            .Lines.GroupBy(l => l.LOrderKey)
            .Select(g => new { Order = g.Key, Quantity = g.Sum(l => l.LQuantity) })
            .Where(g => g.Quantity > 300);
        var query =
            from c in db.Customers
            join o in db.Orders on c.CCustKey equals o.OCustKey
            join l in large on o.OOrderKey equals l.Order
            orderby o.OTotalPrice descending, o.OOrderDate
            select new
            {
                c.CName,
                c.CCustKey,
                o.OOrderKey,
                o.OOrderDate,
                o.OTotalPrice,
                l.Quantity,
            };
        return query
            .Take(100)
            .AsEnumerable()
            .Select(r => new object[] { r.CName, r.CCustKey, r.OOrderKey, r.OOrderDate, r.OTotalPrice, r.Quantity });
    }

    private sealed class Database(DryadContext context, string folder)
    {
        public IQueryable<Region> Regions => context.ReadParquet<Region>($"{folder}/region.parquet");
        public IQueryable<Nation> Nations => context.ReadParquet<Nation>($"{folder}/nation.parquet");
        public IQueryable<Supplier> Suppliers => context.ReadParquet<Supplier>($"{folder}/supplier.parquet");
        public IQueryable<Customer> Customers => context.ReadParquet<Customer>($"{folder}/customer.parquet");
        public IQueryable<Order> Orders => context.ReadParquet<Order>($"{folder}/orders.parquet");
        public IQueryable<Line> Lines => context.ReadParquet<Line>($"{folder}/lineitem.parquet");
    }

    private sealed record Region(long RRegionKey, string RName);

    private sealed record Nation(long NNationKey, string NName, long NRegionKey);

    private sealed record Supplier(long SSuppKey, long SNationKey);

    private sealed record Customer(long CCustKey, string CName, long CNationKey, string CMktSegment);

    private sealed record Order(long OOrderKey, long OCustKey, DateOnly OOrderDate, decimal OTotalPrice, int OShipPriority);

    private sealed record Line(
        long LOrderKey,
        long LSuppKey,
        decimal LQuantity,
        decimal LExtendedPrice,
        decimal LDiscount,
        decimal LTax,
        string LReturnFlag,
        string LLineStatus,
        DateOnly LShipDate
    );
}
