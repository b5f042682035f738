using System.Collections.Concurrent;

namespace DryadNet.Tests;

/// <summary>One local context that serves many queries at once, and loops that read a result while it is made.</summary>
public sealed class ServingTests : IDisposable
{
    private static readonly TimeSpan Patience = TimeSpan.FromMinutes(2);

    private readonly TempFolder _scratch = new();
    private readonly WorkerLocal<Scene> _shared = new(() => new Scene());
    private readonly Scene _scene;

    public ServingTests() => _scene = _shared.Value;

    public void Dispose()
    {
        _scene.Open.TrySetResult();
        _scratch.Dispose();
    }

    [Theory]
    [InlineData(1)]
    [InlineData(2)]
    public async Task SmallQuery_IsAnswered_WhileLongVerticesHoldEverySlot(int slots)
    {
        WorkerLocal<Scene> scene = _shared;
        using DryadContext context = Local(slots);
        Task<long> slow = Task.Factory.StartNew(
            () => context.Range(0, 8, 8).Sum(n => HoldFrom(scene.Value, n, 0)),
            TaskCreationOptions.LongRunning
        );
        Assert.True(SpinWait.SpinUntil(() => _scene.Held == slots || slow.IsCompleted, Patience));

        Assert.Equal([0, 1, 2], context.Range(0, 100, 4).GroupBy(n => n % 3).Select(g => g.Key));
        Assert.Equal(slots, _scene.Held);

        _scene.Open.TrySetResult();
        Assert.Equal(28, await slow);
    }

    [Fact]
    public void ManyJobsAtOnce_AllGetTheirAnswers_InLittleMemory()
    {
        using DryadContext context = Local(2, memoryBytes: 1 << 20);
        long[] counts = new long[24];
        Thread[] threads =
        [
            .. Enumerable
                .Range(0, counts.Length)
                .Select(i => new Thread(() => counts[i] = context.Range(0, 20_000 + i, 3).Select(n => -n).Order().AsEnumerable().Count())),
        ];
        Array.ForEach(threads, thread => thread.Start());
        Array.ForEach(threads, thread => thread.Join());
        Assert.Equal(Enumerable.Range(20_000, counts.Length).Select(count => (long)count), counts);
    }

    [Fact]
    public void FirstRow_Arrives_BeforeTheSecondIsMade()
    {
        WorkerLocal<Scene> scene = _shared;
        using DryadContext context = Local(2);
        using IEnumerator<long> rows = context.Range(0, 1000, 1).Select(n => HoldFrom(scene.Value, n, 1)).GetEnumerator();
        Assert.True(rows.MoveNext());
        Assert.Equal((0, false), (rows.Current, _scene.GaveUp));
        _scene.Open.TrySetResult();
    }

    [Fact]
    public void LoopThatStops_StopsTheJob_AndLeavesItsSlotsToOthers()
    {
        WorkerLocal<Scene> scene = _shared;
        using DryadContext context = Local(2);
        IQueryable<long> endless = context.Range(0, long.MaxValue, 1).Select(n => Note(scene.Value, n));
        List<IEnumerator<long>> loops = [.. Enumerable.Range(0, 12).Select(_ => endless.GetEnumerator())];
        Assert.All(loops, loop => Assert.True(loop.MoveNext()));
        Assert.Equal(45, context.Range(0, 10).Sum());

        for (long expected = 1; expected < 3_000_000; expected++)
        {
            Assert.True(loops[0].MoveNext() && loops[0].Current == expected);
            Assert.True(_scene.Highest < expected + 1_000_000);
        }

        loops.ForEach(loop => loop.Dispose());
    }

    [Theory]
    [InlineData(10, null)]
    [InlineData(60_000, 1L << 20)]
    public void AttemptThatFails_AfterItsRowsWereRead_IsRepeatedWithoutThem(int failsAt, long? memoryBytes)
    {
        WorkerLocal<Scene> scene = _shared;
        using DryadContext context = Local(1, memoryBytes);
        List<string> seen = [];
        foreach (string row in context.Range(0, 100_000, 1).Select(n => "row " + FailOnce(scene.Value, n, failsAt, 0)))
        {
            _scene.Open.TrySetResult();
            seen.Add(row);
        }

        Assert.Equal(1, _scene.Failures);
        Assert.Equal(Enumerable.Range(0, 100_000).Select(n => $"row {n}"), seen);
    }

