using System.Globalization;
using System.Reflection;
using DryadNet.Execution;
using DryadNet.Jobs;
using DryadNet.Protocol;
using DryadNet.Remote;
using DryadNet.Storage;
using DryadNet.Vertex;

namespace DryadNet.Replaying;

/// <summary>Writes the <see cref="ReplayKit"/> of a job that failed in this process.</summary>
internal static class LocalKit
{
    /// <summary>Throws, with the reason, if the vertex cannot be kept. It takes over the calling thread's culture.</summary>
    public static void Write(FailedVertex failed, VertexCode code, CultureInfo culture)
    {
        CultureInfo.CurrentCulture = culture;
        SequenceShape.ForbidEvaluation();
        (AttemptSpec attempt, JobEnvironment job) = (failed.Attempt, failed.Environment);
        if (PackedJob.KitRefusal(job.Captures) is { } refusal)
        {
            throw new DryadException(refusal);
        }

        var pieces = KitWriter.PiecesOf(attempt).Select(piece => (piece, Rows: RowsOf(failed, piece))).ToArray();
        using var kit = new KitWriter(failed.Jobs, job.JobId);

        // By their size in memory, so that what is too large costs no time.
        kit.Expect(
            pieces.Sum(piece => piece.Rows.Sum(rows => rows?.Bytes ?? 0)) + PackedJob.ValuesOf(job.Captures).Sum(ObjectSizer.HeapBytes)
        );
        var packed = new PackedJob(job.Captures);
        kit.Add(ReplayKit.CodeEntry, code.Image.Span);
        foreach ((int slot, object? withheld) in Credentials.Withhold(packed.Captures).Index())
        {
            kit.Add(ReplayKit.CaptureEntry(slot), Codec.Serialize(withheld ?? packed.Captures[slot]));
        }

        foreach (((OutputLocation location, int first, int count), RowStore?[] partitions) in pieces)
        {
            Action<int> written = kit.StartPiece(location.Output, first, count);
            for (int i = 0; i < count; i++)
            {
                partitions[i]?.WriteBlocks(kit, ChannelCompression.None);
                written(i);
            }
        }

        kit.Finish(
            new KeptProgram
            {
                Version = ReplayKit.Version,
                Vertex = attempt.Vertex,
                Runtime = Environment.Version.Major,
                IsGlobalizationInvariant = Collation.IsInvariant,
                Files = [],
                Installed = new InstalledProgram(AppContext.BaseDirectory, Environment.CurrentDirectory, AssembliesOf(job, code)),
            },
            new KeptVertex
            {
                JobId = job.JobId,
                Attempt = attempt,
                Settings = job.Settings,
                Surroundings = packed.Surroundings,
                Slots = job.Slots,
                SlotMemoryBytes = job.SlotMemoryBytes,
                IsDistributed = false,
                Captures = packed.Captures.Length,
                Pieces = [],
            }
        );
    }

    private static RowStore?[] RowsOf(FailedVertex failed, (OutputLocation Location, int First, int Count) piece) =>
        [.. failed.Outputs(piece.Location.Output).Partitions.Skip(piece.First).Take(piece.Count)];

    private static KeptAssembly[] AssembliesOf(JobEnvironment job, VertexCode code) =>
        [
            .. PackedJob
                .ValuesOf(job.Captures)
                .SelectMany(Shipping.AssembliesOf)
                .Concat(code.References)
                .Append(typeof(LocalKit).Assembly)
                .Distinct()
                .Where(assembly => assembly != code.Loaded)
                .Select(assembly => new KeptAssembly(PathOf(assembly), assembly.ManifestModule.ModuleVersionId))
                .Where(assembly => !FrameworkFiles.All.Contains(assembly.Path)),
        ];

    private static string PathOf(Assembly assembly) =>
        assembly is { IsDynamic: false, Location: { Length: > 0 } path }
            ? path
            : throw new DryadException($"the assembly '{assembly.GetName().Name}' has no file, as in a single-file program.");
}
