using DryadNet.Jobs;

namespace DryadNet.Scheduling.Tests;

/// <summary>Writes job plans by hand.</summary>
internal sealed class PlanBuilder(string program = "test")
{
    private readonly List<StagePlan> _stages = [];
    private readonly List<PartitionGroup> _groups = [];

    public JobSettings Settings { get; set; } = new();

    public static StageInput From(params StageId[] stages) =>
        new([.. stages.Select(stage => new Producer(stage, null))], InputKind.Partitioned);

    public static StageInput From(DatasetId dataset) => new([new Producer(null, dataset)], InputKind.Partitioned);

    public static StageInput Whole(params StageId[] stages) => From(stages) with { Kind = InputKind.Whole };

    public static StageInput Numbered(params StageId[] stages) => From(stages) with { Kind = InputKind.Numbered };

    public PartitionGroupId Group(int? count = null)
    {
        _groups.Add(new PartitionGroup(count));
        return new PartitionGroupId(_groups.Count - 1);
    }

    public StageId Add(Func<StagePlan, StagePlan> edit, params StageInput[] inputs)
    {
        var id = new StageId(_stages.Count);
        _stages.Add(
            edit(
                new StagePlan
                {
                    Id = id,
                    Name = $"Stage{id.Value}",
                    Program = program,
                    Inputs = [.. inputs],
                }
            )
        );
        return id;
    }

    public StageId Add(StageRole role, params StageInput[] inputs) =>
        Add(stage => stage with { Role = role, Dataset = role == StageRole.Materialize ? DatasetId.New() : null }, inputs);

    public StageId Map(params StageInput[] inputs) => Add(StageRole.Intermediate, inputs);

    public StageId Shuffle(PartitionGroupId group, params StageInput[] inputs) => Add(stage => stage with { Shuffle = group }, inputs);

    public JobPlan Build() => new([.. _stages], [.. _groups], Settings);
}
