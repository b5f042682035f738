namespace DryadNet.Scheduling.Model;

/// <summary>
/// How long a stage's attempts take. A pace is the seconds that an attempt takes for a vertex of the stage's median size, so that
/// a large partition does not look slow.
/// </summary>
internal sealed class StagePace
{
    private const int MostSamples = 1024;

    private readonly double _medianBytes;
    private readonly List<double> _finished = [];
    private readonly double[] _timeShares = new double[ProgressTrace.Steps + 1];

    public StagePace(Stage stage)
    {
        int stride = (stage.Vertices.Length / MostSamples) + 1;
        double[] bytes = [.. stage.Vertices.Where(vertex => vertex.Index % stride == 0).Select(vertex => vertex.Bytes).Order()];
        _medianBytes = Math.Max(bytes[(bytes.Length - 1) / 2], 1);
    }

    /// <summary>The paces of the latest attempts that finished.</summary>
    public IReadOnlyList<double> Finished => _finished;

    public int FinishedCount { get; private set; }

    /// <summary>The latest pace on each worker.</summary>
    public Dictionary<Worker, double> ByWorker { get; } = [];

    /// <summary>A vertex's size in median vertices. A smaller one is not expected to be quicker, since some of the time is fixed.</summary>
    public double SizeOf(Vertex vertex) => Math.Max(vertex.Bytes / _medianBytes, 1);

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
        double share = Math.Max(TimeShare(trace.Progress), 1e-9),
            gained = share - TimeShare(trace.FirstProgress);
        double secondsPerShare = Math.Min(
            trace.Seconds / share,
            gained > 0 ? (trace.Seconds - trace.FirstSeconds) / gained : double.MaxValue
        );
        return trace.Seconds + ((1 - share) * secondsPerShare);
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
