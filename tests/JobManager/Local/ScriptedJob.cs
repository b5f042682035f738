using System.Collections.Concurrent;
using DryadNet.Execution;
using DryadNet.Jobs;
using DryadNet.Vertex;

namespace DryadNet.Scheduling.Tests;

/// <summary>A job whose stages are lambdas over lists of numbers. It notices an output that is read after it was disposed.</summary>
internal sealed class ScriptedJob
{
    private readonly Dictionary<string, Func<VertexContext, IEnumerable<IEnumerable<long>>>> _bodies = [];
    private readonly ConcurrentDictionary<VertexOutput, bool> _live = new();

    public PlanBuilder Plan { get; } = new(typeof(Program).AssemblyQualifiedName!);

    public int LiveOutputs => _live.Count;

    public static IEnumerable<long> Read(IEnumerable<RowSegment> segments) => segments.SelectMany(segment => ((Numbers)segment).Read());

    public static IEnumerable<long> Read(VertexContext context, int partition, int input = 0) =>
        Read(context.Inputs[input].Segments(partition));

    public static IEnumerable<int> Partitions(VertexContext context) => Enumerable.Range(context.FirstPartition, context.PartitionCount);

    public StageId Define(StageId stage, Func<VertexContext, IEnumerable<IEnumerable<long>>> body)
    {
        _bodies[stage.ToString()] = body;
        return stage;
    }

    /// <summary>Lists the numbers from 0, ten to a partition.</summary>
    public StageId Source(int partitions) =>
        Define(Plan.Add(StageRole.List), _ => Enumerable.Range(0, 10 * partitions).Select(i => (long)i).Chunk(10));

    public StageId Select(StageRole role, StageInput input, Func<long, long> selector) =>
        Define(Plan.Add(role, input), context => Partitions(context).Select(p => Read(context, p).Select(selector)));

    public IRunningJob Submit(IJobBackend backend, IProgress<JobStatus> progress = null) =>
        backend.Submit(new JobSubmission("j1", Plan.Build(), null, [this], progress));

    public VertexOutput Write(IEnumerable<IEnumerable<long>> partitions)
    {
        Numbers[] stores = [.. partitions.Select(rows => new Numbers([.. rows]))];
        VertexOutput output = null;
        output = new VertexOutput(
            [.. stores],
            [.. stores.Select(s => new PartitionSize(s.Rows, s.Bytes))],
            () => _live.TryRemove(output, out _)
        );
        _live[output] = true;
        return output;
    }

    private sealed class Program : VertexProgram
    {
        public override (VertexOutput Output, VertexResult Result) Run(VertexContext context)
        {
            var job = (ScriptedJob)context.Job.Captures[0];
            VertexOutput output = job.Write(job._bodies[context.AttemptName.Split('.')[0]](context));
            return (output, new VertexResult { Partitions = output.Sizes });
        }

        public override Failure Describe(Exception exception) =>
            base.Describe(exception) with
            {
                Operator = "Select(x => f(x))",
                Location = "in.txt:7",
            };
    }

    private sealed class Numbers(long[] rows) : RowStore
    {
        private volatile bool _disposed;

        public override long Rows => rows.Length;

        public override long Bytes => 8 * rows.Length;

        public IEnumerable<long> Read() => rows.Select(row => _disposed ? throw new ObjectDisposedException("rows") : row);

        public override ulong WriteBlocks(Stream destination, ChannelCompression compression) => throw new NotSupportedException();

        public override void Dispose() => _disposed = true;
    }
}
