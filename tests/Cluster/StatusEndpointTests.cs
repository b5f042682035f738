using System.Net;
using System.Net.Http.Headers;

namespace DryadNet.Cluster.Tests;

public class StatusEndpointTests
{
    private static readonly string[] OnAFreePort = ["--status-listen", "http://127.0.0.1:0"];
    private static readonly HttpClient Http = new(new SocketsHttpHandler { UseProxy = false });

    [Fact]
    public void Daemons_TellProbesTheirState_AndOnlyTheTokenTheirMetrics()
    {
        using var cluster = new TestCluster(workers: 0);
        ChildProcess head = cluster.Start(
            ChildProcess.Dryad(["head", "--listen", "http://127.0.0.1:0", "--state", cluster.Folder["watched"], .. OnAFreePort])
        );
        string url = head.WaitForLine("Listening on ");
        string headStatus = head.WaitForLine("Status on ");
        ChildProcess worker = cluster.Start(
            ChildProcess.Dryad(
                [
                    "worker",
                    "--head",
                    url,
                    "--slots",
                    "3",
                    "--scratch",
                    cluster.Folder["w"],
                    "--join-time",
                    "3m",
                    "--drain-time",
                    "3m",
                    .. OnAFreePort,
                ]
            )
        );
        string workerStatus = worker.WaitForLine("Status on ");
        Eventually.Holds(() => Get($"{workerStatus}/readyz").Code == HttpStatusCode.OK, "the worker to be ready");
        foreach (string status in new[] { headStatus, workerStatus })
        {
            Assert.Equal((HttpStatusCode.OK, ""), Get($"{status}/healthz"));
            Assert.Equal((HttpStatusCode.OK, ""), Get($"{status}/readyz"));
            Assert.Equal((HttpStatusCode.Unauthorized, ""), Get($"{status}/metrics"));
            Assert.Equal((HttpStatusCode.Unauthorized, ""), Get($"{status}/metrics", "wrong"));
            Assert.All(["/", "/METRICS", "/metrics/"], path => Assert.Equal((HttpStatusCode.NotFound, ""), Get(status + path)));
        }

        using var context = DryadContext.Create(url, TestCluster.Predictable with { Token = cluster.Token });
        Assert.Equal(45, context.Range(0, 10, 1).Sum());
        Assert.Equal(1, Metric(headStatus, cluster.Token, "dryadnet_job_duration_seconds_count", "state=\"succeeded\""));
        Assert.Equal(
            Metric(headStatus, cluster.Token, "dryadnet_attempt_duration_seconds_count", "outcome=\"succeeded\""),
            Metric(workerStatus, cluster.Token, "dryadnet_worker_attempt_duration_seconds_count", "outcome=\"succeeded\"")
        );

        Gate gate = cluster.NewGate();
        Task<int> job = Eventually.Start(() => context.Range(0, 10, 1).ApplyPerPartition((rows, _) => gate.Hold(rows, true)).Count());
        gate.WaitForHeld(1);
        Assert.Equal(1, Metric(headStatus, cluster.Token, "dryadnet_cluster_workers", "state=\"ready\""));
        Assert.Equal(3, Metric(headStatus, cluster.Token, "dryadnet_cluster_slots"));
        Assert.Equal(1, Metric(headStatus, cluster.Token, "dryadnet_cluster_slots_busy"));
        Assert.Equal(1, Metric(workerStatus, cluster.Token, "dryadnet_worker_slots_busy"));

        worker.Send(Signal.Terminate);
        Eventually.Holds(() => Get($"{workerStatus}/readyz").Code == HttpStatusCode.ServiceUnavailable, "the worker to drain");
        Assert.Equal(HttpStatusCode.OK, Get($"{workerStatus}/healthz").Code);
        context.Dispose();
        Assert.ThrowsAny<OperationCanceledException>(() => job.Outcome());
    }

    [Fact]
    public void Worker_WithoutItsHead_IsAliveAndNotReady()
    {
        using var cluster = new TestCluster(workers: 0);
        ChildProcess worker = cluster.Start(
            ChildProcess.Dryad(["worker", "--scratch", cluster.Folder["w"], "--join-time", "3m", .. OnAFreePort])
        );
        string status = worker.WaitForLine("Status on ");
        Eventually.Holds(() => Get($"{status}/readyz").Code == HttpStatusCode.OK, "the worker to be ready");
        cluster.Head.Send(Signal.Kill);
        Eventually.Holds(() => Get($"{status}/readyz").Code == HttpStatusCode.ServiceUnavailable, "the worker to miss its head");
        Assert.Equal(HttpStatusCode.OK, Get($"{status}/healthz").Code);
    }

    private static double Metric(string status, string token, string name, string label = "")
    {
        string text = Get($"{status}/metrics", token).Body;
        string[] samples = [.. text.Split('\n').Where(line => line.Split('{', ' ')[0] == name && line.Contains(label))];
        Assert.True(samples.Length == 1, $"Expected one sample of {name}:\n{text}");
        return double.Parse(samples[0][Math.Max(samples[0].LastIndexOf('}'), 0)..].Split(' ')[1]);
    }

    private static (HttpStatusCode Code, string Body) Get(string url, string token = null)
    {
        using var request = new HttpRequestMessage(HttpMethod.Get, url);
        request.Headers.Authorization = token is null ? null : new AuthenticationHeaderValue("Bearer", token);
        using HttpResponseMessage response = Http.Send(request);
        return (response.StatusCode, response.Content.ReadAsStringAsync().Outcome());
    }
}
