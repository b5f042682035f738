using System.Diagnostics;
using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>
/// A struct of columns. All that the engine needs to know of it is where its texts are, since they borrow memory. Code that is generic
/// in the row is compiled anew for each struct of each query, so whatever does not touch a row belongs in a base class that is not generic.
/// </summary>
internal interface IRow<TSelf>
    where TSelf : struct, IRow<TSelf>
{
    static virtual int TextCount => 0;

    static virtual ref Utf8Text TextAt(ref TSelf row, int index) => throw new UnreachableException();
}

/// <summary>A row of one value that is not text.</summary>
internal struct Cell<T>(T value) : IRow<Cell<T>>
{
    public T Value = value;
}

internal static class Row
{
    /// <summary>Copies the row's texts into the arena.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static void Own<T>(ref T row, TextArena arena)
        where T : struct, IRow<T>
    {
        for (int i = 0; i < T.TextCount; i++)
        {
            arena.Own(ref T.TextAt(ref row, i));
        }
    }

    /// <summary>Starts loading the bytes of the row's texts into the cache.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static void PrefetchTexts<T>(ref T row)
        where T : struct, IRow<T>
    {
        for (int i = 0; i < T.TextCount; i++)
        {
            T.TextAt(ref row, i).PrefetchBytes();
        }
    }
}
