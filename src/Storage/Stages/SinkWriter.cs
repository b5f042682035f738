using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>The end of a stage that writes an output: it stages its partitions as parts, and passes on what it staged.</summary>
internal sealed class SinkWriter<T>(StageProgram program, DataSink sink, bool knowsPlaces) : BatchSink<Cell<T>>, IStageOutput, IDisposable
{
    private readonly PartitionWriter<Cell<StagedPart>> _staged = new(program);
    private PartWriter<T>? _part;

    public void StartPartition(int partition)
    {
        // One part for the whole vertex has larger row groups, and compresses better.
        if (knowsPlaces || !sink.JoinsPartitions)
        {
            EndPart();
        }

        _staged.StartPartition(partition);
        VertexContext context = program.Context;
        _part ??= knowsPlaces ? sink.OpenAt<T>(partition, PlaceOf(partition, context), context) : sink.Open<T>(partition, context);
    }

    public VertexOutput Finish()
    {
        EndPart();
        return _staged.Finish();
    }

    public void Dispose()
    {
        _part?.Dispose();
        _staged.Dispose();
    }

    protected override void Process(ReadOnlySpan<Cell<T>> rows)
    {
        program.Step = Jobs.SiteFigures.Output;
        program.Pulse();
        _part!.Write(System.Runtime.InteropServices.MemoryMarshal.CreateReadOnlySpan(in rows[0].Value, rows.Length));
    }

    private static RowPlace PlaceOf(int partition, VertexContext context)
    {
        IVertexInput input = context.Inputs[0];
        long start = input.RowsBefore(context.FirstPartition);
        return new RowPlace(input.RowsBefore(partition), start, start + input.Rows);
    }

    private void EndPart()
    {
        if (_part is not null)
        {
            program.Step = Jobs.SiteFigures.Output;
            _staged.Append().Value = _part.Finish();
            _staged.Flush();
            _part.Dispose();
            _part = null;
        }
    }
}
