namespace DryadNet.Cluster.Tests;

/// <summary>Racing jobs stage blocks for one entry of the log, and the winner's commit discards those of the others.</summary>
public sealed class DeltaOnAzureTests
{
    [Fact]
    public void RacingAppends_AllLand_AndAnUpsertFollows()
    {
        using var container = new AzuriteContainer();
        using DryadContext context = DryadContext.Local();
        string table = $"{container.AbfssUri}table/";
        var append = new WriteOptions { Mode = WriteMode.Append };
        context.From([new Item(0, "old")]).WriteDelta(table, append);

        Task<JobStatus>[] jobs =
        [
            .. Enumerable.Range(1, 8).Select(id => Eventually.Start(() => context.From([new Item(id, "old")]).WriteDelta(table, append))),
        ];
        Array.ForEach(jobs, job => job.Outcome());
        context.From([new Item(3, "new")]).UpsertDelta(table, new(nameof(Item.Id)));

        Assert.Equal(
            Enumerable.Range(0, 9).Select(id => new Item(id, id == 3 ? "new" : "old")),
            context.ReadDelta<Item>(table).AsEnumerable().OrderBy(item => item.Id)
        );
    }

    private sealed record Item(int Id, string Name);
}
