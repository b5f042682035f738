using System.Diagnostics;
using DryadNet.Vertex;

namespace DryadNet.Execution;

/// <summary>
/// Shares the slots' cores and memory when the scheduler has started more attempts than there are slots, so that a new job need not wait
/// for a long vertex to end. The job with the most running attempts then pauses one between two batches. A pause lasts only one turn,
/// since the attempt may hold a lock that another needs. Thread-safe.
/// </summary>
internal sealed class SlotTurns(int slots, long slotMemoryBytes, MemoryAccount channelMemory)
{
    /// <summary>An attempt beyond the slots gets this part of a slot's memory, out of the memory for channels.</summary>
    private const int SpareMemoryDivisor = 8;
    private const int SparesPerSlot = 4;
    private const long LeastSpareBytes = 1 << 20;
    private static readonly TimeSpan TurnTime = TimeSpan.FromMilliseconds(25);

    private readonly object _gate = new();
    private readonly Dictionary<int, int> _runningByJob = [];
    private volatile int _running;
    private int _paused;
    private int _withSlotMemory;
    private int _withSpareMemory;

    /// <summary>Counts an attempt as running until the turn is disposed.</summary>
    public Turn Begin(int job)
    {
        lock (_gate)
        {
            bool isSpare = _withSlotMemory == slots;
            var turn = new Turn(this, job, isSpare ? SpareBytes() : slotMemoryBytes, isSpare);
            (isSpare ? ref _withSpareMemory : ref _withSlotMemory)++;
            channelMemory.Reserve(isSpare ? turn.MemoryBytes : 0);
            Count(job, 1);
            return turn;
        }
    }

    // Any number of attempts may wait for slow loops. The nth group of them gets 1/n² as much, so that all fit the memory for channels.
    private long SpareBytes()
    {
        long usual = Math.Max(slotMemoryBytes / SpareMemoryDivisor, 1);
        long group = 1 + (_withSpareMemory / (slots * SparesPerSlot));
        return Math.Max(usual / (group * group), Math.Min(usual, LeastSpareBytes));
    }

    private void End(Turn turn)
    {
        lock (_gate)
        {
            (turn.IsSpare ? ref _withSpareMemory : ref _withSlotMemory)--;
            channelMemory.Release(turn.IsSpare ? turn.MemoryBytes : 0);
            Count(turn.Job, -1);
        }
    }

    private void Count(int job, int change)
    {
        lock (_gate)
        {
            if ((_runningByJob[job] = _runningByJob.GetValueOrDefault(job) + change) == 0)
            {
                _runningByJob.Remove(job);
            }

            if ((_running += change) < slots)
            {
                Monitor.Pulse(_gate);
            }
        }
    }

    private void Offer(Turn turn)
    {
        if (_running <= slots || Stopwatch.GetElapsedTime(turn.Started) < TurnTime)
        {
            return;
        }

        lock (_gate)
        {
            if (_running > slots && _runningByJob[turn.Job] == _runningByJob.Values.Max())
            {
                // With many more attempts than slots, each must be paused for longer than it runs.
                Count(turn.Job, -1);
                _paused++;
                Monitor.Wait(_gate, TurnTime * (1 + (_paused / slots)));
                _paused--;
                Count(turn.Job, 1);
                turn.Started = Stopwatch.GetTimestamp();
            }
        }
    }

    public sealed class Turn(SlotTurns turns, int job, long memoryBytes, bool isSpare) : IDisposable
    {
        public int Job => job;

        public long MemoryBytes => memoryBytes;

        public bool IsSpare => isSpare;

        public long Started { get; set; } = Stopwatch.GetTimestamp();

        /// <summary>Pauses the calling attempt if it is another's turn.</summary>
        public void Offer() => turns.Offer(this);

        /// <summary>An attempt that waits for something else needs no core, but keeps its memory.</summary>
        public void SetWaiting(bool isWaiting) => turns.Count(job, isWaiting ? -1 : 1);

        public void Dispose() => turns.End(this);
    }
}
