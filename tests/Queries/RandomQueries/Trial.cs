namespace DryadNet.Tests.RandomQueries;

/// <summary>One query on one input under one setting.</summary>
internal sealed record Trial(Recipe Recipe, Input Input, int? Partitions, DryadOptions Options)
{
    private const int MaxShrinkRuns = 300;

    public Outcome Run(Func<DryadOptions, DryadContext?> open, TempFolder folder, Action<IQueryable>? built = null)
    {
        using DryadContext? context = open(Options);
        return Recipe.Run(Input, new Sources(context, Partitions, folder), built);
    }

    /// <summary>A partition count, and options that make an input of so many elements spill or split.</summary>
    public static (int? Partitions, DryadOptions Options) RandomSetting(Random random, int elements, bool disableRules) =>
        (
            random.GetItems<int?>([null, 1, 2, 3, 5, 12], 1)[0],
            new()
            {
                MemoryBytes = random.GetItems<long?>([null, 64 << 10, 64 << 10, 1 << 20], 1)[0],
                PartitionBytes = random.GetItems<long?>([null, 200 + (elements * 2), 200 + (elements * 8)], 1)[0],
                Parallelism = random.Next(1, 4),
                Compression = (ChannelCompression)random.Next(4),
                MaxAttempts = 1,
                RecordJobs = false,
                DisableRules = disableRules,
            }
        );

    public Trial WithRandomSetting(Random random, bool disableRules)
    {
        (int? partitions, DryadOptions options) = RandomSetting(random, Input.Main.Length, disableRules);
        return this with { Partitions = partitions, Options = options };
    }

    /// <summary>The simplest trial found, by leaving out steps, settings and elements, that still fails.</summary>
    public Trial Shrink(Func<Trial, bool> fails)
    {
        Trial best = this;
        int runs = 0;
        while (best.Simpler().TakeWhile(_ => runs++ < MaxShrinkRuns).FirstOrDefault(fails) is { } simpler)
        {
            best = simpler;
        }

        return best;
    }

    private static IEnumerable<int[]> Shorter(int[] numbers)
    {
        for (int cut = (numbers.Length + 1) / 2; cut > 0 && cut * 8 >= numbers.Length; cut /= 2)
        {
            for (int start = 0; start < numbers.Length; start += cut)
            {
                yield return [.. numbers[..start], .. numbers.Skip(start + cut)];
            }
        }
    }

    private IEnumerable<Trial> Simpler() =>
        Enumerable
            .Range(0, Recipe.Steps.Count)
            .Select(i => this with { Recipe = Recipe with { Steps = Recipe.Steps.RemoveAt(i) } })
            .Append(this with { Options = Options with { MemoryBytes = null } })
            .Append(this with { Options = Options with { PartitionBytes = null } })
            .Append(this with { Partitions = 1 })
            .Where(trial => trial != this)
            .Concat(Shorter(Input.Main).Select(main => this with { Input = Input with { Main = main } }))
            .Concat(Shorter(Input.Other).Select(other => this with { Input = Input with { Other = other } }));
}
