namespace DryadNet.Tests.RandomQueries;

/// <summary>Runs trials in two contexts. No context stands for LINQ to Objects.</summary>
internal sealed class Comparison(Func<DryadOptions, DryadContext?> subject, Func<DryadOptions, DryadContext?> oracle, TempFolder folder)
{
    public bool Differs(Trial trial) => Difference(trial) is not null;

    /// <summary>Shrinks a trial that differs, and describes what is left.</summary>
    public string Report(Trial failure)
    {
        Trial trial = failure.Shrink(Differs);
        string? query = null;
        trial.Run(oracle, folder, built => query = built.Expression.ToString());
        DryadOptions options = trial.Options;
        return $"{trial.Recipe}\n{query}\n{trial.Input}\n{trial.Partitions} partitions, MemoryBytes {options.MemoryBytes}, "
            + $"PartitionBytes {options.PartitionBytes}, rules {(options.DisableRules ? "off" : "on")}\n"
            + (Difference(trial) ?? "It did not fail again.");
    }

    private string? Difference(Trial trial)
    {
        Outcome expected = trial.Run(oracle, folder);
        return expected.Error is not null && !trial.Recipe.MayThrow
            ? $"The query is faulty: {expected.Error}"
            : trial.Run(subject, folder).Difference(expected);
    }
}
