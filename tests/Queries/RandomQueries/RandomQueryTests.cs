namespace DryadNet.Tests.RandomQueries;

/// <summary>
/// Random queries in the context under test against the debug context, and in that against plain LINQ to Objects.
/// DRYADNET_RANDOM_SEED is the first query's seed and DRYADNET_RANDOM_QUERIES the number of queries.
/// </summary>
public sealed class RandomQueryTests(ITestOutputHelper output)
{
    private const int MaxFailures = 10;

    private static readonly int FirstSeed = Setting("DRYADNET_RANDOM_SEED", 1);
    private static readonly int Queries = Setting("DRYADNET_RANDOM_QUERIES", 80);

    [Fact]
    public void RandomQueries_GiveWhatTheDebugContextGives() =>
        Compare(Contexts.Create, _ => DryadContext.Debug(), Queries, sizes: [0, 1, 3, 8, 20, 60, 900], settings: 3);

    [Fact]
    public void RandomQueries_InTheDebugContext_GiveWhatLinqGives() =>
        Compare(DryadContext.Debug, _ => null, Queries, sizes: [2, 14], settings: 1);

    [Fact]
    public void Shrinking_LeavesOnlyWhatTheDifferenceNeeds()
    {
        using var folder = new TempFolder();
        var recipe = new Recipe(Seed: 2, [("Reverse", 1), ("AsOrdered", 2), ("Materialize", 3)]);
        var trial = new Trial(recipe, new Input([1, 2, 3, 4, 5, 6], [7, 8], 3, 2), 5, Contexts.Tight);

        // A subject that loses its Reverse.
        Trial small = trial.Shrink(right =>
        {
            Trial wrong = right with
            {
                Recipe = right.Recipe with { Steps = right.Recipe.Steps.RemoveAll(step => step.Name == "Reverse") },
            };
            return wrong.Run(DryadContext.Debug, folder).Difference(right.Run(_ => null, folder)) is not null;
        });
        Assert.Equal(("Reverse", 2, 0, 1), (small.Recipe.ToString(), small.Input.Main.Length, small.Input.Other.Length, small.Partitions));
    }

    private static int Setting(string name, int otherwise) =>
        Environment.GetEnvironmentVariable(name) is { } text ? int.Parse(text) : otherwise;

    private static DryadOptions RandomOptions(Random random, int size, bool disableRules) =>
        new()
        {
            MemoryBytes = random.GetItems<long?>([null, 64 << 10, 64 << 10, 1 << 20], 1)[0],
            PartitionBytes = random.GetItems<long?>([null, 200 + (size * 2), 200 + (size * 8)], 1)[0],
            Parallelism = random.Next(1, 4),
            Compression = (ChannelCompression)random.Next(4),
            MaxAttempts = 1,
            DisableRules = disableRules,
        };

    private void Compare(
        Func<DryadOptions, DryadContext?> subject,
        Func<DryadOptions, DryadContext?> oracle,
        int queries,
        int[] sizes,
        int settings
    )
    {
        using var folder = new TempFolder();
        List<string> failures = [];
        int runs = 0;
        int seed = FirstSeed;
        for (; seed < FirstSeed + queries && failures.Count < MaxFailures; seed++)
        {
            if (FirstFailure(seed) is { } failure)
            {
                failures.Add($"Seed {seed}: {Describe(failure.Shrink(trial => Difference(trial) is not null))}");
                TestContext.Current.SendDiagnosticMessage("{0}", failures[^1]);
            }

            TestContext.Current.SendDiagnosticMessage("Seed {0} is done, after {1} runs in all", seed, runs);
        }

        output.WriteLine($"{seed - FirstSeed} queries from seed {FirstSeed}, {runs} runs, {failures.Count} failures");
        Assert.True(failures.Count == 0, string.Join("\n\n", failures));

        Trial? FirstFailure(int seed)
        {
            var recipe = Recipe.Random(seed);
            var random = new Random(seed);
            foreach (int size in sizes)
            {
                var trial = new Trial(recipe, Input.Random(random, size), 1, new DryadOptions());
                Outcome expected = trial.Run(oracle, folder);
                Assert.True(expected.Error is null || recipe.MayThrow, $"Seed {seed} ({recipe}) makes a faulty query: {expected.Error}");
                for (int i = 0; i < settings; i++, runs++)
                {
                    trial = trial with
                    {
                        Partitions = random.GetItems<int?>([null, 1, 2, 3, 5, 12], 1)[0],
                        Options = RandomOptions(random, size, disableRules: seed % 3 == 0 && i == 0),
                    };
                    if (trial.Run(subject, folder).Difference(expected) is not null)
                    {
                        return trial;
                    }
                }
            }

            return null;
        }

        string? Difference(Trial trial) => trial.Run(subject, folder).Difference(trial.Run(oracle, folder));

        string Describe(Trial trial)
        {
            string? query = null;
            trial.Run(oracle, folder, built => query = built.Expression.ToString());
            DryadOptions options = trial.Options;
            return $"{trial.Recipe}\n{query}\n{trial.Input}\n{trial.Partitions} partitions, MemoryBytes {options.MemoryBytes}, "
                + $"PartitionBytes {options.PartitionBytes}, rules {(options.DisableRules ? "off" : "on")}\n"
                + (Difference(trial) ?? "It did not fail again.");
        }
    }
}
