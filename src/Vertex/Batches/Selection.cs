namespace DryadNet.Vertex;

/// <summary>The rows of a batch that are still wanted, in ascending order. Each condition narrows it.</summary>
internal sealed class Selection
{
    /// <summary>The most rows in a batch: few enough that the columns of a query stay in the cache.</summary>
    public const int MostRows = 2048;

    private readonly int[] _narrowed = new int[MostRows];
    private int[] _rows = Identity;

    /// <summary>The numbers from zero, as many as a batch has rows.</summary>
    public static int[] Identity { get; } = [.. Enumerable.Range(0, MostRows)];

    public int Count { get; private set; }

    public ReadOnlySpan<int> Rows => _rows.AsSpan(0, Count);

    /// <summary>Whether the rows are 0 to <see cref="Count"/> - 1, with no gap.</summary>
    public bool IsDense => Count == 0 || _rows[Count - 1] == Count - 1;

    /// <summary>Where a condition writes the rows that pass. It may be the memory of <see cref="Rows"/>, so it is filled from the front.</summary>
    public Span<int> Passing => _narrowed;

    public void SelectAll(int rows) => (_rows, Count) = (Identity, rows);

    /// <summary>Selects the first rows of <see cref="Passing"/>.</summary>
    public void KeepPassing(int count) => (_rows, Count) = (_narrowed, count);

    /// <summary>Drops this row and those after it.</summary>
    public void EndBefore(int row) => Count = Rows.BinarySearch(row) is var index and >= 0 ? index : ~Rows.BinarySearch(row);
}
