using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace DryadNet.Vertex;

/// <summary>Room for values of one type: native memory, which the garbage collector never sees, unless they hold references.</summary>
internal readonly unsafe struct Page
{
    private readonly Array? _array;
    private readonly NativeBlock _block;

    private Page(Array? array, NativeBlock block, int capacity, long bytes)
    {
        _array = array;
        _block = block;
        Capacity = capacity;
        Bytes = bytes;
    }

    public int Capacity { get; }

    public long Bytes { get; }

    /// <summary>Room for at least this many values. Native memory is not cleared.</summary>
    public static Page Rent<T>(int count) =>
        RuntimeHelpers.IsReferenceOrContainsReferences<T>()
            ? new Page(new T[count], default, count, (long)count * Unsafe.SizeOf<T>())
            : RentNative(count, Unsafe.SizeOf<T>());

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ref T At<T>(int index) =>
        ref Unsafe.Add(
            ref RuntimeHelpers.IsReferenceOrContainsReferences<T>()
                ? ref MemoryMarshal.GetArrayDataReference(Unsafe.As<T[]>(_array!))
                : ref Unsafe.AsRef<T>(_block.Start),
            (nuint)(uint)index
        );

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public Span<T> Span<T>(int count) => count == 0 ? default : MemoryMarshal.CreateSpan(ref At<T>(0), count);

    public bool IsSame(Page other) => _array == other._array && _block.Start == other._block.Start;

    public void Free()
    {
        if (_block.Start != null)
        {
            _block.Free();
        }
    }

    private static Page RentNative(long count, int valueBytes)
    {
        var block = NativeBlock.Rent(count * valueBytes);
        return new Page(null, block, (int)Math.Min(block.Bytes / valueBytes, Array.MaxLength), block.Bytes);
    }
}
