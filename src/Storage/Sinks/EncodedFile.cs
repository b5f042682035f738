using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>Elements on their way through a format and a compressor into one staged file or piece.</summary>
internal sealed class EncodedFile<T> : PartWriter<T>
{
    private readonly StagedStream _staged;
    private readonly Stream _content;
    private readonly FormatWriter<T>? _format;
    private readonly CompressionKind _compression;
    private readonly string _path;
    private readonly string _basedOn;
    private long _rows;
    private bool _disposed;

    public EncodedFile(FileSink sink, StagedStream staged, bool withHeader, string path, string basedOn, VertexContext context)
    {
        (_staged, _compression, _path, _basedOn) = (staged, sink.Compression, path, basedOn);

        // The formats whose parts are whole files have checksums of their own.
        staged.Checksums = sink.IsFolder && sink.Concatenates ? new BlockChecksums() : null;
        staged.IsPublishedElsewhere = context.Job.IsDistributed;
        _content = _compression == CompressionKind.None ? staged : Compression.Compress(staged, _compression);
        try
        {
            _content.Write(withHeader ? sink.Header() : []);
            _format = sink.OpenFormat<T>(_content, context);
        }
        catch
        {
            Dispose();
            throw;
        }
    }

    public override void Write(ReadOnlySpan<T> elements)
    {
        _format!.Write(elements);
        _rows += elements.Length;
    }

    public override StagedFiles Finish()
    {
        _format!.Finish();
        if (_content != _staged)
        {
            _content.Dispose();
            _staged.Write(_staged.Length == 0 ? Compression.Empty(_compression) : []);
        }

        return new StagedFiles([new WrittenFile(_path, _staged.Finish(), _rows, _format.Note, _staged.Checksums?.Finish())], _basedOn);
    }

    public override void Dispose()
    {
        if (_disposed)
        {
            return;
        }

        _disposed = true;
        try
        {
            using (_content)
            {
                _format?.Dispose();
            }
        }
        catch (Exception e) when (e is DryadException or ObjectDisposedException)
        {
            // Last bytes that nobody will read could not be written, which must not hide why the part is being discarded.
        }
        finally
        {
            _staged.Dispose();
        }
    }
}
