namespace DryadNet.Tests.RandomQueries;

/// <summary>
/// Many random queries, each on one input under one setting, all drawn from its seed. DRYADNET_RANDOM_SEED is the first seed and
/// DRYADNET_RANDOM_QUERIES the number of queries. Each verdict is appended to the file DRYADNET_RANDOM_LOG as it is reached, so
/// a run that was cut short can go on from the seed after the last one there.
/// </summary>
public sealed class LongRunTests
{
    [Fact(Explicit = true)]
    [Trait("Runs", "OnRequest")]
    public void ManyRandomQueries_GiveWhatLinqGives()
    {
        string? log = Environment.GetEnvironmentVariable("DRYADNET_RANDOM_LOG");
        List<string> failures = [];
        foreach (int seed in Seeds.Chosen(otherwise: 100_000))
        {
            using var folder = new TempFolder();
            var random = new Random(seed);
            int size = random.GetItems([0, 1, 3, 8, 8, 20, 20, 60, 60, 900], 1)[0];
            Trial trial = new Trial(Recipe.Random(seed), Input.Random(random, size), 1, new DryadOptions()).WithRandomSetting(
                random,
                disableRules: random.Next(4) == 0
            );

            // Queryable over a list compiles a subquery anew for each element. The debug context runs it by Enumerable instead.
            bool hasSubquery = trial.Recipe.Steps.Any(step => step.Name.Contains("Subquery", StringComparison.Ordinal));
            var comparison = new Comparison(Contexts.Create, _ => hasSubquery ? DryadContext.Debug() : null, folder);
            string verdict = comparison.Differs(trial) ? $"{seed} FAILED {comparison.Report(trial)}" : $"{seed} ok";
            if (verdict != $"{seed} ok")
            {
                failures.Add(verdict);
            }

            if (log is not null)
            {
                File.AppendAllText(log, verdict.ReplaceLineEndings("\n    ") + "\n");
            }
        }

        Assert.True(failures.Count == 0, string.Join("\n\n", failures));
    }
}
