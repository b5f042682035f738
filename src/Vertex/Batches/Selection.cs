namespace DryadNet.Vertex;

/// <summary>The rows of a batch that are still wanted, in ascending order. Each condition narrows it.</summary>
internal sealed class Selection
{
    /// <summary>The most rows in a batch: few enough that the columns of a query stay in the cache.</summary>
    public const int MostRows = 2048;

    private int[] _rows = Identity;
    private int[]? _one;
    private int[]? _other;

    /// <summary>The numbers from zero, as many as a batch has rows.</summary>
    public static int[] Identity { get; } = Numbers();

    public int Count { get; private set; }

    public ReadOnlySpan<int> Rows => _rows.AsSpan(0, Count);

    /// <summary>Whether the rows are 0 to <see cref="Count"/> - 1, with no gap.</summary>
    public bool IsDense => Count == 0 || _rows[Count - 1] == Count - 1;

    /// <summary>Where a condition writes the rows that pass. It is not the memory of <see cref="Rows"/>, so a condition that throws can run again.</summary>
    public int[] Passing => _rows == _one ? _other ??= new int[MostRows] : _one ??= new int[MostRows];

    public void SelectAll(int rows)
    {
        // Vectors are read without bounds checks.
        ArgumentOutOfRangeException.ThrowIfGreaterThan(rows, MostRows);
        (_rows, Count) = (Identity, rows);
    }

    /// <summary>Selects the first rows of <see cref="Passing"/>.</summary>
    public void KeepPassing(int count) => (_rows, Count) = (Passing, count);

    /// <summary>Drops this row and those after it.</summary>
    public void EndBefore(int row)
    {
        int index = Rows.BinarySearch(row);
        Count = index >= 0 ? index : ~index;
    }

    private static int[] Numbers()
    {
        int[] numbers = new int[MostRows];
        for (int i = 0; i < numbers.Length; i++)
        {
            numbers[i] = i;
        }

        return numbers;
    }
}
