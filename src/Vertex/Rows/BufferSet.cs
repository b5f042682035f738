using System.Runtime.CompilerServices;
using DryadNet.Jobs;

namespace DryadNet.Vertex;

/// <summary>Numbered buffers under one limit. When it is passed, all of them spill.</summary>
/// <param name="program">The attempt.</param>
/// <param name="count">How many buffers.</param>
/// <param name="limitBytes">The operator's own memory.</param>
/// <param name="isOutput">Whether they outlive the attempt, and so may also use the memory for channels.</param>
/// <param name="hasReferences">Whether the rows refer to objects.</param>
internal abstract class BufferSet(StageProgram program, int count, long limitBytes, bool isOutput, bool hasReferences) : IDisposable
{
    private readonly MemoryMeter _meter = new();
    private PagedRows?[] _buffers = new PagedRows?[count];
    private SpillWriter? _spill;
    private long _reservedBytes;
    private long _notedBytes;

    public int Count => count;

    private MemoryAccount Account => program.Context.Job.ChannelMemory;

    public long RowsIn(int index) => _buffers[index]?.Rows ?? 0;

    public long BytesIn(int index) => _buffers[index]?.Bytes ?? 0;

    /// <summary>Keeps to the limit. Called after each batch.</summary>
    public void Settle()
    {
        NoteMemory();
        if (
            _meter.Bytes > limitBytes + _reservedBytes
            && !(isOutput && ReserveAll(except: program.Context.Job.IsDistributed ? limitBytes : 0))
        )
        {
            Spill();
        }
    }

    /// <summary>Frees the memory, so that buffers that wait for their turn take none.</summary>
    public void Spill()
    {
        _spill ??= new SpillWriter(program, isOutput ? SpillFilePool.ForOutputs : null);
        foreach (PagedRows? buffer in _buffers)
        {
            buffer?.Spill(_spill);
        }

        _meter.Bytes = 0;
        Account.Release(_reservedBytes);
        _reservedBytes = 0;
    }

    /// <summary>Gives the buffers away as a vertex's output, in memory if the memory for channels has room for them.</summary>
    public VertexOutput Detach(bool freeze)
    {
        // On a cluster the output is encoded and freed at once, so it can stay in the operator's memory until then.
        if (!program.Context.Job.IsDistributed && !ReserveAll())
        {
            Spill();
        }

        // Objects are quicker to read than their bytes, but larger.
        if (freeze && hasReferences && !(Account.IsHalfFree && Array.TrueForAll(_buffers, buffer => buffer?.TryOwnObjects() ?? true)))
        {
            CodecContext codecs = _spill?.Codecs ?? new CodecContext(isLocal: true);
            long frozen = _buffers.Sum(buffer => buffer?.Freeze(codecs) ?? 0);
            Account.Release(_reservedBytes - frozen);
            _reservedBytes = frozen;
        }

        var sizes = new PartitionSize[count];
        for (int i = 0; i < count; i++)
        {
            sizes[i] = _buffers[i] is { } buffer ? new PartitionSize(buffer.Rows, buffer.Bytes) : default;
        }

        _spill?.Close();
        var output = new VertexOutput(_buffers, sizes, Releaser(Account, _reservedBytes, _spill?.Region));
        (_buffers, _spill, _reservedBytes) = ([], null, 0);
        return output;
    }

    public void Dispose()
    {
        foreach (PagedRows? buffer in _buffers)
        {
            buffer?.Dispose();
        }

        _spill?.Dispose();
        Account.Release(_reservedBytes);
        (_buffers, _spill, _reservedBytes) = ([], null, 0);
    }

    protected abstract PagedRows NewBuffer(MemoryMeter meter);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    protected PagedRows Buffer(int index) => _buffers[index] ?? (_buffers[index] = NewBuffer(_meter));

    protected IEnumerable<RowSegment> Segments(int index) => _buffers[index] is { } buffer ? [buffer] : [];

    // Static, so that a finished output does not keep its attempt alive.
    private static Action Releaser(MemoryAccount account, long bytes, SpillRegion? spilled) =>
        () =>
        {
            account.Release(bytes);
            spilled?.Dispose();
        };

    /// <summary>Tells the profiler whenever the buffers have grown by a sixteenth, which keeps the call out of most batches.</summary>
    private void NoteMemory()
    {
        if (_meter.Bytes > _notedBytes + (_notedBytes >> 4))
        {
            _notedBytes = _meter.Bytes;
            program.Context.Profiler?.NoteMemory(_notedBytes);
        }
    }

    private bool ReserveAll(long except = 0)
    {
        long missing = _meter.Bytes - except - _reservedBytes;
        if (missing > 0 && !Account.TryReserve(missing))
        {
            return false;
        }

        _reservedBytes += Math.Max(missing, 0);
        return true;
    }
}

/// <summary>Buffers of rows of one type.</summary>
internal sealed class BufferSet<T>(StageProgram program, int count, long limitBytes, bool isOutput = false)
    : BufferSet(program, count, limitBytes, isOutput, RuntimeHelpers.IsReferenceOrContainsReferences<T>())
    where T : struct, IRow<T>
{
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Add(int index, in T row) => Unsafe.As<RowBuffer<T>>(Buffer(index)).Add(in row);

    public void AddRange(int index, ReadOnlySpan<T> rows)
    {
        if (!rows.IsEmpty)
        {
            Unsafe.As<RowBuffer<T>>(Buffer(index)).AddRange(rows);
        }
    }

    public RowReader<T> Read(int index) => new(Segments(index));

    protected override PagedRows NewBuffer(MemoryMeter meter) => new RowBuffer<T>(meter);
}
