using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace DryadNet.Vertex;

/// <summary>A column's dictionary, with its entries as bytes, so that one piece of code can number the entries of any type.</summary>
internal readonly ref struct CodedColumn
{
    private readonly ref byte _entries;
    private readonly int _entryBytes;

    private CodedColumn(object? dictionary, ref byte entries, int count, int entryBytes)
    {
        _entries = ref entries;
        (Dictionary, Count, _entryBytes) = (dictionary, count, entryBytes);
    }

    /// <summary>Null if the column is flat, or if its entries are objects.</summary>
    public object? Dictionary { get; }

    public int Count { get; }

    public static CodedColumn Of<T>(object? dictionary, ReadOnlySpan<T> entries) =>
        new(
            RuntimeHelpers.IsReferenceOrContainsReferences<T>() ? null : dictionary,
            ref Unsafe.As<T, byte>(ref MemoryMarshal.GetReference(entries)),
            entries.Length,
            typeof(T) == typeof(Utf8Text) ? 0 : Unsafe.SizeOf<T>()
        );

    /// <summary>A text that equals another exactly if the two entries are identical. It may point into the dictionary or the arena.</summary>
    public Utf8Text Identity(int code, TextArena arena) =>
        _entryBytes == 0
            ? Unsafe.Add(ref Unsafe.As<byte, Utf8Text>(ref _entries), code)
            : arena.Add(MemoryMarshal.CreateReadOnlySpan(ref Unsafe.Add(ref _entries, (nint)code * _entryBytes), _entryBytes));
}
