namespace DryadNet.Cluster.Tests;

[Collection(nameof(SharedCluster))]
public sealed class UntypedRowTests(SharedCluster shared)
{
    /// <summary>The columns are found on a worker, emitted classes are shipped, and whole rows cross processes.</summary>
    [Fact]
    public void RowsWithNestedAndLateProperties_AreConvertedGroupedAndPivoted()
    {
        using var folder = new TempFolder();
        DryadContext context = shared.Context;
        IEnumerable<string> lines = Enumerable.Range(0, 30_000).Select(id => $$"""{"id":{{id}},"kind":"k{{id % 3}}"}""");
        string path = folder.Write("in.jsonl", string.Join('\n', lines) + "\n" + """{"id":0.5,"kind":"k0","user":{"tags":["a"]}}""");
        string[] keys = ["kind"];

        context.ReadJsonLines<DryadRow>(path).WriteParquet(folder["out.parquet"]);
        IQueryable<DryadRow> rows = context.ReadParquet<DryadRow>(folder["out.parquet"]);
        List<DryadRow> pivot =
        [
            .. rows.Map(row => row)
                .GroupBy(row => row.Pick(keys))
                .Map(group => new DryadRow([new(group.Key.Get<string>("kind"), group.Count(row => row["user"] is null))])),
        ];

        Assert.Equal("{ id = 0.5, kind = k0, user = {\"tags\":[\"a\"]} }", rows.Last().ToString());
        Assert.Equal(["{ k0 = 10000 }", "{ k1 = 10000 }", "{ k2 = 10000 }"], pivot.Select(row => row.ToString()));
    }
}
