using System.IO.Compression;
using System.Text.Json;
using DryadNet.Jobs;
using DryadNet.Recording;

namespace DryadNet.Replaying;

/// <summary>
/// Writes a <see cref="ReplayKit"/>: first code and values, then, as a stream, the inputs. It gives up as soon as it is too large.
/// Disposing it before <see cref="Finish"/> leaves nothing.
/// </summary>
internal sealed class KitWriter : WriteOnlyStream
{
    private readonly List<KeptPiece> _pieces = [];
    private readonly string _path;
    private readonly string _partial;
    private readonly ZipArchive _zip;
    private Stream? _inputs;
    private long _inputBytes;
    private long _bytes;

    public KitWriter(LogFolder jobs, string jobId)
    {
        _path = KitShelf.PathOf(jobs, jobId);
        _partial = Path.Combine(jobs.CreateFolderOf(jobId), KitShelf.PartialName);
        _zip = new ZipArchive(File.Create(_partial), ZipArchiveMode.Create);
    }

    private Stream Inputs => _inputs ??= Open(ReplayKit.InputsEntry);

    /// <summary>The ranges of partitions that an attempt reads.</summary>
    public static IEnumerable<(OutputLocation Location, int First, int Count)> PiecesOf(AttemptSpec attempt) =>
        attempt
            .Inputs.SelectMany(input =>
                from run in input.Runs
                where run.PartitionCount > 0
                from location in input.Outputs.Skip(run.FirstOutput).Take(run.OutputCount)
                select (location, run.FirstPartition, run.PartitionCount)
            )
            .Distinct();

    /// <summary>Throws if so many more bytes would not fit.</summary>
    public void Expect(long bytes)
    {
        if (bytes > KitShelf.MostKitBytes - _bytes)
        {
            throw new DryadException($"its inputs and captured values exceed {KitShelf.MostKitBytes >> 20} MB.");
        }
    }

    public void Add(string name, ReadOnlySpan<byte> bytes)
    {
        Count(bytes.Length);
        using Stream entry = Open(name);
        entry.Write(bytes);
    }

    public override void Write(ReadOnlySpan<byte> buffer)
    {
        Count(buffer.Length);
        Inputs.Write(buffer);
        _inputBytes += buffer.Length;
    }

    /// <summary>Starts a piece, and returns what to call with each partition's index in it once that partition has been written.</summary>
    public Action<int> StartPiece(OutputId output, int firstPartition, int count)
    {
        long[] offsets = new long[count + 1];
        offsets[0] = _inputBytes;
        _pieces.Add(new KeptPiece(output, firstPartition, offsets));
        return partition => offsets[partition + 1] = _inputBytes;
    }

    public void Finish(KeptProgram program, KeptVertex vertex)
    {
        Inputs.Dispose();
        Add(ReplayKit.ProgramEntry, JsonSerializer.SerializeToUtf8Bytes(program, KitJson.Default.KeptProgram));
        Add(ReplayKit.VertexEntry, JsonSerializer.SerializeToUtf8Bytes(vertex with { Pieces = [.. _pieces] }, KitJson.Default.KeptVertex));
        _zip.Dispose();
        HeldFiles.Move(_partial, _path);
    }

    protected override void Dispose(bool disposing)
    {
        try
        {
            _inputs?.Dispose();
            _zip.Dispose();
        }
        finally
        {
            File.Delete(_partial);
            base.Dispose(disposing);
        }
    }

    private Stream Open(string name) => _zip.CreateEntry(name, CompressionLevel.NoCompression).Open();

    private void Count(int bytes)
    {
        Expect(bytes);
        _bytes += bytes;
    }
}
