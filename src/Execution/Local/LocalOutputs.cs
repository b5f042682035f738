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
            _entries.Add(Key(id), new Entry(output));
        }
    }

    public IVertexInput Open(InputSpec input, int firstPartition)
    {
        var outputs = new VertexOutput[input.Outputs.Length];
        lock (_gate)
        {
            for (int i = 0; i < outputs.Length; i++)
            {
                outputs[i] = _entries[Key(input.Outputs[i].Output)].Output;
            }
        }

        return new Input(input, firstPartition, outputs);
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

        entry.Output.Dispose();
    }

    private static long Key(OutputId id) => ((long)id.Job << 32) | (uint)id.Serial;

    private sealed class Entry(VertexOutput output)
    {
        public VertexOutput Output => output;

        public int Users { get; set; } = 1;
    }

    private sealed class Input(InputSpec spec, int firstPartition, VertexOutput[] outputs) : ChannelInput(spec, firstPartition)
    {
        protected override RowSegment? Open(int output, int partition) => outputs[output].Partitions[partition];
    }
}
