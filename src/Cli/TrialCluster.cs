using System.Diagnostics;
using System.Net;
using System.Net.Security;
using DryadNet.Cluster;
using DryadNet.Protocol;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cli;

/// <summary>
/// A cluster on loopback for one run: the head in this process, workers as its children, and all their files in one folder.
/// </summary>
internal sealed class TrialCluster(string scratch) : IAsyncDisposable
{
    private static readonly TimeSpan JoinPoll = TimeSpan.FromMilliseconds(10);
    private static readonly TimeSpan WorkerStopTime = TimeSpan.FromSeconds(10);

    private readonly LockedFolder _folder = LockedFolder.CreateTemporary(Path.GetFullPath(scratch), "dryadnet-up-");
    private readonly ClusterToken _token = ClusterToken.Generate();
    private readonly List<Process> _workers = [];
    private HeadDaemon? _head;
    private string? _certificateFile;

    private string Url => $"{(_certificateFile is null ? "http" : "https")}://127.0.0.1:{_head!.Port}";

    public async Task StartHeadAsync(bool tls, TimeSpan lease, ILoggerFactory logs)
    {
        SslStreamCertificateContext? certificate = tls ? Certificates.Generate() : null;
        if (certificate is not null)
        {
            await File.WriteAllTextAsync(
                _certificateFile = Path.Combine(_folder.Path, "certificate.pem"),
                certificate.TargetCertificate.ExportCertificatePem()
            );
        }

        _head = await HeadDaemon.StartAsync(
            new HeadOptions(new IPEndPoint(IPAddress.Loopback, 0), _folder.Path, _token, certificate, lease),
            logs
        );
    }

    public void StartWorker(string name, int slots, long memoryBytes, LogLevel logging)
    {
        ProcessStartInfo start = Configure(
            Tool.StartInfo(
                "worker",
                WorkerCommand.ChildOption,
                "--name",
                name,
                "--slots",
                $"{slots}",
                "--memory",
                $"{memoryBytes}",
                "--scratch",
                _folder.Path,
                "--join-time",
                "2m",
                "--log-level",
                $"{logging}"
            )
        );
        start.RedirectStandardInput = true;
        _workers.Add(Process.Start(start)!);
    }

    /// <summary>Returns when all have joined, or when the token is cancelled.</summary>
    public async Task WaitForWorkersAsync(CancellationToken stop)
    {
        while (_head!.WorkerCount < _workers.Count && !stop.IsCancellationRequested)
        {
            if (_workers.Find(worker => worker.HasExited) is { } failed)
            {
                throw new DryadException($"A worker exited with code {failed.ExitCode} before the cluster was up.");
            }

            await Task.Delay(JoinPoll, CancellationToken.None);
        }
    }

    /// <summary>Points a process at this cluster, and at no other.</summary>
    public ProcessStartInfo Configure(ProcessStartInfo start)
    {
        start.Environment[ClusterVariables.Target] = Url;
        start.Environment[ClusterVariables.Token] = _token.Secret;
        start.Environment.Remove(ClusterVariables.TokenFile);
        start.Environment.Remove(ClusterVariables.Certificate);
        if (_certificateFile is not null)
        {
            start.Environment[ClusterVariables.Certificate] = _certificateFile;
        }

        return start;
    }

    /// <summary>Prints what another shell needs. The token goes to a private file, since output ends up in logs.</summary>
    public void PrintSettings()
    {
        string tokenFile = Path.Combine(_folder.Path, "token");
        PrivateFiles.Write(tokenFile, _token.Secret);
        Console.Error.WriteLine("The cluster is up; Ctrl+C stops it. To use it from another shell:");
        Export(ClusterVariables.Target, Url);
        Export(ClusterVariables.TokenFile, tokenFile);
        if (_certificateFile is not null)
        {
            Export(ClusterVariables.Certificate, _certificateFile);
        }

        static void Export(string name, string value) =>
            Console.WriteLine($"export {name}='{value.Replace("'", @"'\''", StringComparison.Ordinal)}'");
    }

    public async ValueTask DisposeAsync()
    {
        // The workers stay until the jobs have removed what they staged.
        await (_head?.StopJobsAsync() ?? Task.CompletedTask);
        await Task.WhenAll(_workers.Select(StopAsync));
        await (_head?.DisposeAsync() ?? ValueTask.CompletedTask);
        _folder.Dispose();
    }

    private static async Task StopAsync(Process worker)
    {
        using (worker)
        {
            worker.StandardInput.Close();
            await worker.WaitForExitAsync().WaitAsync(WorkerStopTime).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
            worker.Kill(entireProcessTree: true);
            await worker.WaitForExitAsync();
        }
    }
}
