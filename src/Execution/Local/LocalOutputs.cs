using DryadNet.Jobs;
using DryadNet.Vertex;

namespace DryadNet.Execution;

/// <summary>
/// The outputs that this process holds. The scheduler frees none that an attempt can read, but a job may end while the client is in
/// the middle of a result, so the client pins what it reads.
/// </summary>
internal sealed class LocalOutputs
{
    private readonly Lock _gate = new();
    private readonly Dictionary<long, Entry> _entries = [];

    public void Add(OutputId id, VertexOutput output)
    {
        lock (_gate)
        {
            _entries.Add(Key(id), new Entry(output, null));
        }
    }

    /// <summary>Adds an output that is yet to be written. If its attempt fails, that ends the scheduler's use of it.</summary>
    public MemoryPipe AddPipe(OutputLocation location, int partitions)
    {
        var pipe = new MemoryPipe(location, partitions);
        lock (_gate)
        {
            _entries.Add(Key(location.Output), new Entry(null, pipe));
        }

        return pipe;
    }

    /// <param name="input">Where the input lies.</param>
    /// <param name="firstPartition">The attempt's first partition.</param>
    /// <param name="pinned">Gets what the attempt must unpin at its end: outputs of running attempts, which may go at any time.</param>
    /// <param name="cancellation">Ends a wait for a pipe.</param>
    public IVertexInput Open(InputSpec input, int firstPartition, List<OutputId> pinned, CancellationToken cancellation)
    {
        var entries = new Entry?[input.Outputs.Length];
        lock (_gate)
        {
            for (int i = 0; i < entries.Length; i++)
            {
                entries[i] = _entries.GetValueOrDefault(Key(input.Outputs[i].Output));
            }

            foreach (int index in input.Pipes)
            {
                if (entries[index] is { } entry)
                {
                    entry.Users++;
                    pinned.Add(input.Outputs[index].Output);
                }
            }
        }

        return new Input(input, firstPartition, entries, cancellation);
    }

    /// <summary>An output that is known not to have been freed.</summary>
    public VertexOutput Get(OutputId id)
    {
        lock (_gate)
        {
            return _entries[Key(id)].Output;
        }
    }

    /// <summary>Keeps the output until <see cref="Unpin"/>. Null if it was freed.</summary>
    public VertexOutput? Pin(OutputId id)
    {
        lock (_gate)
        {
            Entry? entry = _entries.GetValueOrDefault(Key(id));
            entry?.Users += 1;
            return entry?.Output;
        }
    }

    /// <summary>Ends a <see cref="Pin"/>, or the scheduler's use that began with <see cref="Add"/>.</summary>
    public void Unpin(OutputId id)
    {
        Entry entry;
        lock (_gate)
        {
            entry = _entries[Key(id)];
            if (--entry.Users > 0)
            {
                return;
            }

            _entries.Remove(Key(id));
        }

        ((IDisposable?)entry.Pipe ?? entry.Output).Dispose();
    }

    private static long Key(OutputId id) => ((long)id.Job << 32) | (uint)id.Serial;

    /// <summary>Exactly one of the two is set.</summary>
    private sealed class Entry(VertexOutput? output, MemoryPipe? pipe)
    {
        public VertexOutput Output => output ?? pipe!.View();

        public MemoryPipe? Pipe => pipe;

        public int Users { get; set; } = 1;
    }

    private sealed class Input(InputSpec spec, int firstPartition, Entry?[] entries, CancellationToken cancellation)
        : ChannelInput(spec, firstPartition)
    {
        private readonly OutputLocation[] _sources = spec.Outputs;

        protected override RowSegment? Open(int output, int partition) => entries[output]!.Output.Partitions[partition];

        protected override IEnumerable<RowSegment>? OpenPipe(int output) =>
            entries[output] is { } entry ? entry.Pipe?.Read(cancellation) : throw MemoryPipe.Broken(_sources[output]);
    }
}
