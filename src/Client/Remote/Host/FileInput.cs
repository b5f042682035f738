using DryadNet.Execution;
using DryadNet.Jobs;
using DryadNet.Protocol;
using DryadNet.Vertex;
using Microsoft.Win32.SafeHandles;

namespace DryadNet.Remote;

/// <summary>An attempt's input, which the daemon has brought to this machine.</summary>
internal sealed class FileInput(InputSpec spec, int firstPartition, LocalPiece?[] pieces, InputFiles files)
    : ChannelInput(spec, firstPartition)
{
    private readonly OutputLocation[] _sources = spec.Outputs;

    protected override RowSegment? Open(int output, int partition)
    {
        LocalPiece piece = pieces[output]!;
        (long start, long end) = (piece.Offsets[partition - piece.FirstPartition], piece.Offsets[partition - piece.FirstPartition + 1]);
        return start == end ? null : new Segment(files, piece.Path, start, end, _sources[output]);
    }

    private sealed class Segment(InputFiles files, string path, long start, long end, OutputLocation source) : BlockSegment
    {
        public override Stream Open() => new RangeStream(this, start, end);

        public override Exception Damaged(string reason) =>
            new ChannelLostException(source, $"Output {source.Output} is damaged: {reason}.");

        /// <summary>Reads at least one byte.</summary>
        public int Read(Span<byte> buffer, long offset)
        {
            try
            {
                return files.Read(path, buffer, offset) is > 0 and int count ? count : throw Damaged("its file is cut short");
            }
            catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
            {
                throw Damaged($"its file cannot be read ({exception.Message})");
            }
        }
    }

    private sealed class RangeStream(Segment segment, long offset, long end) : ReadOnlyStream
    {
        public override int Read(Span<byte> buffer)
        {
            buffer = buffer[..(int)Math.Min(buffer.Length, end - offset)];
            int count = buffer.IsEmpty ? 0 : segment.Read(buffer, offset);
            offset += count;
            return count;
        }
    }
}

/// <summary>
/// The files that one attempt reads. The first few stay open; past those a read opens its file, so any number can be read.
/// </summary>
internal sealed class InputFiles : IDisposable
{
    private const int MostOpen = 32;

    private readonly Dictionary<string, SafeFileHandle> _open = [];

    public int Read(string path, Span<byte> buffer, long offset)
    {
        SafeFileHandle? kept;
        lock (_open)
        {
            if (!_open.TryGetValue(path, out kept) && _open.Count < MostOpen)
            {
                _open[path] = kept = Open(path);
            }
        }

        using SafeFileHandle? passing = kept is null ? Open(path) : null;
        return RandomAccess.Read(kept ?? passing!, buffer, offset);
    }

    public void Dispose()
    {
        lock (_open)
        {
            Array.ForEach([.. _open.Values], file => file.Dispose());
        }
    }

    private static SafeFileHandle Open(string path) => File.OpenHandle(path, share: FileShare.ReadWrite | FileShare.Delete);
}
