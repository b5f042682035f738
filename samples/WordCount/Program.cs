// Prints the commonest words of a file, a folder or a glob.
// With no arguments it counts a text that it makes up, and checks the counts.
using DryadNet;
using WordCount;

if (args.Length > 1)
{
    Console.Error.WriteLine("usage: WordCount [PATH]");
    return 2;
}

try
{
    using var context = DryadContext.Create();
    IQueryable<string> lines = args is [string path]
        ? context.ReadLines(path)
        : context.Range(0, MadeUpText.Lines).Select(n => MadeUpText.Line(n));
    using var counts = lines
        .SelectMany(line => Words(line))
        .GroupBy(word => word)
        .Select(g => new { Word = g.Key, Count = g.LongCount() })
        .Materialize();

    Console.WriteLine($"{counts.Sum(c => c.Count):N0} words, {counts.RecordCount:N0} distinct");
    foreach (var c in counts.OrderByDescending(c => c.Count).ThenBy(c => c.Word).Take(10))
    {
        Console.WriteLine($"{c.Word,-12} {c.Count,12:N0}");
    }

    if (args.Length > 0)
    {
        return 0;
    }

    bool valid = counts.AsEnumerable().Select(c => (c.Word, c.Count)).ToHashSet().SetEquals(MadeUpText.Counts);
    Console.WriteLine(valid ? "Valid: each word as often as it was written" : "INVALID: not the counts of the text");
    return valid ? 0 : 1;
}
// The debug context does not wrap a cause in a DryadException.
catch (Exception error) when (error is DryadException or IOException or UnauthorizedAccessException or ArgumentException)
{
    Console.Error.WriteLine(error.Message);
    return 1;
}

internal partial class Program
{
    /// <summary>The runs of ASCII letters, in lower case.</summary>
    private static IEnumerable<string> Words(string line)
    {
        for (int start = 0, end = 0; end <= line.Length; end++)
        {
            if (end == line.Length || !char.IsAsciiLetter(line[end]))
            {
                if (end > start)
                {
                    yield return line[start..end].ToLowerInvariant();
                }

                start = end + 1;
            }
        }
    }
}
