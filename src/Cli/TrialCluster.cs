using System.Diagnostics;
using System.Net;
using DryadNet.Cluster;
using DryadNet.Protocol;
using DryadNet.Recording;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cli;

/// <summary>
/// A cluster for one run: the head in this process, workers as or below its children, and its files on this machine in one folder.
/// </summary>
internal sealed class TrialCluster(string scratch) : IAsyncDisposable
{
    public static readonly TimeSpan JoinTime = TimeSpan.FromMinutes(2);

    private static readonly TimeSpan JoinPoll = TimeSpan.FromMilliseconds(10);
    private static readonly TimeSpan WorkerStopTime = TimeSpan.FromSeconds(20);

    private readonly LockedFolder _folder = LockedFolder.CreateTemporary(Path.GetFullPath(scratch), ClusterVariables.TrialFolderPrefix);
    private readonly ClusterToken _token = ClusterToken.Generate();
    private readonly List<Process> _workers = [];
    private HeadDaemon? _head;
    private IPAddress _address = IPAddress.Loopback;
    private string? _certificateFile;
    private string? _temporaryFolder;

    public string Folder => _folder.Path;

    public string Url => $"{(_certificateFile is null ? "http" : "https")}://{new IPEndPoint(_address, _head!.Port)}";

    public string CertificatePem => File.ReadAllText(_certificateFile!);

    public int WorkerCount => _head!.WorkerCount;

    public async Task StartHeadAsync(IPAddress address, bool tls, TimeSpan lease, ILoggerFactory logs)
    {
        _address = address;
        ServerCertificate? certificate = tls ? ServerCertificate.Generate() : null;
        if (certificate is not null)
        {
            await File.WriteAllTextAsync(
                _certificateFile = Path.Combine(_folder.Path, "certificate.pem"),
                certificate.Own.ExportCertificatePem()
            );
        }

        _head = await HeadDaemon.StartAsync(new HeadOptions(new IPEndPoint(address, 0), _folder.Path, _token, certificate, lease), logs);
    }

    public void StartWorker(string name, int slots, long memoryBytes, LogLevel logging) =>
        Adopt(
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
                $"{JoinTime}",
                "--log-level",
                $"{logging}"
            ),
            start => Process.Start(start)!
        );

    /// <summary>Starts a process whose workers join this cluster, and quit when its standard input closes.</summary>
    public Process Adopt(ProcessStartInfo start, Func<ProcessStartInfo, Process> launch)
    {
        start.RedirectStandardInput = true;
        _workers.Add(launch(Configure(start)));
        return _workers[^1];
    }

    /// <summary>Gives the command a temporary folder that goes with the cluster, whatever ends the command.</summary>
    public string MakeTemporaryFolder() => _temporaryFolder = Directory.CreateTempSubdirectory("dryadnet-").FullName;

    public Process StartCommand(string[] words)
    {
        var start = new ProcessStartInfo(words[0], words[1..]);
        if (_temporaryFolder is not null)
        {
            start.Environment["TMPDIR"] = _temporaryFolder;
        }

        return Process.Start(Configure(start))!;
    }

    /// <summary>Returns when all have joined, or when the token is cancelled.</summary>
    public async Task WaitForWorkersAsync(CancellationToken stop)
    {
        while (WorkerCount < _workers.Count && !stop.IsCancellationRequested)
        {
            if (_workers.Find(worker => worker.HasExited) is { } failed)
            {
                throw new DryadException($"A worker exited with code {failed.ExitCode} before the cluster was up.");
            }

            await Task.Delay(JoinPoll, CancellationToken.None);
        }
    }

    /// <summary>Points a process at this cluster, and at no other.</summary>
    private ProcessStartInfo Configure(ProcessStartInfo start)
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
        Console.Error.WriteLine(
            "The cluster is up; Ctrl+C stops it. To use it from another " + (OperatingSystem.IsWindows() ? "PowerShell:" : "shell:")
        );
        Export(ClusterVariables.Target, Url);
        Export(ClusterVariables.TokenFile, tokenFile);
        if (_certificateFile is not null)
        {
            Export(ClusterVariables.Certificate, _certificateFile);
        }

        // PowerShell takes typographic quotes for plain ones.
        static void Export(string name, string value) =>
            Console.WriteLine(
                OperatingSystem.IsWindows()
                    ? $"$env:{name} = '{string.Concat(value.Select(c => c is '\'' or (>= '\u2018' and <= '\u201B') ? $"{c}{c}" : $"{c}"))}'"
                    : $"export {name}='{value.Replace("'", @"'\''", StringComparison.Ordinal)}'"
            );
    }

    public async ValueTask DisposeAsync()
    {
        // The workers stay until the jobs have removed what they staged.
        await (_head?.StopJobsAsync() ?? Task.CompletedTask);
        await Task.WhenAll(_workers.Select(StopAsync));
        await (_head?.DisposeAsync() ?? ValueTask.CompletedTask);
        KeepLogs();
        if (_temporaryFolder is not null)
        {
            PrivateFiles.Remove(_temporaryFolder);
        }

        _folder.Dispose();
    }

    /// <summary>The head's folder goes with the cluster, and its jobs should still be there to look at.</summary>
    private void KeepLogs()
    {
        try
        {
            if (_head is not null && LogFolder.ForUser() is { } kept)
            {
                _head.Logs.CopyTo(kept, _head.PathOfShipped);
            }
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException or DryadException)
        {
            Console.Error.WriteLine(
                $"dryad: The jobs' logs and failed vertices are not all kept: {exception.Message} Name another folder in {LogFolder.Variable}."
            );
        }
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