    [Fact]
    public void AttemptThatGivesOtherRows_ThanWereRead_FailsTheJob()
    {
        WorkerLocal<Scene> scene = _shared;
        using DryadContext context = Local(1);
        DryadJobException error = Assert.Throws<DryadJobException>(() =>
        {
            foreach (long _ in context.Range(0, 100, 1).Select(n => FailOnce(scene.Value, n, 10, 1)))
            {
                _scene.Open.TrySetResult();
            }
        });
        Assert.Matches("differ from those that were already delivered.*The disk hiccuped", error.Message);
    }

    [Fact]
    public void FunctionThatReadsItsPartition_OnAnotherThread_LosesNoRows()
    {
        using DryadContext context = Local(1);
        long expected = 0;
        foreach (long row in context.Range(0, 3_000_000, 1).ApplyPerPartition((rows, _) => ReadAhead(rows)))
        {
            Assert.True(row == expected++);
        }

        Assert.Equal(3_000_000, expected);
    }

    [Fact]
    public void LoopInALambda_RunsOneVertexAtATime_InTheSlotThatItBorrows()
    {
        WorkerLocal<Scene> scene = _shared;
        using DryadContext context = Local(2, memoryBytes: 1 << 20);
        _scene.Inner = context.Range(0, 400_000, 4).Select(n => Note(scene.Value, n));
        Assert.Equal([true, true], context.Range(0, 2, 2).Select(_ => StaysInTheFirstVertex(scene.Value)));
    }

    [Theory]
    [InlineData(false, "Range")]
    [InlineData(true, "rehearsal.parquet")]
    public void Rehearsal_GetsAsFarAsAPlan(bool readsParquet, string source) => Assert.Contains(source, Engine.Rehearsal.Run(readsParquet));

    [Fact]
    public void JobThatDoesNotPrint_LeavesTheConsoleAlone()
    {
        using DryadContext context = DryadContext.Local(new() { JobsDirectory = _scratch.Path });
        Assert.False(context.Range(0, 1).Select(_ => Watching.AttemptConsole.OfCaller != null).Single());
    }

    private static long HoldFrom(Scene scene, long n, long first)
    {
        if (n >= first)
        {
            Interlocked.Increment(ref scene.Held);
            scene.GaveUp |= !scene.Open.Task.Wait(Patience);
        }

        return n;
    }

    private static long Note(Scene scene, long n)
    {
        if (n % 1000 == 0 && n > scene.Highest)
        {
            scene.Highest = n;
        }

        return n;
    }

    private static IEnumerable<long> ReadAhead(IEnumerable<long> rows)
    {
        using var queue = new BlockingCollection<long[]>(16);
        Task reader = Task.Run(() =>
        {
            try
            {
                foreach (long[] chunk in rows.Chunk(500))
                {
                    queue.Add(chunk);
                }
            }
            finally
            {
                queue.CompleteAdding();
            }
        });
        foreach (long row in queue.GetConsumingEnumerable().SelectMany(chunk => chunk))
        {
            yield return row;
        }

        reader.Wait();
    }

    /// <summary>Both slots are held from before either inner loop starts until both have been judged.</summary>
    private static bool StaysInTheFirstVertex(Scene scene)
    {
        void Meet(int count)
        {
            Interlocked.Increment(ref scene.Held);
            SpinWait.SpinUntil(() => scene.Held >= count, Patience);
        }

        // Time for the vertex to get ahead and wait.
        static bool Linger(long n) => n > 0 || !SpinWait.SpinUntil(() => false, 200);

        Meet(2);
        bool stayed = scene.Inner.AsEnumerable().Take(50_000).All(n => Linger(n) && scene.Highest < 100_000);
        Meet(4);
        return stayed;
    }

    /// <summary>Fails once the loop has seen a row. Later attempts add <paramref name="drift"/> to each row.</summary>
    private static long FailOnce(Scene scene, long n, long at, long drift)
    {
        if (n == at && scene.Failures == 0 && scene.Open.Task.Wait(Patience))
        {
            scene.Failures++;
            throw new IOException("The disk hiccuped.");
        }

        return n + (scene.Failures * drift);
    }

    private DryadContext Local(int slots, long? memoryBytes = null) =>
        DryadContext.Local(
            new()
            {
                Parallelism = slots,
                MemoryBytes = memoryBytes,
                ScratchDirectory = _scratch.Path,
            }
        );

    private sealed class Scene
    {
        public readonly TaskCompletionSource Open = new();
        public volatile int Held;
        public volatile int Failures;
        public volatile bool GaveUp;
        public long Highest;
        public IQueryable<long> Inner;
    }
}
