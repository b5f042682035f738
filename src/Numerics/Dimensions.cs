namespace DryadNet.Numerics;

internal static class Dimensions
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
}
