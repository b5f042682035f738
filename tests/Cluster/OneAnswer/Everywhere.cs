using DryadNet.Tests;

namespace DryadNet.Cluster.Tests;

/// <summary>
/// Runs a case in the debug context, locally, locally with a budget that forces spills, and on two workers that have as little memory
/// and another time zone and culture than the client. The tests of this collection run one at a time, so they may set statics.
/// </summary>
[CollectionDefinition(nameof(Everywhere))]
public sealed class Everywhere : ICollectionFixture<Everywhere>, IDisposable
{
    private static readonly string[] Abroad = ["env", "TZ=Asia/Kathmandu", "LC_ALL=tr_TR.UTF-8", "LANG=tr_TR.UTF-8"];

    private readonly List<(string Name, DryadContext Context)> _contexts = [];

    public Everywhere()
    {
        try
        {
            Cluster.StartWorker("worker-1", memory: "2MB", under: Abroad);
            Cluster.StartWorker("worker-2", memory: "2MB", under: Abroad);
            Cluster.WaitForWorkers(2);
            _contexts.Add(("debug", DryadContext.Debug()));
            _contexts.Add(("local", DryadContext.Local()));
            _contexts.Add(
                (
                    "spilling",
                    DryadContext.Local(
                        new()
                        {
                            MemoryBytes = 256 << 10,
                            PartitionBytes = 16 << 10,
                            Parallelism = 2,
                        }
                    )
                )
            );
            _contexts.Add(("cluster", Cluster.Connect(TestCluster.Predictable with { PartitionBytes = 64 << 10 })));
        }
        catch
        {
            Dispose();
            throw;
        }
    }

    internal TestCluster Cluster { get; } = new(workers: 0);

    public DryadContext OnCluster => _contexts[^1].Context;

    /// <summary>Runs a test in each context, and says in which it failed.</summary>
    public void Each(Action<DryadContext> test)
    {
        foreach ((string name, DryadContext context) in _contexts)
        {
            try
            {
                test(context);
            }
            catch (Exception error)
            {
                throw new InvalidOperationException($"In the {name} context: {error.Message}", error);
            }
        }
    }

    /// <summary>The elements, in order, or the value that LINQ to Objects gives.</summary>
    public void Same<T>(IEnumerable<T> data, Func<IQueryable<T>, object> query) => Compare(data, query, ordered: true);

    /// <summary>The elements that LINQ to Objects gives, in any order.</summary>
    public void SameElements<T>(IEnumerable<T> data, Func<IQueryable<T>, IQueryable> query) => Compare(data, query, ordered: false);

    /// <summary>A <see cref="DryadPlanException"/> in the same words in each context, with these among them.</summary>
    public void Refused<T>(IEnumerable<T> data, Func<IQueryable<T>, object> query, params string[] mentions)
    {
        string first = null;
        Each(context =>
        {
            Outcome outcome = Outcome.Of(() => query(context.From(data, 4)));
            Assert.True(outcome.Error is DryadPlanException, $"Expected a refusal, but got {outcome.Error?.ToString() ?? outcome.Text}");
            Assert.Equal(first ??= outcome.Error.Message, outcome.Error.Message);
            Assert.All(mentions, mention => Assert.True(first.Contains(mention), $"'{mention}' is not in: {first}"));
        });
    }

    public void Dispose()
    {
        _contexts.ForEach(entry => entry.Context.Dispose());
        Cluster.Dispose();
    }

    private void Compare<T>(IEnumerable<T> data, Func<IQueryable<T>, object> query, bool ordered)
    {
        Outcome expected = Outcome.Of(() => query(data.AsQueryable()), ordered);
        Assert.True(expected.Error is null, $"LINQ to Objects threw {expected.Error}");
        Each(context =>
        {
            string difference = Outcome.Of(() => query(context.From(data, 4)), ordered).Difference(expected);
            Assert.True(difference is null, difference);
        });
    }
}
