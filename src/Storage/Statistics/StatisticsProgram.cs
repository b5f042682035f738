using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>The one stage of the job that gives the planner the statistics of some sources. They and their requests are its captured values.</summary>
internal sealed class StatisticsProgram : StageProgram
{
    private PartitionWriter<Cell<SourceStatistics>> _results = null!;

    protected override IStageOutput Start() => _results = Own(new PartitionWriter<Cell<SourceStatistics>>(this));

    protected override void RunPartition()
    {
        for (int slot = 0; slot < Context.Job.Captures.Count; slot += 2)
        {
            SourceStatistics statistics = SourceSurvey.Of(Capture<DataSource>(slot), Capture<ScanRequest>(slot + 1), Context);
            _results.Append().Value = statistics;
        }

        _results.Flush();
    }
}
