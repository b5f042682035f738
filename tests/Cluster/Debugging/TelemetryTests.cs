using System.Collections.Concurrent;
using System.Diagnostics;
using System.Diagnostics.Metrics;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cluster.Tests;

[Collection(nameof(SharedCluster))]
public sealed class TelemetryTests(SharedCluster shared)
{
    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void Job_IsOneTraceUnderTheCallersSpan_AndIsMeasured(bool onCluster)
    {
        // Listeners hear of the other tests' jobs too, but not in this test's flow.
        var isMine = new AsyncLocal<bool> { Value = true };
        ConcurrentQueue<(bool IsMine, Activity Span)> spans = new();
        using var tracing = new ActivityListener
        {
            ShouldListenTo = source => source.Name == "DryadNet",
            Sample = (ref _) => ActivitySamplingResult.AllDataAndRecorded,
            ActivityStopped = span => spans.Enqueue((isMine.Value, span)),
        };
        ActivitySource.AddActivityListener(tracing);
        ConcurrentQueue<(bool IsMine, string Name, double Value)> measured = new();
        using var metering = new MeterListener();
        metering.InstrumentPublished = (instrument, listener) =>
        {
            if (instrument.Meter.Name == "DryadNet")
            {
                listener.EnableMeasurementEvents(instrument);
            }
        };
        metering.SetMeasurementEventCallback<double>((instrument, value, _, _) => measured.Enqueue((isMine.Value, instrument.Name, value)));
        metering.SetMeasurementEventCallback<long>((instrument, value, _, _) => measured.Enqueue((isMine.Value, instrument.Name, value)));
        metering.Start();

        var last = new Watcher<JobStatus>();
        using DryadContext context = Connect(onCluster, TestCluster.Predictable with { Progress = last, RecordJobs = false });
        using Activity caller = new Activity("caller").Start();
        Assert.Equal(7, context.Range(0, 1000, 4).GroupBy(n => n % 7).Select(group => group.Count()).ToList().Count);

        Assert.Same(caller, Activity.Current);
        ILookup<string, Activity> named = spans.Where(one => one.IsMine).Select(one => one.Span).ToLookup(span => span.OperationName);
        Activity job = Assert.Single(named["dryadnet.job"]);
        Assert.Equal((caller.SpanId, last.Latest.Id), (job.ParentSpanId, job.GetTagItem("dryadnet.job.id")));
        Assert.All(named["dryadnet.stage"], stage => Assert.Equal(job.SpanId, stage.ParentSpanId));
        Assert.Equal(
            last.Latest.Stages.Select(stage => stage.Vertices),
            named["dryadnet.stage"].Select(stage => named["dryadnet.attempt"].Count(attempt => attempt.ParentSpanId == stage.SpanId))
        );
        ILookup<string, double> values = measured.Where(one => one.IsMine).ToLookup(one => one.Name, one => one.Value);
        Assert.Equal([1, -1], values["dryadnet.jobs.active"]);
        Assert.Equal([last.Latest.Elapsed.TotalSeconds], values["dryadnet.job.duration"]);
        Assert.Equal(last.Latest.Stages.Count, values["dryadnet.stage.duration"].Count());
        Assert.Equal(named["dryadnet.attempt"].Count(), values["dryadnet.attempt.duration"].Count());
        Assert.Equal(last.Latest.Stages.Sum(stage => stage.RecordsWritten), values["dryadnet.rows.written"].Sum());
        Assert.Contains(1000, last.Latest.Stages.Select(stage => stage.RecordsRead));
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void Failure_IsLogged(bool onCluster)
    {
        var log = new ListLogger(throws: false);
        using DryadContext context = Connect(onCluster, TestCluster.Predictable with { LoggerFactory = log, MaxAttempts = 1 });
        string id = Assert.Throws<DryadJobException>(() => context.Range(0, 3, 1).Sum(n => 6 / n)).JobId;
        Assert.Matches(
            $"(?s)Information Job {id} of .* was submitted.*Debug Attempt .* ended as succeeded"
                + $".*Warning Attempt .* of job {id} failed on .*DivideByZero.*Debug Stage s1 of job {id}.*Warning Job {id} failed",
            string.Join('\n', log.Lines)
        );
    }

    [Fact]
    public void LoggerThatThrows_LeavesTheAnswer()
    {
        var log = new ListLogger(throws: true);
        using var context = DryadContext.Local(new() { LoggerFactory = log });
        Assert.Equal(45, context.Range(0, 10).Sum());
        Assert.NotEmpty(log.Lines);
    }

    [Fact]
    public void WithNobodyListening_TheLibrariesAreNotEvenLoaded()
    {
        string[] loaded = ChildProcess.Succeed(ChildProcess.Client("assemblies")).Split(' ', '\n');
        Assert.Contains("DryadNet.Execution", loaded);
        Assert.DoesNotContain("System.Diagnostics.DiagnosticSource", loaded);
    }

    private DryadContext Connect(bool onCluster, DryadOptions options) =>
        onCluster ? shared.Cluster.Connect(options) : DryadContext.Local(options);
}
