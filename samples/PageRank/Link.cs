using System.Globalization;

namespace PageRank;

internal readonly record struct Link(int From, int To)
{
    public static Link Parse(string line)
    {
        Span<Range> fields = stackalloc Range[3];
        line.AsSpan().SplitAny(fields, " \t", StringSplitOptions.RemoveEmptyEntries);
        return new Link(
            int.Parse(line.AsSpan(fields[0]), CultureInfo.InvariantCulture),
            int.Parse(line.AsSpan(fields[1]), CultureInfo.InvariantCulture)
        );
    }
}
