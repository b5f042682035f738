using DryadNet.Jobs;
using DryadNet.Monitoring;

namespace DryadNet.Browser.Tests;

/// <summary>What a scan says that it skipped.</summary>
public sealed class ProfileScanTests : IDisposable
{
    /// <summary>The most rows that DryadNet writes into one row group.</summary>
    internal const int GroupRows = 1 << 18;

    private readonly LocalJobs _jobs = new();

    private OperatorProfile Scan => Assert.Single(_jobs.Operators, line => line.Skipped is not null);

    public void Dispose() => _jobs.Dispose();

    /// <summary>One file of four row groups, sorted by Id.</summary>
    internal static string WriteSorted(string path)
    {
        using DryadContext context = DryadContext.Local(new() { Parallelism = 1, RecordJobs = false });
        context.Range(0, 4 * GroupRows, 1).Select(n => new Sale(n, (int)(n % 4))).WriteParquet(path);
        return path;
    }

    [Theory]
    [InlineData(null)]
    [InlineData(64L << 10)]
    [InlineData(1L << 30)]
    public void RowGroupsAndPages_AreEachSkippedOnce_HoweverTheFileIsSplit(long? partitionBytes)
    {
        using DryadContext context = _jobs.Open(new() { Parallelism = 2, PartitionBytes = partitionBytes });
        IQueryable<Sale> sales = context.ReadParquet<Sale>(WriteSorted(_jobs.Folder["sales.parquet"]));

        Assert.Equal(20, sales.Count(sale => sale.Id < 10 || (sale.Id >= 2 * GroupRows && sale.Id < (2 * GroupRows) + 10)));

        SkippedData skipped = Scan.Skipped.Value;
        Assert.Equal((0, 2), (skipped.Files, skipped.RowGroups));
        Assert.Equal(4 * GroupRows, skipped.Rows + Scan.RowsOut);
        Assert.InRange(Scan.RowsOut.Value, 20, GroupRows);

        Assert.Equal(4 * GroupRows, sales.Count(sale => sale.Shop >= 0));
        Assert.Null(Scan.Remark());
    }

    [Theory]
    [InlineData("parquet")]
    [InlineData("csv")]
    [InlineData("delta")]
    [InlineData("table")]
    public void FilesOfOtherPartitions_AreSkipped(string format)
    {
        using DryadContext context = _jobs.Open(new() { Parallelism = 1 });
        IQueryable<Sale> sales = context.Range(0, 400, 1).Select(n => new Sale(n, (int)(n % 4)));
        (string folder, WriteOptions write) = (_jobs.Folder["sales"] + "/", new() { PartitionBy = [nameof(Sale.Shop)] });
        _ = format switch
        {
            "parquet" => sales.WriteParquet(folder, write),
            "csv" => sales.WriteCsv(folder, write: write),
            "delta" => sales.WriteDelta(folder, write),
            _ => (object)sales.ToDryadTable(folder, write),
        };
        IQueryable<Sale> read = format switch
        {
            "parquet" => context.ReadParquet<Sale>(folder),
            "csv" => context.ReadCsv<Sale>(folder),
            "delta" => context.ReadDelta<Sale>(folder),
            _ => context.GetTable<Sale>(folder),
        };

        Assert.Equal(100, read.Count(sale => sale.Shop == 2));

        Assert.Equal(("skipped 3 files", 100), (Scan.Remark(), Scan.RowsOut));
    }

    [Fact]
    public void BadRows_AreSkipped()
    {
        using DryadContext context = _jobs.Open();
        string path = _jobs.Folder.Write("sales.csv", "Id,Shop\n1,1\ntwo,2\n3,3\n");

        Assert.Equal([1, 3], context.ReadCsv<Sale>(path, new() { SkipBadRows = true }).OrderBy(sale => sale.Id).Select(sale => sale.Id));

        Assert.Equal(("skipped 1 bad row", 2), (Scan.Remark(), Scan.RowsOut));
    }

    public sealed record Sale(long Id, int Shop);
}
