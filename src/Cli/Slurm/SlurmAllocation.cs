using System.ComponentModel;
using System.Diagnostics;
using System.Net;
using System.Net.Sockets;
using DryadNet.Cluster;

namespace DryadNet.Cli;

/// <summary>The nodes of the Slurm job that this process runs in.</summary>
/// <param name="Nodes">The name of each, with the host name or address by which Slurm reaches it.</param>
internal sealed record SlurmAllocation((string Name, string Address)[] Nodes)
{
    /// <exception cref="DryadException">This is no allocation, or Slurm does not answer.</exception>
    public static async Task<SlurmAllocation> CurrentAsync()
    {
        if (Environment.GetEnvironmentVariable("SLURM_JOB_ID") is not { Length: > 0 } job)
        {
            throw new DryadException(
                "--slurm needs a Slurm allocation, and SLURM_JOB_ID is not set. Put this command in a script for sbatch, or run "
                    + "'salloc --nodes=N --no-kill dryad up --slurm -- COMMAND'. Without --slurm, the cluster runs on this machine."
            );
        }

        // The environment lists the nodes that the job began with, and some may have failed since.
        // The first job of an array shares its number with the array, whose other jobs are then listed too.
        string nodes =
            (await AskAsync("squeue", $"--jobs={job}", "--states=RUNNING", "--format=%A %N")).FirstOrDefault(row => row[0] == job)?[1]
            ?? throw new DryadException($"The Slurm job {job}, which SLURM_JOB_ID names, is not running. Get a new allocation.");
        string[][] rows = await AskAsync("sinfo", "--all", "--Node", $"--nodes={nodes}", "--format=%N %o");
        return rows is []
            ? throw new DryadException($"sinfo does not show the job's nodes, {nodes}. Check the SINFO_ variables in the environment.")
            : new SlurmAllocation([.. rows.Select(row => (row[0], row[1])).Distinct()]);
    }

    /// <summary>
    /// The address of this machine on the route to another node. Its own name will not do, which often resolves to loopback.
    /// </summary>
    public async Task<IPAddress> OwnAddressAsync()
    {
        (string name, string address) = Nodes.OrderBy(node => node.Name == SlurmNode.Current.Name).First();
        try
        {
            return await Routes.OwnAddressTowardsAsync(address);
        }
        catch (SocketException exception)
        {
            throw new DryadException(
                $"Cannot find a route to the node {name} at {address}: {exception.Message.TrimEnd('.')}. "
                    + "Give --listen the address by which the nodes reach this machine.",
                exception
            );
        }
    }

    /// <exception cref="DryadException">The program is missing.</exception>
    public static Process Start(ProcessStartInfo start)
    {
        try
        {
            return Process.Start(start)!;
        }
        catch (Win32Exception exception)
        {
            throw new DryadException($"Cannot run Slurm's {start.FileName}, which must be on the PATH: {exception.Message}", exception);
        }
    }

    /// <summary>
    /// The rows of two fields that squeue or sinfo printed. If SLURM_CLUSTERS is set, older versions put a line "CLUSTER: NAME" before
    /// them, even with --noheader.
    /// </summary>
    public static string[][] Rows(string output) =>
        [
            .. output
                .Split('\n')
                .Select(line => line.Split(' ', StringSplitOptions.RemoveEmptyEntries | StringSplitOptions.TrimEntries))
                .Where(row => row is [not "CLUSTER:", _]),
        ];

    private static async Task<string[][]> AskAsync(string program, params string[] arguments)
    {
        var start = new ProcessStartInfo(program, ["--noheader", .. arguments]) { RedirectStandardOutput = true };

        // Another of the clusters may have a job of the same number, or nodes of the same names.
        if (start.Environment.ContainsKey("SLURM_CLUSTERS") && start.Environment.TryGetValue("SLURM_CLUSTER_NAME", out string? own))
        {
            start.Environment["SLURM_CLUSTERS"] = own;
        }

        using Process process = Start(start);
        string output = await process.StandardOutput.ReadToEndAsync();
        await process.WaitForExitAsync();
        return process.ExitCode == 0
            ? Rows(output)
            : throw new DryadException($"Cannot learn the allocation's nodes: {program} exited with code {process.ExitCode}.");
    }
}
