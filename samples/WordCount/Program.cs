// Prints the commonest words of a file, a folder or a glob.
using DryadNet;

if (args is not [string path])
{
    Console.Error.WriteLine("usage: WordCount PATH");
    return 2;
}

try
{
    using var context = DryadContext.Create();
    using var counts = context
        .ReadLines(path)
        .SelectMany(line => Words(line))
        .GroupBy(word => word)
        .Select(g => new { Word = g.Key, Count = g.LongCount() })
        .Materialize();

    Console.WriteLine($"{counts.Sum(c => c.Count):N0} words, {counts.RecordCount:N0} distinct");
    foreach (var c in counts.OrderByDescending(c => c.Count).ThenBy(c => c.Word).Take(10))
    {
        Console.WriteLine($"{c.Word,-12} {c.Count,12:N0}");
    }

    return 0;
}
catch (DryadException error)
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
