using System.Globalization;

namespace PageRank;

internal readonly record struct Link(int From, int To)
{
    public static Link Parse(string line)
    {
        Span<Range> fields = stackalloc Range[3];
        line.AsSpan().SplitAny(fields, " \t", StringSplitOptions.RemoveEmptyEntries);
        return
            int.TryParse(line.AsSpan(fields[0]), CultureInfo.InvariantCulture, out int from)
            && int.TryParse(line.AsSpan(fields[1]), CultureInfo.InvariantCulture, out int to)
            ? new Link(from, to)
            : throw new FormatException($"The line '{line}' does not start with two page numbers of at most {int.MaxValue}.");
    }
}
