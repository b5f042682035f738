using System.Runtime.CompilerServices;

namespace DryadNet.Cluster.Tests;

[Collection(nameof(SharedCluster))]
public sealed class BadUserCodeTests(SharedCluster shared)
{
    private readonly TestCluster _cluster = shared.Cluster;

    [Theory]
    [InlineData("overflow", "Stack overflow", nameof(Recurse))]
    [InlineData("exit", "exited with code 42", "")]
    [InlineData("thread", "on a thread of its own", "")]
    public void CodeThatKillsItsProcess_FailsTheJobWithTheCause_AndTheDaemonsLive(string how, string cause, string frame)
    {
        int[] daemons = [.. _cluster.Workers().Select(worker => worker.Pid)];

        var error = Assert.Throws<DryadJobException>(() => shared.Context.Range(0, 1).Select(n => Die(how, n)).ToArray());

        Assert.Contains(cause, error.Message);
        Assert.Contains(frame, error.InnerException.StackTrace ?? "");
        Assert.Equal(daemons, _cluster.Workers().Select(worker => worker.Pid));
        Assert.Equal(45, shared.Context.Range(0, 10).Sum());
    }

    [Fact]
    public void CrashBesideAnotherAttempt_CountsAgainstNeither_AndBothRetryAlone()
    {
        using var cluster = new TestCluster(workers: 1, slots: 2);
        using DryadContext context = cluster.Connect(TestCluster.Predictable with { MaxAttempts = 1 });
        Gate gate = cluster.NewGate();

        int[] processes = [.. context.Range(0, 2, 2).Select(n => CrashOnceWhenBothRun(gate, n))];

        Assert.NotEqual(processes[0], processes[1]);
    }

    [Fact]
    public void ExceptionThatRepeatsOnAnotherWorker_FailsTheJobAtOnce_WithItsTypeAndStack()
    {
        Gate gate = _cluster.NewGate();

        var error = Assert.Throws<DryadJobException>(() => shared.Context.Range(0, 1).Select(n => Refuse(gate.Mark("ran", n))).ToArray());

        Assert.Equal(2, gate.Marks("ran").Length);
        Assert.Distinct(gate.Marks("ran"));
        Assert.Equal("No 0.", Assert.IsType<RefusedException>(error.InnerException).Message);
        Assert.Contains($"{nameof(BadUserCodeTests)}.cs:line", error.InnerException.StackTrace);
        _cluster.AssertNothingLeft();
    }

    [Fact]
    public void WorkerThatFailsEveryVertexAtOnce_IsSetAside_BeforeItUsesUpTheirAttempts()
    {
        using var cluster = new TestCluster(workers: 2);
        using DryadContext context = cluster.Connect(TestCluster.Predictable with { MaxAttempts = 2 });
        Gate gate = cluster.NewGate();

        long sum = context.Range(0, 40, 40).Select(n => Gate.Worker == "worker-2" ? Refuse(gate.Mark("failed", n)) : Dawdle(gate, n)).Sum();

        Assert.Equal(780, sum);
        Assert.InRange(gate.Marks("failed").Length, 1, 4);
    }

    [Fact]
    public void ForeachOverOneQuery_RunsAnother_WithoutDeadlock()
    {
        using DryadContext context = _cluster.Connect();
        List<long> sums = [];

        foreach (long count in context.Range(1, 20, 20))
        {
            sums.Add(context.Range(0, count, 3).Sum());
        }

        Assert.Equal(Enumerable.Range(1, 20).Select(count => Gate.Numbers(count).Sum()), sums);
    }

    private static long Refuse(long number) => throw new RefusedException($"No {number}.");

    // The healthy worker must not finish the job before the other has started.
    private static long Dawdle(Gate gate, long number)
    {
        SpinWait.SpinUntil(() => gate.Marks("failed").Length > 0);
        Thread.Sleep(20);
        return number;
    }

    private static long Die(string how, long number)
    {
        if (how == "exit")
        {
            Environment.Exit(42);
        }

        var thread = new Thread(() =>
            _ = how == "overflow" ? Recurse(number) : throw new RefusedException("Thrown on a thread of its own.")
        );
        thread.Start();
        thread.Join();
        return number;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static long Recurse(long depth)
    {
        Span<long> frame = stackalloc long[4096];
        return depth < 0 ? 0 : Recurse(depth + 1) + frame[(int)(depth % frame.Length)];
    }

    private static int CrashOnceWhenBothRun(Gate gate, long number)
    {
        if (gate.Marks("crashed") is [])
        {
            gate.Hold(number, when: number == 0);
            SpinWait.SpinUntil(() => gate.Marks(Gate.Held).Length > 0);
            Environment.Exit(gate.Mark("crashed", 1));
        }

        return Environment.ProcessId;
    }

    private sealed class RefusedException(string message) : Exception(message);
}
