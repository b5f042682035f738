using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace DryadNet.Vertex;

/// <summary>
/// Where a fused loop ends. Rows are gathered and handled a batch at a time, so that an operator can overlap its cache misses.
/// Gathered rows still borrow their texts, so whoever appends flushes before its own batch ends.
/// </summary>
internal abstract class BatchSink<T>
    where T : struct
{
    public const int MaxBatchRows = 256;

    // Rows with references may keep large objects alive, which no budget counts while they wait here.
    private readonly T[] _batch = new T[
        RuntimeHelpers.IsReferenceOrContainsReferences<T>() ? 32 : Math.Clamp((16 << 10) / Unsafe.SizeOf<T>(), 1, MaxBatchRows)
    ];
    private int _count;

    protected int Gathered => _count;

    /// <summary>Room for the next row. The caller sets every field that is read.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ref T Append()
    {
        if (_count == _batch.Length)
        {
            Flush();
        }

        return ref Unsafe.Add(ref MemoryMarshal.GetArrayDataReference(_batch), (nuint)(uint)_count++);
    }

    /// <summary>The same for a fused loop, whose site in <see cref="StageProgram.Step"/> must outlast the work on a full batch.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ref T Append(StageProgram program)
    {
        if (_count == _batch.Length)
        {
            FlushAndReturn(program);
        }

        return ref Unsafe.Add(ref MemoryMarshal.GetArrayDataReference(_batch), (nuint)(uint)_count++);
    }

    /// <summary>Room for a whole batch, for a loop that keeps its own count and then calls <see cref="Flush(int)"/>.</summary>
    public Span<T> Room()
    {
        Flush();
        return _batch;
    }

    public void Flush(int rowsInRoom)
    {
        _count = rowsInRoom;
        Flush();
    }

    public void Append(ReadOnlySpan<T> rows)
    {
        Flush();
        for (; !rows.IsEmpty; rows = rows[Math.Min(rows.Length, _batch.Length)..])
        {
            Process(rows[..Math.Min(rows.Length, _batch.Length)]);
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public void Flush()
    {
        if (_count > 0)
        {
            int count = _count;
            _count = 0;
            Process(new ReadOnlySpan<T>(_batch, 0, count));
            if (RuntimeHelpers.IsReferenceOrContainsReferences<T>())
            {
                Array.Clear(_batch, 0, count);
            }
        }
    }

    /// <summary>Flushes, and then goes back to the caller's site.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    protected void FlushAndReturn(StageProgram program)
    {
        (int step, program.Step) = (program.Step, Jobs.SiteFigures.Setup);
        Flush();
        program.Step = step;
    }

    /// <summary>Handles one to <see cref="MaxBatchRows"/> rows.</summary>
    protected abstract void Process(ReadOnlySpan<T> rows);
}

/// <summary>Hands an operator's output to the fused loop that follows it.</summary>
internal sealed class Outlet<T>(StageProgram program, Action<ReadOnlySpan<T>> next) : BatchSink<T>
    where T : struct
{
    protected override void Process(ReadOnlySpan<T> rows)
    {
        program.Pulse();
        int step = program.Step;
        next(rows);
        program.Step = step;
    }
}
