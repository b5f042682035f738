using System.Diagnostics.Metrics;

namespace DryadNet.Cluster;

/// <summary>The state of a worker as gauges, which are read only when somebody asks.</summary>
internal static class WorkerMetrics
{
    /// <param name="options">The worker's settings.</param>
    /// <param name="membership">Its membership, while it has one.</param>
    public static Meter Create(WorkerOptions options, Func<Membership?> membership)
    {
        var meter = new Meter("DryadNet.Worker");
        meter.CreateObservableGauge("dryadnet.worker.slots", () => options.Slots, "{slot}", "Attempts that the worker can run at once.");
        meter.CreateObservableGauge("dryadnet.worker.slots.busy", () => membership()?.Running ?? 0, "{slot}", "Attempts that it runs.");
        return meter;
    }
}
