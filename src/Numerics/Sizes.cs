namespace DryadNet.Numerics;

internal static class Sizes
{
    /// <summary>Most results are square matrices of this side, of which each running vertex holds one or more.</summary>
    public const int MostColumns = 4096;

    public static void RequireEqual(long wanted, long given, string what, string parameter)
    {
        if (wanted != given)
        {
            throw new ArgumentException($"It must have {wanted:N0} {what}, but has {given:N0}.", parameter);
        }
    }

    public static void RequireRows(DistributedMatrix matrix, long least, string purpose)
    {
        ArgumentNullException.ThrowIfNull(matrix);
        if (matrix.RowCount < least)
        {
            throw new InvalidOperationException($"{purpose} needs at least {least:N0} rows, but the matrix has {matrix.RowCount:N0}.");
        }
    }
}
