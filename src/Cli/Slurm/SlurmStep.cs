using System.Diagnostics;
using DryadNet.Cluster;

namespace DryadNet.Cli;

/// <summary>The job step that runs one worker on each node of an allocation.</summary>
internal static class SlurmStep
{
    private const string EndedLine = "dryadnet-worker-ended";

    // The task is a shell, so that a worker that is killed, or runs out of memory, still has its files removed from the node.
    // The temporary folder is apart from scratch because it holds sockets, which some shared file systems refuse.
    // Folders that had to be made above scratch are removed too, if they are empty.
    private const string Script = $$"""
        trap : TERM INT
        parent=$1 scratch= tmp= made=
        shift
        folder=$parent
        while [ -n "$folder" ] && [ ! -e "$folder" ]; do made=$folder; folder=$(dirname -- "$folder"); done
        tmp=$(mktemp -d -t dryadnet-XXXXXX) && mkdir -p -- "${parent:=$tmp}" && scratch=$(mktemp -d -- "$parent/dryadnet-XXXXXX") &&
          TMPDIR=$tmp "$@" --scratch "$scratch"
        code=$?
        trap '' TERM INT
        kill -s TERM -- -$$ 2>/dev/null
        rm -rf -- "$scratch" "$tmp" 2>/dev/null || { sleep 1; rm -rf -- "$scratch" "$tmp"; }
        while [ -n "$made" ] && rmdir -- "$parent" 2>/dev/null && [ "$parent" != "$made" ]; do parent=$(dirname -- "$parent"); done
        echo {{EndedLine}}
        exit $code
        """;

    private static readonly TimeSpan JoinPoll = TimeSpan.FromMilliseconds(10);

    /// <summary>Where the head's files go. Scratch names a disk of the nodes, and only their tasks make it and remove it.</summary>
    public static string HeadFolder(string scratch) =>
        SlurmNode.Current.Name is not null && Directory.Exists(scratch) ? scratch : Path.GetTempPath();

    /// <summary>Starts the workers. Returns when each has joined, ended or had its time, or when the token is cancelled.</summary>
    /// <param name="cluster">Has a head with TLS, and stops the step when it is disposed.</param>
    /// <param name="nodes">How many the allocation has.</param>
    /// <param name="scratch">Null takes the temporary folder of each node.</param>
    /// <param name="task">The arguments of <see cref="SlurmTaskCommand"/>.</param>
    /// <param name="stop">Ends the wait.</param>
    /// <exception cref="DryadException">No worker joined.</exception>
    public static async Task StartAsync(TrialCluster cluster, int nodes, string? scratch, string[] task, CancellationToken stop)
    {
        ProcessStartInfo start = StartInfo(nodes, scratch, Tool.StartInfo(task));
        start.Environment[SlurmTaskCommand.CertificateVariable] = cluster.CertificatePem;
        start.Environment[Leftovers.Variable] = Leftovers.Describe(cluster.Folder, cluster.MakeTemporaryFolder());
        Process srun = cluster.Adopt(start, SlurmAllocation.Start);
        int ended = 0;
        srun.OutputDataReceived += (_, printed) =>
        {
            if (printed.Data?.EndsWith(EndedLine, StringComparison.Ordinal) == true)
            {
                Interlocked.Increment(ref ended);
            }
        };
        srun.BeginOutputReadLine();

        var clock = Stopwatch.StartNew();
        while (cluster.WorkerCount + Volatile.Read(ref ended) < nodes && !srun.HasExited && clock.Elapsed < TrialCluster.JoinTime)
        {
            await Task.Delay(JoinPoll, CancellationToken.None);
            if (stop.IsCancellationRequested)
            {
                return;
            }
        }

        int joined = cluster.WorkerCount;
        if (joined == 0)
        {
            throw new DryadException(
                $"No worker joined. Every node must be able to run '{Environment.ProcessPath}', write to its scratch folder "
                    + $"and reach {cluster.Url}; --scratch and --listen choose others."
            );
        }

        if (joined < nodes)
        {
            await Console.Error.WriteLineAsync($"dryad: Only {joined} of {nodes} nodes have a worker. Going on with those.");
        }
    }

    private static ProcessStartInfo StartInfo(int nodes, string? scratch, ProcessStartInfo worker)
    {
        var start = new ProcessStartInfo(
            "srun",
            [
                "--job-name=dryadnet",
                $"--nodes={nodes}",
                $"--ntasks={nodes}",
                "--ntasks-per-node=1",
                // Each worker gets all that the job has on its node, and the command can still run steps of its own.
                "--whole",
                "--overlap",
                "--cpu-bind=none",
                "--mpi=none",
                // The others go on when a worker or its node is lost.
                "--no-kill",
                "--kill-on-bad-exit=0",
                "--wait=0",
                // The environment carries the token, and the end of standard input tells the workers to quit.
                "--export=ALL",
                "--input=all",
                "--disable-status",
                "/bin/sh",
                "-c",
                Script,
                "dryadnet-worker",
                scratch is null ? "" : Path.GetFullPath(scratch),
                worker.FileName,
                .. worker.ArgumentList,
            ]
        )
        {
            RedirectStandardOutput = true,
        };

        // These describe the job's tasks, and would limit a worker to the share of one.
        Array.ForEach(
            ["SLURM_CPUS_PER_TASK", "SRUN_CPUS_PER_TASK", "SLURM_TRES_PER_TASK", "SLURM_CPU_BIND"],
            name => start.Environment.Remove(name)
        );
        return start;
    }
}
