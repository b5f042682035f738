namespace DryadNet.Storage.Untyped;

/// <summary>The types that would change a number, or some number of a column.</summary>
[Flags]
internal enum NumberLoss : byte
{
    None = 0,
    InDouble = 1,
    InDecimal = 2,
}

internal static class NumberLosses
{
    private const long MostExactInDouble = 1L << 53;

    // Between these, a decimal has room for the 17 digits of a double.
    private const double LeastInDecimal = 1e-11;
    private const double MostInDecimal = 1e28;

    public static NumberLoss Of(object value) =>
        value switch
        {
            long and (< -MostExactInDouble or > MostExactInDouble) or ulong and > MostExactInDouble => NumberLoss.InDouble,
            decimal number when Math.Abs(number) > MostExactInDouble || (decimal)(double)number != number => NumberLoss.InDouble,
            double number => OfFloat(number),
            float number => OfFloat(number),
            Half number => OfFloat((double)number),
            _ => NumberLoss.None,
        };

    private static NumberLoss OfFloat(double number) =>
        Math.Abs(number) is 0 or (>= LeastInDecimal and < MostInDecimal) ? NumberLoss.None : NumberLoss.InDecimal;
}
