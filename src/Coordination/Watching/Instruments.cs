using System.Diagnostics;
using System.Diagnostics.Metrics;

namespace DryadNet.Watching;

/// <summary>The source of DryadNet's traces, and its measurements of jobs. No tag of a measurement has more than a few values.</summary>
internal static class Instruments
{
    public const string Name = "DryadNet";

    public static readonly ActivitySource Traces = new(Name);

    private static readonly Meter Meter = new(Name);

    public static readonly UpDownCounter<long> ActiveJobs = Meter.CreateUpDownCounter<long>(
        "dryadnet.jobs.active",
        "{job}",
        "Jobs that wait or run."
    );
    public static readonly Histogram<double> JobDuration = Duration(Meter, "dryadnet.job.duration", "Jobs, from submission to end.");
    public static readonly Histogram<double> StageDuration = Duration(
        Meter,
        "dryadnet.stage.duration",
        "Stages, from first start to last end."
    );
    public static readonly Histogram<double> AttemptDuration = Duration(Meter, "dryadnet.attempt.duration", "Attempts, from start to end.");
    public static readonly Counter<long> BytesRead = Meter.CreateCounter<long>("dryadnet.source.read", "By", "Bytes read from sources.");
    public static readonly Counter<long> RowsWritten = Meter.CreateCounter<long>(
        "dryadnet.rows.written",
        "{row}",
        "Rows that attempts produced."
    );
    public static readonly Counter<long> BytesSpilled = Meter.CreateCounter<long>(
        "dryadnet.spilled",
        "By",
        "Bytes spilled for lack of memory."
    );

    public static bool HasListeners =>
        Traces.HasListeners()
        || ActiveJobs.Enabled
        || JobDuration.Enabled
        || StageDuration.Enabled
        || AttemptDuration.Enabled
        || BytesRead.Enabled
        || RowsWritten.Enabled
        || BytesSpilled.Enabled;

    public static Histogram<double> Duration(Meter meter, string name, string description) =>
        meter.CreateHistogram(
            name,
            "s",
            description,
            tags: null,
            new InstrumentAdvice<double> { HistogramBucketBoundaries = [0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3000, 10_000] }
        );
}
