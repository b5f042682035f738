using System.CommandLine;
using System.Diagnostics;
using System.Reflection.Metadata;
using System.Reflection.PortableExecutable;
using DryadNet.Cluster;
using DryadNet.Protocol;
using DryadNet.Replaying;
using Grpc.Core;

namespace DryadNet.Cli;

/// <summary><c>dryad replay</c>.</summary>
internal static class ReplayCommand
{
    private static readonly TimeSpan Patience = TimeSpan.FromSeconds(30);

    public static Command Create()
    {
        var id = new Argument<string>("id") { Description = "The job, as its error names it." };
        var vertex = new Argument<string>("vertex") { Description = "The vertex that it failed of, such as s1.v7." };
        var wait = new Option<bool>("--wait-for-debugger")
        {
            Description = "Print the process's id, and start once a debugger is attached.",
        };
        Option<string> scratch = CommonOptions.Scratch();
        var command = new Command("replay", "Run the vertex that a job failed of, alone and on this machine. No output is touched.")
        {
            id,
            vertex,
            wait,
            scratch,
        };
        var access = new HeadAccess(command);
        command.SetAction(
            async (parsed, _) =>
            {
                using var signals = new StopSignals();
                using LockedFolder work = LockedFolder.CreateTemporary(Path.GetFullPath(parsed.GetValue(scratch)!), "dryadnet-replay-");
                string job = parsed.GetValue(id)!;

                // A program may run local jobs while DRYADNET_TARGET names a head.
                string? local = Recording.LogFolder.ForUser() is { } jobs ? KitShelf.Find(jobs, job) : null;
                using Connection? head = local is null && access.IsNamed(parsed) ? new Connection(access.Address(parsed)) : null;
                string kit = local ?? Path.Combine(work.Path, "kit.zip");
                if (local is null)
                {
                    await DownloadAsync(
                        head ?? throw new DryadException($"{KitShelf.NothingKept(job)} For a cluster's job, give --head."),
                        HeadMethods.GetReplay,
                        new JobName(job),
                        kit,
                        signals.Stop
                    );
                }

                KeptProgram program = ReadProgram(kit, job, parsed.GetValue(vertex)!);
                string folder = program.Installed is { } installed
                    ? Check(installed)
                    : await FetchAsync(head, kit, program, work.Path, signals.Stop);
                using Process host = ReplayLauncher.Start(kit, program, folder, work.Path, parsed.GetValue(wait));
                await using (signals.Stop.Register(() => host.Kill(entireProcessTree: true)))
                {
                    await host.WaitForExitAsync(CancellationToken.None);
                }

                return host.ExitCode;
            }
        );
        return command;
    }

    private static KeptProgram ReadProgram(string path, string job, string vertex)
    {
        using var kit = new ReplayKit(path);
        KeptProgram program = kit.ReadProgram();
        return program.Vertex == vertex
            ? program
            : throw new DryadException($"Of job {job}, only the vertex that it failed of is kept: dryad replay {job} {program.Vertex}");
    }

    /// <summary>The program's folder, if it still holds the build that the vertex's code was compiled against.</summary>
    private static string Check(InstalledProgram program) =>
        Array.Find(program.Assemblies, assembly => BuildOf(assembly.Path) != assembly.ModuleVersionId) is { } changed
            ? throw new DryadException(
                $"'{changed.Path}' was rebuilt or removed after the job ran. Run the program again, and replay that job."
            )
            : program.Folder;

    private static Guid? BuildOf(string assembly)
    {
        try
        {
            using var file = new PEReader(File.OpenRead(assembly));
            MetadataReader metadata = file.GetMetadataReader();
            return metadata.GetGuid(metadata.GetModuleDefinition().Mvid);
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException or BadImageFormatException)
        {
            return null;
        }
    }

    /// <summary>Lays out the files that were shipped, from the head or else from the kit, and returns their folder.</summary>
    private static async Task<string> FetchAsync(Connection? head, string kitPath, KeptProgram program, string work, CancellationToken stop)
    {
        using var kit = new ReplayKit(kitPath);
        string folder = Path.Combine(work, "program");
        foreach (KeptFile file in program.Files)
        {
            string path = ProgramFolder.PathOf(folder, file.Name);
            await (
                head is null
                    ? File.WriteAllBytesAsync(path, kit.Read(ReplayKit.FileEntry(file.Hash)), CancellationToken.None)
                    : DownloadAsync(head, HeadMethods.GetBlob, new BlobId(file.Hash), path, stop)
            );
            ProgramFolder.SetExecutable(path, file.IsExecutable);
        }

        return folder;
    }

    private static async Task DownloadAsync<T>(Connection head, Method<T, Chunk> method, T request, string path, CancellationToken stop)
        where T : class
    {
        try
        {
            await using FileStream file = File.Create(path);
            using AsyncServerStreamingCall<Chunk> call = head.Read(method, request, stop);
            while (await call.ResponseStream.NextAsync(Patience) is { } chunk)
            {
                file.Write(chunk.Bytes.Span);
            }
        }
        catch (RpcException exception)
        {
            throw stop.IsCancellationRequested ? new DryadException("The replay was stopped.") : head.Explain(exception);
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            throw new DryadException($"Cannot write '{path}': {exception.Message} Name another folder with --scratch.", exception);
        }
    }
}
