using DryadNet.Execution;
using DryadNet.Jobs;
using DryadNet.Remote;
using DryadNet.Vertex;

namespace DryadNet.Cluster.Tests;

/// <summary>Jobs written by hand, for what no query controls.</summary>
[Collection(nameof(SharedCluster))]
public sealed class BackendTests(SharedCluster shared)
{
    [Fact]
    public void PlanOver4MiB_OfProgramsInTheClientsOwnAssembly_ShufflesAndStreamsBack()
    {
        TestCluster cluster = shared.Cluster;
        using var backend = new RemoteBackend(cluster.Url, new DryadOptions { Token = cluster.Token });
        var settings = new JobSettings { PartitionBytes = 4096 };
        var context = new VertexContext
        {
            Job = backend.ClientEnvironment("upload", settings, []),
            AttemptName = "upload",
            FirstPartition = 0,
            PartitionCount = 1,
            Inputs = [],
        };
        var upload = new UploadProgram<int>(Enumerable.Range(0, 60_000), partitions: 10, long.MaxValue);
        DatasetId numbers = backend.Upload(upload.Run(context).Output, CancellationToken.None);
        StagePlan scatter = new()
        {
            Id = new(0),
            Name = "scatter",
            Program = typeof(Scale).AssemblyQualifiedName,
            Shuffle = new(0),
            Inputs = [new([new(null, numbers)], InputKind.Partitioned)],
        };
        StagePlan gather = scatter with
        {
            Id = new(1),
            Name = "gather",
            Combiner = new string('x', 5 << 20),
            Shuffle = null,
            Role = StageRole.Result,
            Inputs = [new([new(scatter.Id, null)], InputKind.Partitioned)],
        };

        IRunningJob job = backend.Submit(
            new JobSubmission("by-hand", new JobPlan([scatter, gather], [new PartitionGroup(7)], settings), null, [3], null)
        );
        List<int> rows = [];
        using (var reader = new RowReader<Cell<int>>(job.Results(CancellationToken.None)))
        {
            while (reader.Next())
            {
                rows.AddRange(reader.Batch.ToArray().Select(row => row.Value));
            }
        }

        JobOutcome outcome = job.Completion.Outcome();
        Assert.Null(outcome.Error);
        Assert.Equal(JobState.Succeeded, outcome.Status.State);
        Assert.Equal(Enumerable.Range(0, 60_000).Select(number => number * 9), rows.Order());
        backend.Free(numbers);
        cluster.AssertNothingLeft();
    }

    private sealed class Scale : StageProgram
    {
        private ShuffleWriter<Cell<int>, RoundRobinRouter<Cell<int>>> _output;

        protected override IStageOutput Start() =>
            _output = Own(new ShuffleWriter<Cell<int>, RoundRobinRouter<Cell<int>>>(this, default, step: -1));

        protected override void RunPartition() =>
            Drain(
                Open<Cell<int>>(0),
                input => _output.Append(Array.ConvertAll(input.Batch.ToArray(), row => new Cell<int>(row.Value * Capture<int>(0))))
            );
    }
}
