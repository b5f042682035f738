namespace DryadNet.Tests.RandomQueries;

/// <summary>Random queries over Parquet files, whose batches have dictionary codes and are decoded late. See <see cref="Seeds"/>.</summary>
public sealed class ParquetInputTests
{
    [Fact]
    public void RandomQueries_OverParquet_GiveWhatTheDebugContextGivesOverLists() => Seeds.Check(otherwise: 25, Failure);

    [Fact]
    public void RandomQueries_OverParquet_WithoutHardwareIntrinsics_GiveTheSame() =>
        PortableCodeTests.RunWithoutIntrinsics(nameof(RandomQueries_OverParquet_GiveWhatTheDebugContextGivesOverLists));

    private static string? Failure(int seed, TempFolder folder)
    {
        var random = new Random(seed);
        Recipe recipe = Recipe.Random(seed);

        // The bit rules out the sources that are no collection. Conditions right on the scan run over whole batches.
        recipe = recipe with
        {
            Seed = recipe.Seed | 2,
            Steps = seed % 2 == 0 ? recipe.Steps.Insert(0, ("Where", random.Next())) : recipe.Steps,
        };
        foreach (int size in (int[])[9, 900])
        {
            // Few distinct values make the writer keep its dictionaries.
            Input input = Input.Random(random, size);
            input = random.Next(3) == 0 ? input : input with { Main = Array.ConvertAll(input.Main, n => n % 60) };
            Trial trial = new Trial(recipe, input, 1, new DryadOptions()).WithRandomSetting(random, disableRules: seed % 5 == 0);
            using DryadContext subject = Contexts.Create(trial.Options);
            using DryadContext oracle = DryadContext.Debug();
            Outcome expected = recipe.Run(input, new ParquetSources(oracle, trial.Partitions, folder, asLists: true));
            string? difference =
                expected.Error is not null && (!recipe.MayThrow || expected.Error is DryadException or Xunit.Sdk.XunitException)
                    ? $"The query is faulty: {expected.Error}"
                    : recipe.Run(input, new ParquetSources(subject, trial.Partitions, folder, asLists: false)).Difference(expected);
            if (difference is not null)
            {
                return $"{recipe} on {size} elements in {trial.Partitions} partitions: {difference}";
            }
        }

        return null;
    }
}
