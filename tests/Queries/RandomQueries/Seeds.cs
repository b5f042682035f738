namespace DryadNet.Tests.RandomQueries;

internal static class Seeds
{
    /// <summary>DRYADNET_RANDOM_QUERIES seeds, from DRYADNET_RANDOM_SEED on.</summary>
    public static IEnumerable<int> Chosen(int otherwise) =>
        Enumerable.Range(Setting("DRYADNET_RANDOM_SEED", 1), Setting("DRYADNET_RANDOM_QUERIES", otherwise));

    /// <summary>
    /// Asserts that no chosen seed has a failure. Each verdict is appended to the file DRYADNET_RANDOM_LOG as it is reached, so a run that
    /// was cut short can go on from the seed after the last one there.
    /// </summary>
    public static void Check(int otherwise, Func<int, TempFolder, string?> failureOf)
    {
        string? log = Environment.GetEnvironmentVariable("DRYADNET_RANDOM_LOG");
        List<string> failures = [];
        foreach (int seed in Chosen(otherwise))
        {
            using var folder = new TempFolder();
            string verdict = $"{seed} ok";
            if (failureOf(seed, folder) is { } failure)
            {
                failures.Add(verdict = $"{seed} FAILED {failure}");
            }

            if (log is not null)
            {
                File.AppendAllText(log, verdict.ReplaceLineEndings("\n    ") + "\n");
            }
        }

        Assert.True(failures.Count == 0, string.Join("\n\n", failures));
    }

    private static int Setting(string name, int otherwise) =>
        Environment.GetEnvironmentVariable(name) is { } text ? int.Parse(text) : otherwise;
}
