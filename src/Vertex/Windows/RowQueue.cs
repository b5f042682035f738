using System.Numerics;
using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>
/// Rows that are added at the end, dropped from the start, and read by an index that only grows. They lie in chunks, which go to scratch
/// when memory is short and come back when they are read. A reference to a row lasts until the next <see cref="Add"/> or <see cref="Settle"/>.
/// </summary>
internal sealed class RowQueue<T> : IDisposable
    where T : struct, IRow<T>
{
    /// <summary>So many chunks always fit, which is more than there are places at which a window reads.</summary>
    private const int LeastChunks = 16;

    private readonly StageProgram _program;
    private readonly MemoryMeter _meter = new();
    private readonly int _shift;
    private readonly int _mask;

    /// <summary>A ring, indexed by the numbers of the chunks.</summary>
    private Chunk[] _chunks = new Chunk[8];
    private Chunk? _last;
    private Chunk? _spare;
    private SpillWriter? _spill;
    private long _spilledEnd;

    /// <summary>The chunks in memory, in the order in which they came there.</summary>
    private readonly LinkedList<Chunk> _resident = [];
    private long _residentBytes;
    private bool _isCrowded;

    public RowQueue(StageProgram program)
    {
        _program = program;
        _shift = BitOperations.Log2((ulong)Math.Clamp(program.OperatorBytes / LeastChunks / (Unsafe.SizeOf<T>() + 64), 8, 1024));
        _mask = (1 << _shift) - 1;
    }

    /// <summary>The index of the first row that it still has.</summary>
    public long Start { get; private set; }

    public long End { get; private set; }

    /// <summary>Where it will start after <see cref="DropChunk"/>.</summary>
    public long NextStart => Start + _mask + 1;

    public ref T this[long index]
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get
        {
            Chunk chunk = _chunks[(int)(index >> _shift) & (_chunks.Length - 1)];
            if (chunk.Page.Capacity == 0)
            {
                Load(chunk);
            }

            return ref chunk.Page.At<T>((int)index & _mask);
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Add(in T row)
    {
        int slot = (int)End & _mask;
        if (slot == 0)
        {
            AddChunk();
        }

        Store(_last!, slot, in row);
        End++;
    }

    /// <summary>Called where no reference to a row is held, so that chunks can leave memory.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Settle()
    {
        if (_isCrowded)
        {
            Evict();
        }
    }

    /// <summary>Drops the rows before <see cref="NextStart"/>, which is at most the end.</summary>
    public void DropChunk()
    {
        ref Chunk chunk = ref _chunks[(int)(Start >> _shift) & (_chunks.Length - 1)];
        _spare?.Free();
        Leave(_spare = chunk);
        (chunk, Start) = (null!, NextStart);
        if (_spill is not null && Start >= _spilledEnd)
        {
            _spill.Dispose();
            _spill = null;
        }
    }

    public void Dispose()
    {
        foreach (Chunk chunk in _resident)
        {
            chunk.Free();
        }

        _spare?.Free();
        _spill?.Dispose();
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private void Store(Chunk chunk, int slot, in T row)
    {
        ref T copy = ref chunk.Page.At<T>(slot);
        copy = row;
        Row.Own(ref copy, chunk.Texts);
        _meter.Count(in row);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private void AddChunk()
    {
        if (_last?.Place.List is not null)
        {
            Charge(_last);
        }

        long number = End >> _shift;
        if (number - (Start >> _shift) == _chunks.Length)
        {
            // Both halves hold every chunk at first, and those in the wrong one are overwritten in time.
            _chunks = [.. _chunks, .. _chunks];
        }

        (_last, _spare) = (_spare ?? new Chunk(), null);
        (_last.Blocks, _last.End) = (null, End + _mask + 1);
        Enter(_chunks[(int)number & (_chunks.Length - 1)] = _last);
        Settle();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private void Load(Chunk chunk)
    {
        Enter(chunk);
        using var reader = new RowReader<T>(chunk.Blocks!, _spill!.Codecs);
        for (int slot = 0; reader.Next();)
        {
            foreach (ref readonly T row in reader.Batch)
            {
                Store(chunk, slot++, in row);
            }
        }

        Charge(chunk);
    }

    private void Enter(Chunk chunk)
    {
        chunk.Page = chunk.Page.Capacity > 0 ? chunk.Page : Page.Rent<T>(_mask + 1);
        chunk.Texts.Clear();
        _resident.AddLast(chunk.Place);
    }

    private void Charge(Chunk full)
    {
        _residentBytes += full.Bytes = full.Page.Bytes + full.Texts.Bytes + (_meter.HeapBytesPerRow << _shift);
        _program.Context.Profiler?.NoteMemory(_residentBytes);
        _isCrowded = _residentBytes > _program.OperatorBytes && _resident.Count > LeastChunks;
    }

    private void Leave(Chunk chunk)
    {
        chunk.Place.List?.Remove(chunk.Place);
        (_residentBytes, chunk.Bytes) = (_residentBytes - chunk.Bytes, 0);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private void Evict()
    {
        while (_residentBytes > _program.OperatorBytes && _resident.Count > LeastChunks)
        {
            Chunk chunk = _resident.First!.Value == _last ? _resident.First.Next!.Value : _resident.First.Value;
            if (chunk.Blocks is null)
            {
                (_spill ??= new SpillWriter(_program)).Write<T>(chunk.Page.Span<T>(_mask + 1));
                (chunk.Blocks, _spilledEnd) = (_spill.EndRun(), Math.Max(_spilledEnd, chunk.End));
            }

            Leave(chunk);
            chunk.Free();
        }

        _isCrowded = false;
    }

    private sealed class Chunk
    {
        /// <summary>Empty while the chunk is only in scratch.</summary>
        public Page Page;

        public Chunk() => Place = new LinkedListNode<Chunk>(this);

        public LinkedListNode<Chunk> Place { get; }

        public TextArena Texts { get; } = new();

        public List<Extent>? Blocks { get; set; }

        public long End { get; set; }

        public long Bytes { get; set; }

        public void Free()
        {
            Page.Free();
            Page = default;
            Texts.Clear();
        }
    }
}
