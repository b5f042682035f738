using System.Diagnostics.Metrics;
using System.Text.Json;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>The state of the cluster as gauges, which are read only when somebody asks.</summary>
internal static class HeadMetrics
{
    public static Meter Create(ClusterPool pool)
    {
        var meter = new Meter("DryadNet.Head");
        meter.CreateObservableGauge(
            "dryadnet.cluster.workers",
            () => ByState(pool.Lost.After(pool.Describe())),
            "{worker}",
            "Workers that have joined, and those that were lost lately."
        );
        meter.CreateObservableGauge("dryadnet.cluster.slots", () => pool.Describe().Sum(worker => worker.Slots), "{slot}", "Their slots.");
        meter.CreateObservableGauge(
            "dryadnet.cluster.slots.busy",
            () => pool.Describe().Sum(worker => worker.Running),
            "{slot}",
            "Slots that run an attempt."
        );
        return meter;
    }

    private static IEnumerable<Measurement<int>> ByState(WorkerSummary[] workers) =>
        Enum.GetValues<WorkerState>()
            .Select(state => new Measurement<int>(
                workers.Count(worker => worker.State == state),
                new KeyValuePair<string, object?>("state", JsonNamingPolicy.KebabCaseLower.ConvertName(state.ToString()))
            ));
}
