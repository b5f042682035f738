using System.Collections.Concurrent;
using DryadNet.Tests;

namespace DryadNet.Cluster.Tests;

/// <summary>MapAsync, MapBatches, ForEach and the asynchronous ways into and out of a job.</summary>
[Collection(nameof(Everywhere))]
public sealed class CallTests(Everywhere everywhere)
{
    private static readonly int[] Numbers = [.. Enumerable.Range(0, 3000)];

    [Fact]
    public void MapAsync_KeepsTheOrder_AndThePartitions()
    {
        everywhere.Same(Numbers, q => q.CountBy(n => n * 7 % 500).MapAsync(async (pair, _) => await Later($"{pair}"), 7).Skip(3));
        everywhere.Same(Numbers, q => q.MapAsync((n, _) => Later(-n), 3).MapAsync((n, _) => new ValueTask<int>(n % 9), 1).Order());
        everywhere.Each(context =>
            Assert.Equal(
                [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5],
                context.Range(0, 12, 6).MapAsync((n, _) => Later(n)).ApplyPerPartition((rows, index) => rows.Select(_ => index))
            )
        );
    }

    [Fact]
    public void MapAsync_ReachesItsConcurrency_AcrossTinyPartitions_AndNeverExceedsIt()
    {
        using DryadContext local = DryadContext.Local(new() { Parallelism = 2 });
        foreach (DryadContext context in (DryadContext[])[local, everywhere.OnCluster])
        {
            using var folder = new TempFolder();
            string calls = Directory.CreateDirectory(folder["calls"]).FullName,
                full = folder["full"];

            // No call ends before twelve are under way. Listing a folder is not atomic, so those that are seen are checked again.
            int most = context
                .Range(0, 48, 48)
                .MapAsync(
                    async (n, token) =>
                    {
                        await File.WriteAllTextAsync($"{calls}/{n}", "", token);
                        while (!Directory.Exists(full) && Directory.GetFiles(calls).Length < 12)
                        {
                            await Task.Delay(5, token);
                        }

                        int underWay = Directory.GetFiles(calls).Count(File.Exists);
                        Directory.CreateDirectory(full);
                        File.Delete($"{calls}/{n}");
                        return underWay;
                    },
                    maxConcurrency: 12
                )
                .Max();

            Assert.Equal(12, most);
        }
    }

    [Fact]
    public void MapAsync_CallsOnceForEachElement_AndOnlyForThoseThatATakeWants() =>
        everywhere.Each(context =>
        {
            using var folder = new TempFolder();
            string path = Directory.CreateDirectory(folder["calls"]).FullName;
            IQueryable<long> Calls(long start, int count) =>
                context
                    .Range(start, count)
                    .MapAsync(
                        (n, _) =>
                        {
                            File.WriteAllText($"{path}/{n}-{Guid.NewGuid()}", "");
                            return new ValueTask<long>(n);
                        }
                    );

            IQueryable<long> shared = Calls(0, 100);
            Assert.Equal(200, shared.Concat(shared).OrderBy(n => -n).ToList().Count);
            Assert.Equal([100, 101, 102], Calls(100, 100_000).Take(3));
            Assert.Equal(103, folder.Files().Length);
        });

    [Fact]
    public void Failures_ComeInTheirPlace_AndNameTheirOperator()
    {
        int[] divisors = [1, 2, 3, 4, 6, 0, 12, 1];
        everywhere.Same(divisors, q => q.MapAsync(async (n, _) => 12 / await Later(n)).Where(n => n < 5).Take(3));
        everywhere.Same(divisors, q => q.Select(n => 12 / n).MapAsync((n, _) => Later(n)).Where(n => n < 5).Take(3));
        IQueryable<int> source = everywhere.OnCluster.From(divisors, 4);

        Assert.Contains(
            "MapAsync(",
            Assert.Throws<DryadJobException>(() => source.MapAsync(async (n, _) => 12 / await Later(n)).Sum()).Message
        );
        Assert.Contains(
            "Select(n => (12 / n))",
            Assert.Throws<DryadJobException>(() => source.Select(n => 12 / n).MapAsync((n, _) => Later(n)).Sum()).Message
        );
        Assert.Contains("ForEach(", Assert.Throws<DryadJobException>(() => source.ForEach(n => _ = 12 / n)).Message);
    }

    [Fact]
    public void MapAsync_ThatChangesACapturedVariable_IsRefused()
    {
        List<int> seen = [];
#pragma warning disable DRYAD002
        everywhere.Refused(
            Numbers,
            q =>
                q.MapAsync(
                    async (n, _) =>
                    {
                        seen.Add(await Later(n));
                        return n;
                    }
                ),
            "changes the captured 'seen'"
        );
#pragma warning restore DRYAD002
    }

    [Fact]
    public void MapBatches_HandsOverConsecutiveElements() =>
        everywhere.Each(context =>
        {
            int[][] batches = [.. context.From(Numbers, 4).Distinct().MapBatches(64, batch => new[] { batch.ToArray() })];

            Assert.Equal(Numbers, batches.SelectMany(batch => batch));
            Assert.Equal(64, batches.Max(batch => batch.Length));
            Assert.DoesNotContain("shuffle", context.From(Numbers, 4).MapBatches(64, batch => batch).Explain());
        });

    [Fact]
    public void ForEach_RunsOnceForEachElement_AndMayChangeWhatItCaptures() =>
        everywhere.Each(context =>
        {
            var seen = new ConcurrentBag<int>();
            DryadCounter sum = context.Counter("sum");

            JobStatus status = context
                .From(Numbers, 4)
                .Distinct()
                .ForEach(n =>
                {
                    seen.Add(n);
                    sum.Add(n);
                    Console.Write("");
                });

            Assert.Equal((JobState.Succeeded, Numbers.Sum()), (status.State, status.Counters["sum"]));
            Assert.Equal(context == everywhere.OnCluster ? [] : Numbers, seen.Order());
        });

    [Fact]
    public void ForEach_RefusesAnAsyncAction() =>
        Assert.Contains(
            "MapAsync",
            Assert.Throws<ArgumentException>(() => everywhere.OnCluster.From(Numbers).ForEach(async n => await Later(n))).Message
        );

    [Fact]
    public void AsyncForms_GiveWhatTheOthersGive() =>
        everywhere.Each(context =>
            Task.Run(async () =>
                {
                    IQueryable<int> numbers = context.FromAsync(
                        Numbers.ToAsyncEnumerable().Select((int n, CancellationToken _) => Later(n)),
                        3
                    );
                    using DryadTable<int> table = await numbers.Distinct().MaterializeAsync();
                    using DryadTable<int> halved = await table.DoWhileAsync(
                        q => q.Select(n => n / 2).Distinct(),
                        (_, after) => after.Count() > 3
                    );

                    Assert.Equal(Numbers, table);
                    Assert.Equal([0, 1, 2], halved);
                    Assert.Equal(
                        Numbers,
                        await table.FoldAsync(
                            () => new List<int>(),
                            (list, n) =>
                            {
                                list.Add(n);
                                return list;
                            },
                            (a, b) => [.. a, .. b]
                        )
                    );
                    Assert.Equal("seed", await numbers.Take(0).FoldAsync(() => "seed", (text, n) => text + n, (a, b) => a + b));
                    Assert.Equal([0, 1], context.FromAsync(AsyncEnumerable.InfiniteSequence(0, 1)).Take(2));
                })
                .GetAwaiter()
                .GetResult()
        );

    private static async ValueTask<T> Later<T>(T value)
    {
        await Task.Yield();
        return value;
    }
}
