using System.Globalization;
using DryadNet.Watching;

namespace DryadNet.Cluster;

/// <summary>A child process, with all that it starts, as the <see cref="MemoryGuard"/> sees it.</summary>
/// <param name="Id">Its process id.</param>
/// <param name="IsIdle">Whether killing it would lose no work.</param>
/// <param name="Kill">Kills it, and takes a clause that says why.</param>
internal sealed record GuardedProcess(int Id, Func<bool> IsIdle, Action<string> Kill);

/// <summary>
/// Keeps a worker and its children within the memory that they may use together. A heap limit bounds only one process and no native
/// memory, and a container that passes its limit is killed whole. So on Linux a thread watches the total, more often the nearer it is to
/// the ceiling. There it frees unused shared memory, then kills idle children, and then the largest one. Thread-safe.
/// </summary>
internal sealed class MemoryGuard : IDisposable
{
    /// <summary>What the daemon and the runtime of one host take besides data.</summary>
    public const long OverheadBytes = 256 << 20;

    private const long LeastHeapBytes = 1L << 30;

    /// <summary>About the fastest that processes can fill fresh memory.</summary>
    private const long GrowthBytesPerMillisecond = 8 << 20;
    private const int ShortestPauseMilliseconds = 5;
    private const int LongestPauseMilliseconds = 500;

    private readonly List<GuardedProcess> _children = [];
    private readonly Func<WorkerOutputs?> _outputs;
    private readonly long _ceilingBytes;
    private volatile bool _disposed;

    /// <param name="options">The worker's.</param>
    /// <param name="outputs">Those of its current membership, if it has one.</param>
    public MemoryGuard(WorkerOptions options, Func<WorkerOutputs?> outputs)
    {
        // The runtime's threshold is nine tenths of the machine's memory, or of the container's limit.
        _ceilingBytes = Math.Min((options.MemoryLimitBytes / 10 * 9) ?? long.MaxValue, GC.GetGCMemoryInfo().HighMemoryLoadThresholdBytes);
        _outputs = outputs;
        HeapBytes = Math.Min(
            Math.Max(2 * options.MemoryBytes, LeastHeapBytes),
            Math.Max(_ceilingBytes - options.SharedMemoryBytes - OverheadBytes, Math.Max(options.MemoryBytes, OverheadBytes / 4))
        );
        if (OperatingSystem.IsLinux())
        {
            new Thread(Watch) { IsBackground = true, Name = "DryadNet memory guard" }.Start();
        }
    }

    /// <summary>
    /// The limit for the heap of a vertex host or a submitted program. Code that allocates without bound gets an exception there,
    /// rather than being killed.
    /// </summary>
    public long HeapBytes { get; }

    public void Add(GuardedProcess child)
    {
        lock (_children)
        {
            _children.Add(child);
        }
    }

    public void Remove(int process)
    {
        lock (_children)
        {
            _children.RemoveAll(child => child.Id == process);
        }
    }

    public void Dispose() => _disposed = true;

    /// <summary>The resident memory that no file backs and no other process shares.</summary>
    private static long PrivateBytesOf(int process)
    {
        try
        {
            long[] pages = Array.ConvertAll(
                File.ReadAllText($"/proc/{process}/statm").Split(' ')[1..3],
                text => long.Parse(text, CultureInfo.InvariantCulture)
            );
            return (pages[0] - pages[1]) * Environment.SystemPageSize;
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            return 0;
        }
    }

    private static long PrivateBytesOfTree(int process)
    {
        long bytes = PrivateBytesOf(process);
        try
        {
            foreach (string thread in Directory.EnumerateDirectories($"/proc/{process}/task"))
            {
                bytes += File.ReadAllText($"{thread}/children")
                    .Split(' ', StringSplitOptions.RemoveEmptyEntries)
                    .Sum(child => PrivateBytesOfTree(int.Parse(child, CultureInfo.InvariantCulture)));
            }
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            // A thread has just ended, or this kernel does not list children.
        }

        return bytes;
    }

    private void Watch()
    {
        while (!_disposed)
        {
            (GuardedProcess Child, long Bytes)[] sizes = Measure();
            WorkerOutputs? outputs = _outputs();
            long own = PrivateBytesOf(Environment.ProcessId) + sizes.Sum(size => size.Bytes);
            if (own + (outputs?.AllocatedBytes ?? 0) > _ceilingBytes)
            {
                outputs?.Trim();
            }

            long room = _ceilingBytes - own - (outputs?.AllocatedBytes ?? 0);
            if (room < 0 && sizes.Length > 0)
            {
                (GuardedProcess victim, long bytes) = sizes.MaxBy(size => (size.Child.IsIdle(), size.Bytes));
                Remove(victim.Id);
                victim.Kill(
                    $"took {Figures.Size(bytes)}, and was killed to keep its worker within {Figures.Size(_ceilingBytes)} of memory. "
                        + "Hold less data in your own code, or give the worker more memory or fewer slots."
                );
                continue;
            }

            Thread.Sleep((int)Math.Clamp(room / GrowthBytesPerMillisecond, ShortestPauseMilliseconds, LongestPauseMilliseconds));
        }
    }

    private (GuardedProcess, long)[] Measure()
    {
        lock (_children)
        {
            return [.. _children.Select(child => (child, PrivateBytesOfTree(child.Id)))];
        }
    }
}
