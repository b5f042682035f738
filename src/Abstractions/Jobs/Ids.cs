namespace DryadNet.Jobs;

/// <summary>A stage's index in <see cref="JobPlan.Stages"/>.</summary>
internal readonly record struct StageId(int Value)
{
    public override string ToString() => $"s{Value}";
}

/// <summary>A group's index in <see cref="JobPlan.Groups"/>.</summary>
internal readonly record struct PartitionGroupId(int Value);

/// <summary>A dataset that outlives the job that made it: a materialized table, or a collection that the client uploaded.</summary>
internal readonly record struct DatasetId(Guid Value)
{
    public static DatasetId New() => new(Guid.NewGuid());
}
