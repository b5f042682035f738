using System.Diagnostics.Metrics;
using System.Text.Json;
using DryadNet.Jobs;
using DryadNet.Watching;

namespace DryadNet.Cluster;

/// <summary>A worker's attempts, and its state as gauges, which are read only when somebody asks.</summary>
internal static class WorkerMetrics
{
    private const string Name = "DryadNet.Worker";

    private static readonly Histogram<double> Attempts = Instruments.Duration(
        new Meter(Name),
        "dryadnet.worker.attempt.duration",
        "The worker's attempts, with fetching their inputs."
    );

    public static void Record(AttemptOutcome outcome, TimeSpan elapsed) =>
        Attempts.Record(
            elapsed.TotalSeconds,
            new KeyValuePair<string, object?>("outcome", JsonNamingPolicy.SnakeCaseLower.ConvertName(outcome.ToString()))
        );

    /// <param name="options">The worker's settings.</param>
    /// <param name="membership">Its membership, while it has one.</param>
    public static Meter Create(WorkerOptions options, Func<Membership?> membership)
    {
        var meter = new Meter(Name);
        meter.CreateObservableGauge("dryadnet.worker.slots", () => options.Slots, "{slot}", "Attempts that the worker can run at once.");
        meter.CreateObservableGauge("dryadnet.worker.slots.busy", () => membership()?.Running ?? 0, "{slot}", "Attempts that it runs.");
        return meter;
    }
}
