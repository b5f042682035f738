using System.Collections.Concurrent;
using DryadNet.Jobs;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>
/// The outputs that a worker holds, in its shared memory and in its scratch folder. The daemon owns both, so an output outlives the
/// vertex host that wrote it. No output outlives the membership, so where each one lies is kept only in memory. Thread-safe.
/// </summary>
internal sealed class WorkerOutputs : IDisposable
{
    /// <summary>Free memory goes back to the system once no output has been started for a whole interval.</summary>
    private static readonly TimeSpan TrimInterval = TimeSpan.FromSeconds(5);

    private readonly ConcurrentDictionary<OutputId, StoredChannel> _outputs = new();
    private readonly ConcurrentDictionary<OutputId, GrowingOutput> _growing = new();
    private readonly string _folder;
    private readonly Timer _trimming;
    private long _lastOwner;
    private long _ownerAtLastTick;

    /// <param name="folder">For what does not fit in memory.</param>
    /// <param name="memoryBytes">The most shared memory to use.</param>
    public WorkerOutputs(string folder, long memoryBytes)
    {
        (_folder, Memory) = (PrivateFiles.CreateFolder(folder), SharedMemory.Create(memoryBytes));
        _trimming = new Timer(_ => TrimIfIdle(), null, TrimInterval, TrimInterval);
    }

    /// <summary>Null where the system has none, and then every output is a file.</summary>
    public SharedMemory? Memory { get; }

    /// <summary>The shared memory that the system has given it, in use or not.</summary>
    public long AllocatedBytes
    {
        get
        {
            long bytes = 0;
            WithMemory(memory => bytes = memory.CountAllocatedBytes());
            return bytes;
        }
    }

    /// <summary>The finished outputs.</summary>
    public OutputId[] Ids => [.. _outputs.Keys];

    /// <summary>Room that no other writer has, not even another copy of the same output. It must be added or freed in the end.</summary>
    public ChannelSpace NewSpace(OutputId output)
    {
        long owner = Interlocked.Increment(ref _lastOwner);
        return new ChannelSpace(owner, Path.Combine(_folder, $"{output}.{owner}.channel"));
    }

    public void Add(OutputId output, StoredChannel channel)
    {
        if (!_outputs.TryAdd(output, channel))
        {
            Free(channel);
        }
    }

    public GrowingOutput StartGrowing(OutputId output) => _growing[output] = new GrowingOutput();

    /// <summary>Comes after <see cref="Add"/>, if the attempt succeeded.</summary>
    public void StopGrowing(OutputId output)
    {
        if (_growing.TryRemove(output, out GrowingOutput? growing))
        {
            growing.End();
        }
    }

    public GrowingOutput? FindGrowing(OutputId output) => _growing.GetValueOrDefault(output);

    public StoredChannel? Find(OutputId output) => _outputs.GetValueOrDefault(output);

    public void Remove(OutputId output)
    {
        if (_outputs.TryRemove(output, out StoredChannel? channel))
        {
            Free(channel);
        }
    }

    /// <summary>Frees all that a writer took, which must have stopped.</summary>
    public void Free(ChannelSpace space)
    {
        WithMemory(memory => memory.Free(space.Owner));
        PrivateFiles.Remove(space.Path);
    }

    /// <summary>Returns to the system the memory that holds no output.</summary>
    public void Trim() => WithMemory(memory => memory.Trim());

    public void Dispose()
    {
        _trimming.Dispose();
        Memory?.Dispose();
    }

    private void Free(StoredChannel channel)
    {
        WithMemory(memory => memory.Free(channel.Space.Owner, channel.Pages));
        if (channel.HasFile)
        {
            PrivateFiles.Remove(channel.Space.Path);
        }
    }

    private void TrimIfIdle()
    {
        long last = Interlocked.Read(ref _lastOwner);
        if (Interlocked.Exchange(ref _ownerAtLastTick, last) == last)
        {
            Trim();
        }
    }

    private void WithMemory(Action<SharedMemory> use)
    {
        try
        {
            if (Memory is not null)
            {
                use(Memory);
            }
        }
        catch (ObjectDisposedException)
        {
            // The membership has ended, and all of its memory is free.
        }
    }
}
