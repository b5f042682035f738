using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>The one stage of the job that tells the planner how large some sources are. They are its captured values.</summary>
internal sealed class SizeProgram : StageProgram
{
    private PartitionWriter<Cell<long>> _sizes = null!;

    protected override IStageOutput Start() => _sizes = Own(new PartitionWriter<Cell<long>>(this));

    protected override void RunPartition()
    {
        for (int slot = 0; slot + 1 < Context.Job.Captures.Count; slot += 2)
        {
            double bytes = Capture<DataSource>(slot).List(Capture<ScanRequest>(slot + 1), Context).Sum(split => (double)split.Bytes);
            _sizes.Append().Value = (long)bytes;
        }

        _sizes.Flush();
    }
}
