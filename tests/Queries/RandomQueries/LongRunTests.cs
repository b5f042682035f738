namespace DryadNet.Tests.RandomQueries;

/// <summary>Many random queries, each on one input under one setting, all drawn from its seed. See <see cref="Seeds"/>.</summary>
public sealed class LongRunTests
{
    [Fact(Explicit = true)]
    [Trait("Runs", "OnRequest")]
    public void ManyRandomQueries_GiveWhatLinqGives() => Seeds.Check(otherwise: 100_000, Failure);

    private static string? Failure(int seed, TempFolder folder)
    {
        var random = new Random(seed);
        int size = random.GetItems([0, 1, 3, 8, 8, 20, 20, 60, 60, 900], 1)[0];
        Trial trial = new Trial(Recipe.Random(seed), Input.Random(random, size), 1, new DryadOptions()).WithRandomSetting(
            random,
            disableRules: random.Next(4) == 0
        );

        // Queryable over a list compiles a subquery anew for each element. The debug context runs it by Enumerable instead.
        bool hasSubquery = trial.Recipe.Steps.Any(step => step.Name.Contains("Subquery", StringComparison.Ordinal));
        var comparison = new Comparison(Contexts.Create, _ => hasSubquery ? DryadContext.Debug() : null, folder);
        return comparison.Differs(trial) ? comparison.Report(trial) : null;
    }
}
