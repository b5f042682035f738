using System.Runtime.CompilerServices;
using System.Runtime.ExceptionServices;
using DryadNet.Jobs;

namespace DryadNet.Vertex;

/// <summary>The base class of a stage's generated code. It runs the attempt, opens its inputs, and knows which operator is at work.</summary>
internal abstract partial class StageProgram : VertexProgram
{
    /// <summary>An operator gets this much even under a smaller budget, since with less it would spill a few rows at a time.</summary>
    private const long LeastOperatorBytes = 4 << 10;

    /// <summary>
    /// The site that the attempt is at: an index in <see cref="Steps"/>, or a constant of <see cref="SiteFigures"/>. An exception is blamed
    /// on it, and the profiler charges it.
    /// </summary>
    public int Step = SiteFigures.Setup;

    /// <summary>The site of the scan or input whose batches are being read.</summary>
    public int ReadStep = SiteFigures.Setup;

    /// <summary>The row of the source's batch that is being worked on.</summary>
    public int SourceRow;

    private readonly List<IDisposable> _owned = [];
    private CancellationToken _cancellation;
    private GroupSpace? _groups;
    private Failure? _failure;
    private Failure? _passedOn;
    private long? _partNumber;
    private long _inputRows;
    private long _rowsRead;
    private bool _reading;

    /// <summary>The attempt that this thread runs. A lazy sequence asks here, because a later attempt than its maker may enumerate it.</summary>
    [field: ThreadStatic]
    public static StageProgram? Current { get; private set; }

    public VertexContext Context { get; private set; } = null!;

    /// <summary>Names a row of the source's current batch, while there is one.</summary>
    public Func<int, string?>? Locate { get; set; }

    /// <summary>The memory of each operator that holds rows.</summary>
    public long OperatorBytes => Math.Max(Context.MemoryBytes / MemoryShares, LeastOperatorBytes);

    /// <summary>Where the groups that this attempt collects are kept.</summary>
    public GroupSpace Groups => _groups ??= Own(new GroupSpace(this));

    /// <summary>Routes the rows, if the stage's output is a shuffle into known ranges.</summary>
    public RangeFinder Ranges { get; } = new();

    public int Buckets => Context.Buckets!.Value;

    /// <summary>The partition being computed.</summary>
    public int Partition { get; private set; }

    /// <summary>Which input of a Concat the stage computes.</summary>
    public long PartNumber => _partNumber ??= Context.Job.Captures.OfType<PartNumbers>().Single().ByStage[Context.Stage.Value];

    protected virtual int MemoryShares => 1;

    protected virtual StepInfo[] Steps => [];

    protected virtual long[] RowCounts => [];

    /// <summary>Whether the attempt can write nothing without looking at its input.</summary>
    protected virtual bool HasNothingToDo => Context.PrefixRows == 0;

    public sealed override (VertexOutput Output, VertexResult Result) Run(VertexContext context)
    {
        Context = context;
        Partition = context.FirstPartition;
        _cancellation = context.Cancellation;
        foreach (IVertexInput input in context.Inputs)
        {
            _inputRows += input.RowsForProgress;
        }

        using var scope = new AttemptScope(context.Job);
        using AttemptProfiler? profiler = context.Profiler = context.Job.Settings.IsProfiled ? new AttemptProfiler(this) : null;
        (StageProgram? outer, Current) = (Current, this);
        try
        {
            IStageOutput output = Start();
            bool endsSequence = !HasNothingToDo && RunPartitions(output);
            Step = SiteFigures.Output;
            VertexOutput written = output.Finish();
            return (
                written,
                new VertexResult
                {
                    Partitions = written.Sizes,
                    EndsSequence = endsSequence,
                    DeferredFailure = _failure,
                    RowsRead = context.SourceRows ?? _rowsRead,
                    Profile = profiler?.Finish(RowCounts),
                    BytesRead = context.BytesRead,
                    BytesSpilled = context.BytesSpilled,
                    RowsSkipped = context.RowsSkipped,
                    Counters = scope.Counters,
                    Cleanup = context.Cleanup,
                    SplitLocations = context.SplitLocations,
                    HeavyKey = context.ShuffledKeys?.Heaviest,
                }
            );
        }
        catch (Exception error)
        {
            // Now, while the source is still open.
            _failure = Attribute(error);
            throw;
        }
        finally
        {
            Current = outer;
            for (int i = _owned.Count - 1; i >= 0; i--)
            {
                _owned[i].Dispose();
            }
        }
    }

