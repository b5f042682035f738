using System.Linq.Expressions;

namespace DryadNet.Cluster.Tests;

/// <summary>Jobs of different clients on one cluster.</summary>
[Collection(nameof(SharedCluster))]
public sealed class SharingTests(SharedCluster shared)
{
    [Fact]
    public void SlotsThatComeFree_GoToTheJobWithTheFewest()
    {
        TestCluster cluster = shared.Cluster;
        using DryadContext one = cluster.Connect(),
            other = cluster.Connect();
        using DryadTable<long> rows = one.Range(0, 900, 9).Materialize(),
            otherRows = other.Range(0, 300, 3).Materialize();
        (Gate first, Gate older, Gate newer) = (cluster.NewGate(), cluster.NewGate(), cluster.NewGate());

        Task<long> large = Eventually.Start(() =>
            rows.ApplyPerPartition((part, _) => first.Marks(Gate.Held).Length < 3 ? first.Hold(part) : older.Hold(part)).Sum()
        );
        first.WaitForHeld(3);
        Task<long> small = Eventually.Start(() => otherRows.ApplyPerPartition((part, _) => newer.Hold(part)).Sum());
        Eventually.Holds(() => cluster.Jobs()[^1].Status.State == JobState.Queued, "the second job");
        first.Open();
        Eventually.Holds(() => older.Marks(Gate.Held).Length + newer.Marks(Gate.Held).Length == 3, "the slots to fill again");
        (int Older, int Newer) shares = (older.Marks(Gate.Held).Length, newer.Marks(Gate.Held).Length);
        older.Open();
        newer.Open();

        Assert.Equal((2, 1), shares);
        Assert.Equal((Gate.Numbers(900).Sum(), Gate.Numbers(300).Sum()), (large.Outcome(), small.Outcome()));
    }

    [Fact]
    public void JobThatAsksForBillionsOfPartitions_FailsAlone()
    {
        // A call that is built by hand gets past the operator's own check, so the head has to refuse it.
        IQueryable<long> numbers = shared.Context.Range(0, 10);
        var call = (MethodCallExpression)numbers.HashPartition(n => n, 2).Expression;
        call = call.Update(null, [.. call.Arguments.Take(2), Expression.Constant(int.MaxValue, typeof(int?)), call.Arguments[3]]);

        var error = Assert.Throws<DryadJobException>(() => numbers.Provider.CreateQuery<long>(call).Materialize());

        Assert.Contains("the limit is 1048576", error.Message);
        Assert.Equal(45, shared.Context.Range(0, 10).Sum());
    }
}
