using System.Diagnostics;
using System.Diagnostics.CodeAnalysis;
using System.Security.Cryptography.X509Certificates;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>One submitted program on a worker: fetching its files, running it, and removing what it leaves. Thread-safe.</summary>
[SuppressMessage("Design", "CA1001", Justification = "Its token sources have nothing to free, and may be cancelled at any time.")]
internal sealed class ProgramProcess
{
    /// <summary>How long a program has between SIGTERM and being killed.</summary>
    public static readonly TimeSpan StopTime = TimeSpan.FromSeconds(10);

    private static readonly TimeSpan LastWordsTime = TimeSpan.FromSeconds(10);

    private readonly CancellationTokenSource _stop = new();
    private readonly CancellationTokenSource _kill = new();
    private readonly ProgramSpec _spec;
    private readonly WorkerOptions _worker;
    private readonly MemoryGuard _guard;
    private readonly string _folder;
    private string? _stoppedBecause;

    /// <summary>Starts the program, in a new folder below <paramref name="parent"/>.</summary>
    public ProgramProcess(ProgramSpec spec, WorkerOptions worker, string parent, BlobStore blobs, MemoryGuard guard)
    {
        (_spec, _worker, _guard, _folder) = (spec, worker, guard, Path.Combine(parent, spec.Id));
        Ended = Task.Run(() => RunAsync(blobs));
    }

    public PendingOutput Output { get; } = new();

    /// <summary>Completes once its processes and files are gone and its output is whole. It never fails.</summary>
    public Task<ProgramEnd> Ended { get; }

    private string Home => Path.Combine(_folder, "program");

    public ProgramReport Report()
    {
        // The end is read first, so that a report with an end has all of the output.
        ProgramEnd? end = Ended.IsCompleted ? Ended.Result : null;
        return new ProgramReport(_spec.Id, _stop.IsCancellationRequested, Output.Read(), end);
    }

    /// <summary>Asks it to stop, and kills it if it still runs after <paramref name="grace"/>.</summary>
    public void Stop(string reason, TimeSpan grace)
    {
        if (Interlocked.CompareExchange(ref _stoppedBecause, reason, null) is null || grace == TimeSpan.Zero)
        {
            _ = _stop.CancelAsync();
            _kill.CancelAfter(grace);
        }
    }

    private static async Task<bool> EndsBeforeAsync(Task task, CancellationToken token)
    {
        await task.WaitAsync(token).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
        return task.IsCompleted;
    }

    private async Task<ProgramEnd> RunAsync(BlobStore blobs)
    {
        BlobId[] needed = _spec.Blobs();
        blobs.Pin(needed);
        try
        {
            using (var head = new Connection(_worker.Head))
            {
                await new BlobCache(blobs, () => head, _stop.Token).FetchAsync(needed);
            }

            PrivateFiles.CreateFolder(_folder);
            ProgramFolder.LayOut(Home, _spec.Files, blobs);
            _stop.Token.ThrowIfCancellationRequested();
            ProgramEnd end = await SuperviseAsync();
            WarnOfLeftovers();
            return end;
        }
        catch (Exception exception)
        {
            return new ProgramEnd(null, _stoppedBecause ?? $"It could not be run on {_worker.Name}: {exception.Message}");
        }
        finally
        {
            blobs.Unpin(needed);
            PrivateFiles.Remove(_folder);
        }
    }

    private async Task<ProgramEnd> SuperviseAsync()
    {
        using Process supervisor = Process.Start(StartInfo())!;
        _guard.Add(new GuardedProcess(supervisor.Id, () => false, fault => Stop($"It {fault}", TimeSpan.Zero)));
        Task copying = Task.WhenAll(
            Output.CopyAsync(supervisor.StandardOutput.BaseStream, isError: false),
            Output.CopyAsync(supervisor.StandardError.BaseStream, isError: true)
        );
        Task exited = supervisor.WaitForExitAsync();
        bool endedByItself = await EndsBeforeAsync(exited, _stop.Token);
        if (!endedByItself)
        {
            AskToStop(supervisor);
            if (!await EndsBeforeAsync(exited, _kill.Token))
            {
                supervisor.Kill(entireProcessTree: true);
                await exited;
            }
        }

        _guard.Remove(supervisor.Id);

        // A descendant that has left the group may hold the pipes open for ever.
        ProgramSupervisor.KillGroup(supervisor.Id);
        await copying.WaitAsync(LastWordsTime).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
        return endedByItself ? new ProgramEnd(supervisor.ExitCode, null) : new ProgramEnd(null, _stoppedBecause);
    }

    private static void AskToStop(Process supervisor)
    {
        try
        {
            supervisor.StandardInput.Write('\n');
        }
        catch (IOException)
        {
            // It has just ended.
        }
    }

    private ProcessStartInfo StartInfo()
    {
        ProcessStartInfo start = Tool.StartInfo(
            [ProgramSupervisor.Verb, "exec", ProgramFolder.PathOf(Home, _spec.Assembly), .. _spec.Arguments]
        );
        start.WorkingDirectory = Home;
        start.RedirectStandardInput = start.RedirectStandardOutput = start.RedirectStandardError = true;

        // The token goes into a private file, so that a program that prints its environment does not put it into its log.
        ServerAddress head = _worker.Head;
        string tokenFile = Path.Combine(_folder, "token");
        PrivateFiles.Write(tokenFile, head.Token.Secret);
        IDictionary<string, string?> variables = start.Environment;
        variables.Remove(ClusterVariables.Token);
        variables.Remove(ClusterVariables.Worker);
        variables[ClusterVariables.TokenFile] = tokenFile;
        variables[ClusterVariables.Target] = head.Origin;
        variables[ClusterVariables.Certificate] = head.CertificateFile ?? WriteCertificates(head.Trusted);
        variables[ClusterVariables.InsecureNoTls] = head.UsesTls || head.Url.IsLoopback ? null : "1";
        variables[ClusterVariables.Program] = _spec.Id;
        variables[OperatingSystem.IsWindows() ? "TMP" : "TMPDIR"] = PrivateFiles.CreateFolder(Path.Combine(_folder, "tmp"));
        variables["DOTNET_GCHeapHardLimit"] = $"{_guard.HeapBytes:X}";
        return start;
    }

    private string? WriteCertificates(X509Certificate2Collection? trusted)
    {
        if (trusted is null)
        {
            return null;
        }

        string file = Path.Combine(_folder, "certificate.pem");
        File.WriteAllText(file, trusted.ExportCertificatePems());
        return file;
    }

    /// <summary>A program that wrote to a relative path would otherwise lose its result without a word.</summary>
    private void WarnOfLeftovers()
    {
        var everything = new EnumerationOptions { RecurseSubdirectories = true, AttributesToSkip = FileAttributes.ReparsePoint };
        string[] written =
        [
            .. (Directory.Exists(Home) ? Directory.EnumerateFiles(Home, "*", everything) : [])
                .Select(path => Path.GetRelativePath(Home, path).Replace(Path.DirectorySeparatorChar, '/'))
                .Except(_spec.Files.Select(file => file.Name))
                .Take(1),
        ];
        if (written is [string first])
        {
            Output.Add(
                isError: true,
                $"dryad: The program wrote '{first}' in its working directory, which is now removed. "
                    + "Write what should last to shared storage, by an absolute path or a URI.\n"
            );
        }
    }
}