    public sealed override Failure Describe(Exception exception) => _failure ?? Failure.From(exception);

    /// <summary>Disposes something when the attempt ends.</summary>
    public T Own<T>(T resource)
        where T : IDisposable
    {
        _owned.Add(resource);
        return resource;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Pulse() => _cancellation.ThrowIfCancellationRequested();

    /// <summary>For the condition of a loop over a user's sequence, which may be long and may throw.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool Resume(int step)
    {
        Pulse();
        Step = step;
        return true;
    }

    public void BeginRead()
    {
        Pulse();
        Step = ReadStep;
        _reading = true;
    }

    public void EndRead(int rows)
    {
        _reading = false;
        _rowsRead += rows;
        Context.Progress = Math.Min(1, _rowsRead / (double)Math.Max(_inputRows, 1));
    }

    /// <param name="input">The index of the input.</param>
    /// <param name="onlyReads">See <see cref="SegmentReader.SharesObjects"/>.</param>
    public RowReader<T> Open<T>(int input, bool onlyReads = false)
        where T : struct, IRow<T> => new(Context.Inputs[input].Segments(Partition), this) { SharesObjects = onlyReads };

    /// <summary>Reads the one row of a side input. Its columns hold no texts.</summary>
    public T ReadSingle<T>(int input)
        where T : struct, IRow<T>
    {
        using RowReader<T> reader = Open<T>(input);
        return reader.Next() ? reader.Batch[0] : default;
    }

    protected Ending EndingOf(int input) => new(Context.Inputs[input].Rows, Context.Inputs[input].Ending?.Failure);

    /// <summary>Throws the failure that cut an input short, if it comes right after the partition that was just read.</summary>
    protected void PassOn(int input)
    {
        if (Context.Inputs[input].Ending is { } ending && ending.Partition == Partition)
        {
            Throw(ending.Failure);
        }
    }

    /// <summary>After the stage's last partition, throws the failure that ended the first of the shortest inputs, if one did.</summary>
    protected void Rethrow(params int[] inputs)
    {
        if (
            Partition == Context.FirstPartition + Context.PartitionCount - 1
            && inputs.Select(input => Context.Inputs[input]).MinBy(input => input.Rows)!.Ending is { IsLast: true } ending
        )
        {
            Throw(ending.Failure);
        }
    }

    protected T Capture<T>(int slot) => (T)Context.Job.Captures[slot]!;

    private bool ReadBatch(BatchSource source, int step)
    {
        ReadStep = step;
        return source.Next();
    }

    /// <summary>Reads the captured values and makes the operators.</summary>
    protected abstract IStageOutput Start();

    protected abstract void RunPartition();

    /// <summary>Empties the operators that work across partitions.</summary>
    protected virtual void Finish() { }

    /// <summary>Hands on the rows that wait before the output, when what comes after them has failed.</summary>
    protected virtual void Salvage() { }

    private bool RunPartitions(IStageOutput output)
    {
        try
        {
            try
            {
                for (int i = 0; i < Context.PartitionCount; i++)
                {
                    Pulse();
                    Step = SiteFigures.Output;
                    output.StartPartition(Partition = Context.FirstPartition + i);
                    Step = SiteFigures.Setup;
                    RunPartition();
                }

                Finish();
            }
            catch (Exception error)
                when (Context.PrefixRows is not null && error is not PrefixEnded && !_reading && !_cancellation.IsCancellationRequested)
            {
                _failure = Attribute(error);
                Salvage();
            }

            return false;
        }
        catch (PrefixEnded ended)
        {
            _failure = null;
            return ended.EndsSequence;
        }
    }

    private void Throw(Failure failure)
    {
        _passedOn = failure with { Original = Failures.Rebuild(failure) };
        ExceptionDispatchInfo.Throw(_passedOn.Original);
    }

    private Failure Attribute(Exception error)
    {
        if (_passedOn?.Original == error)
        {
            return _passedOn;
        }

        StepInfo? step = Step >= 0 && Steps[Step] is { Operator: not null } blamed ? blamed : null;
        return Failure.From(error) with
        {
            Operator = step?.Operator,
            Location = step is { FollowsSource: true } ? Locate?.Invoke(SourceRow) : null,
            Recurrence = Recurrences.Of(error, isInUsersOperator: step is not null),
        };
    }
}

/// <summary>Leaves the nested loops of a prefix stage once it needs no more rows.</summary>
internal sealed class PrefixEnded(bool endsSequence) : Exception
{
    public bool EndsSequence => endsSequence;
}
