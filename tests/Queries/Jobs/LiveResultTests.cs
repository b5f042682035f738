using DryadNet.Execution;
using DryadNet.Jobs;
using DryadNet.Vertex;

namespace DryadNet.Tests;

/// <summary>Orders of events between attempts and a loop that a whole job meets only by chance.</summary>
public sealed class LiveResultTests : IDisposable
{
    private readonly LiveResult _result = new(1 << 20);
    private readonly LiveResult.Piece _piece;

    public LiveResultTests() => _piece = _result.Restart(0, CancellationToken.None);

    public void Dispose() => _result.Dispose();

    [Fact]
    public void FirstRow_IsDue_BeforeTheLoopHasAskedForIt() => Assert.True(Attempt(CancellationToken.None).IsDue(8));

    [Fact]
    public void AttemptThatWasReplaced_AddsNoRows()
    {
        using var stop = new CancellationTokenSource();
        ResultPipe replaced = Attempt(stop.Token);
        stop.Cancel();
        Attempt(CancellationToken.None).Write(0, Chunk());

        bool isFreed = false;
        Assert.Throws<OperationCanceledException>(() => replaced.Write(0, Chunk(() => isFreed = true)));
        Assert.Equal((true, 1), (isFreed, _piece.Unread.Count));
    }

    [Fact]
    public void AttemptThatWasReplaced_BeforeItStarted_DropsNoRows()
    {
        Attempt(CancellationToken.None).Write(0, Chunk());
        Assert.Throws<OperationCanceledException>(() => Attempt(new CancellationToken(canceled: true)));
        Assert.Single(_piece.Unread);
    }

    [Theory]
    [InlineData(1)]
    [InlineData(16)]
    public void AttemptsThatWaitForLoops_HaveNoMoreMemoryThanTheBudget(int slots)
    {
        const long Budget = 8L << 30;
        var channels = new MemoryAccount(Budget / 2);
        var turns = new SlotTurns(slots, Budget / 2 / slots, channels);
        SlotTurns.Turn[] waiting = [.. Enumerable.Range(0, 500).Select(turns.Begin)];

        Assert.InRange(waiting.Sum(turn => turn.MemoryBytes), Budget / 2, Budget);
        Array.ForEach(waiting, turn => turn.Dispose());
        Assert.True(channels.TryReserve(Budget / 2));
    }

    private static VertexOutput Chunk(Action onFree = null) => new([null], [new PartitionSize(1, 8)], onFree);

    private ResultPipe Attempt(CancellationToken cancellation) => new(_result, 0, 1, _ => { }, cancellation);
}
