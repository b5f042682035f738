using System.Linq.Expressions;

namespace DryadNet.Tests.Jobs;

/// <summary>These count what the whole process holds, so they run alone.</summary>
[Collection(nameof(ScaleTests))]
[CollectionDefinition(nameof(ScaleTests), DisableParallelization = true)]
public sealed class ScaleTests
{
    [Fact]
    public void KeysThatShareAHashPartition_StillSpillEvenly()
    {
        using DryadContext context = Contexts.Create(Contexts.Tight with { PartitionBytes = null });
        IQueryable<long> keys = context.Range(0, 400_000).Select(n => n / 2 * 1024).HashPartition(n => n, 2);
        Assert.Equal(200_000, keys.GroupBy(n => n).Count(g => g.Count() == 2));
        Assert.Equal(800_000, keys.Join(keys, a => a, b => b, (a, b) => a).Count());
    }

    [Fact]
    public void TwoThousandByTwoThousandPartitions_KeepFewFilesOpen()
    {
        Assert.SkipUnless(OperatingSystem.IsLinux(), "Open files are counted in /proc.");
        using DryadContext context = Contexts.InProcess(new() { MemoryBytes = 4 << 20 });
        List<int> sizes =
        [
            .. context
                .Range(0, 1_000_000, 2000)
                .Map(CheckOpenFiles)
                .HashPartition(n => n, 2000)
                .Map(CheckOpenFiles)
                .ApplyPerPartition((part, _) => new[] { part.Count() }),
        ];
        Assert.Equal((2000, 1_000_000), (sizes.Count, sizes.Sum()));
    }

    [Fact]
    public void ManyMoreQueriesThanTheCacheHolds_LeaveFewAssembliesLoaded() => LeaveFewAssembliesLoaded(queries: 320);

    [Fact(Explicit = true)]
    [Trait("Runs", "OnRequest")]
    public void AThousandDifferentQueries_LeaveFewAssembliesLoaded() => LeaveFewAssembliesLoaded(queries: 1000);

    private static void LeaveFewAssembliesLoaded(int queries)
    {
        using DryadContext context = Contexts.InProcess();
        int before = LoadedAssemblies();
        AppContext.SetSwitch(Planner.Compilation.GeneratedLoadContext.KeepLoadedSwitch, false);
        try
        {
            RunDifferentQueries(context.From([1]), queries);
        }
        finally
        {
            AppContext.SetSwitch(Planner.Compilation.GeneratedLoadContext.KeepLoadedSwitch, true);
        }

        Assert.InRange(LoadedAssemblies() - before, int.MinValue, 200);
    }

    private static void RunDifferentQueries(IQueryable<int> one, int count)
    {
        for (int shape = 0; shape < count; shape++)
        {
            // The bits of the number choose the operators, so no two queries share their code.
            ParameterExpression n = Expression.Parameter(typeof(int));
            Expression body = Enumerable
                .Range(0, 10)
                .Aggregate((Expression)n, (sum, bit) => ((shape >> bit) & 1) == 1 ? Expression.Add(sum, n) : Expression.Multiply(sum, n));
            Assert.Equal([1 + int.PopCount(shape)], one.Select(Expression.Lambda<Func<int, int>>(body, n)));
        }
    }

    private static long CheckOpenFiles(long n)
    {
        Assert.True(n % 10_000 != 0 || Directory.GetFileSystemEntries("/proc/self/fd").Length < 1024, "Too many files are open.");
        return n;
    }

    private static int LoadedAssemblies()
    {
        // Unloading takes several collections.
        for (int i = 0; i < 5; i++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }

        return AppDomain.CurrentDomain.GetAssemblies().Length;
    }
}
