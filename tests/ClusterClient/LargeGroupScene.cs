using DryadNet;

/// <summary>One group of 125 MB of strings, for a process whose heap is smaller than that.</summary>
internal static class LargeGroupScene
{
    public static void Play()
    {
        using var context = DryadContext.Local(new() { MemoryBytes = 16 << 20, Parallelism = 2 });
        var group = context
            .Range(0, 300_000)
            .Select(n => new { Key = 0, Text = (n % 290_000).ToString("D200") })
            .GroupBy(row => row.Key)
            .Select(g => new
            {
                Distinct = g.Select(row => row.Text).Distinct().Count(),
                Twice = g.GroupBy(row => row.Text).Count(same => same.Count() == 2),
                Middle = g.Select(row => row.Text).Order(StringComparer.Ordinal).ElementAt(150_000).TrimStart('0'),
            });
        Console.WriteLine(group.Single());
    }
}
