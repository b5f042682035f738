using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>
/// How long a stage's attempts take. A pace is the seconds that an attempt takes for a vertex of the stage's median size, so that
/// a large partition does not look slow.
/// </summary>
internal sealed class StagePace
{
    private const int MostSamples = 1024;

    private readonly double[] _sizes;
    private readonly List<double> _finished = [];
    private readonly double[] _timeShares = new double[ProgressTrace.Steps + 1];

    public StagePace(Stage stage)
    {
        double[] bytes = Array.ConvertAll(stage.Vertices, vertex => vertex.Bytes),
            rows = RowsOf(stage);
        (double medianBytes, double medianRows) = (Math.Max(Quantiles.Median(bytes), 1), Math.Max(Quantiles.Median(rows), 1));
        _sizes = [.. bytes.Select((size, i) => Math.Max(Math.Max(size / medianBytes, rows[i] / medianRows), 1))];
    }

    /// <summary>The paces of the latest attempts that finished.</summary>
    public IReadOnlyList<double> Finished => _finished;

    public int FinishedCount { get; private set; }

    /// <summary>The latest pace on each worker.</summary>
    public Dictionary<Worker, double> ByWorker { get; } = [];

    /// <summary>
    /// A vertex's size in median vertices, by bytes or by rows, whichever is larger. A smaller one is not expected to be quicker, since
    /// some of the time is fixed.
    /// </summary>
    public double SizeOf(Vertex vertex) => _sizes[vertex.Index];

    public void AddFinished(Attempt attempt, double seconds)
    {
        double pace = ByWorker[attempt.Worker] = seconds / SizeOf(attempt.Vertex);
        if (_finished.Count < MostSamples)
        {
            _finished.Add(pace);
        }
        else
        {
            _finished[FinishedCount % MostSamples] = pace;
        }

        FinishedCount++;
        if (attempt.Trace is { } trace && seconds > 0)
        {
            trace.Extend(1, seconds);
            for (int step = 1; step <= ProgressTrace.Steps; step++)
            {
                _timeShares[step] += trace.SecondsAt(step) / Math.Max(trace.SecondsAt(ProgressTrace.Steps), float.Epsilon);
            }
        }
    }

    /// <summary>The seconds that the attempt will have taken when it ends, or null if it has reported no progress.</summary>
    public double? PredictSeconds(Attempt attempt)
    {
        if (attempt.Trace is not { } trace)
        {
            return null;
        }

        // A slow start, such as a cold process, says nothing of the rest, so the rate since the first report counts if it is better.
        double share = Math.Max(TimeShare(trace.Progress), 1e-9);
        double left = Math.Min(trace.Seconds / share * (1 - share), SecondsLeft(trace, TimeShare(trace.FirstProgress), share));

        // What the finished attempts showed need not hold for this one: a batch that is read ahead, say, is much of a small vertex's
        // progress and little of a large one's. So an attempt is slow only if it also is by its plain progress.
        return trace.Seconds + Math.Min(left, SecondsLeft(trace, trace.FirstProgress, trace.Progress));
    }

    /// <summary>At the rate since the attempt's first report.</summary>
    private static double SecondsLeft(ProgressTrace trace, double first, double now) =>
        now > first ? (trace.Seconds - trace.FirstSeconds) / (now - first) * (1 - now) : double.MaxValue;

    /// <summary>The rows of each vertex's partitioned inputs. They are unknown for splits, and for a part of a heavy partition.</summary>
    private static double[] RowsOf(Stage stage)
    {
        double[] rows = new double[stage.Vertices.Length];
        foreach (InputEdge input in stage.Inputs.Where(input => input.Kind != InputKind.Whole))
        {
            PartitionSize[]? sizes = Array.Exists(input.Producers, feed => feed.Stage?.Role == StageRole.List)
                ? null
                : input.PartitionSizes();
            foreach (Vertex vertex in stage.Vertices.Where(vertex => sizes is not null && vertex.Producers is null))
            {
                rows[vertex.Index] += Sizes.Sum(sizes.AsSpan(vertex.FirstInputPartition, vertex.InputPartitions), out _).Rows;
            }
        }

        return rows;
    }

    /// <summary>The share of their time that the finished attempts took to get this far, which weighs phases by what they cost.</summary>
    private double TimeShare(double progress)
    {
        int step = Math.Min((int)(progress * ProgressTrace.Steps), ProgressTrace.Steps - 1);
        return _timeShares[^1] > 0
            ? double.Lerp(_timeShares[step], _timeShares[step + 1], (progress * ProgressTrace.Steps) - step) / _timeShares[^1]
            : progress;
    }
}
