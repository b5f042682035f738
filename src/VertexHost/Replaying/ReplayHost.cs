using DryadNet.Execution;
using DryadNet.Jobs;
using DryadNet.Remote;
using DryadNet.Storage;
using DryadNet.Vertex;
using DryadNet.Watching;

namespace DryadNet.Replaying;

/// <summary>Runs the vertex of a <see cref="ReplayKit"/>, in a process that the tool started with the program's own assemblies.</summary>
internal static class ReplayHost
{
    /// <summary>The tool finds this by its name. It says on standard error how the vertex ended, and returns whether it succeeded.</summary>
    public static bool Run(string kitPath, string scratchDirectory)
    {
        bool hasSucceeded = false;
        var thread = new Thread(() => hasSucceeded = TryReplay(kitPath, scratchDirectory), AttemptRunner.StackBytes)
        {
            Name = "DryadNet replay",
        };
        thread.Start();
        thread.Join();
        return hasSucceeded;
    }

    private static bool TryReplay(string kitPath, string scratchDirectory)
    {
        try
        {
            using var kit = new ReplayKit(kitPath);
            KeptVertex vertex = kit.ReadVertex();
            return Tell(vertex.Attempt.Vertex, Replay(kit, vertex, scratchDirectory));
        }
        catch (DryadException exception)
        {
            Console.Error.WriteLine(SafeText.Lines($"dryad: {exception.Message}"));
            return false;
        }
    }

    private static AttemptReport Replay(ReplayKit kit, KeptVertex vertex, string scratchDirectory)
    {
        var code = new VertexAssembly(kit.Read(ReplayKit.CodeEntry));
        var unpacked = new UnpackedJob(vertex.Surroundings, vertex.Captures, slot => kit.Read(ReplayKit.CaptureEntry(slot)));
        object?[] captures = [.. unpacked.Captures.Select(captured => captured is DataSink output ? new DiscardingSink(output) : captured)];
        using var workerLocals = new WorkerLocalScope();
        Array.ForEach(captures, workerLocals.Track);
        using var job = new JobEnvironment
        {
            JobId = vertex.JobId,
            Settings = vertex.Settings,
            Captures = captures,
            ChannelMemory = new MemoryAccount(vertex.SlotMemoryBytes),
            SlotMemoryBytes = vertex.SlotMemoryBytes,
            ScratchDirectory = scratchDirectory,
            Slots = vertex.Slots,
            IsDistributed = vertex.IsDistributed,
        };
        byte[] inputs = kit.Read(ReplayKit.InputsEntry);
        ILookup<OutputId, KeptPiece> pieces = vertex.Pieces.ToLookup(piece => piece.Output);
        VertexContext context = AttemptRunner.CreateContext(
            vertex.Attempt,
            job,
            input => new KeptInput(input, vertex.Attempt.FirstPartition, pieces, inputs),
            CancellationToken.None
        );
        AttemptReport report = AttemptRunner.Run(vertex.Attempt, code.Assembly, context, out VertexOutput? output);
        output?.Dispose();
        GC.KeepAlive(code);
        return report;
    }

    private static bool Tell(string vertex, AttemptReport report)
    {
        if ((report.Failure ?? report.Result!.DeferredFailure) is not { } failure)
        {
            Console.Error.WriteLine($"Vertex {vertex} succeeded this time. What it wrote was discarded.");
            return true;
        }

        string place = failure.Location is null ? "" : $" at {failure.Location}";
        Console.Error.WriteLine(SafeText.Line($"{failure.Operator ?? $"Vertex {vertex}"} failed{place}:"));
        Console.Error.WriteLine(SafeText.Lines(Failures.Rebuild(failure).ToString()));
        return false;
    }

    private sealed class KeptInput(InputSpec spec, int firstPartition, ILookup<OutputId, KeptPiece> pieces, byte[] bytes)
        : ChannelInput(spec, firstPartition)
    {
        private readonly OutputLocation[] _outputs = spec.Outputs;

        protected override RowSegment? Open(int output, int partition)
        {
            KeptPiece piece = pieces[_outputs[output].Output]
                .First(piece => partition >= piece.FirstPartition && partition - piece.FirstPartition < piece.Offsets.Length - 1);
            (long start, long end) = (piece.Offsets[partition - piece.FirstPartition], piece.Offsets[partition - piece.FirstPartition + 1]);
            return start == end ? null : new Segment(bytes, (int)start, (int)(end - start));
        }
    }

    private sealed class Segment(byte[] bytes, int start, int length) : BlockSegment
    {
        public override Stream Open() => new MemoryStream(bytes, start, length, writable: false);

        public override Exception Damaged(string reason) => new DryadException($"The vertex's kept input is damaged: {reason}.");
    }
}
