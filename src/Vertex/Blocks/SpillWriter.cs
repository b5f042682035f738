namespace DryadNet.Vertex;

/// <summary>Writes runs of rows to scratch for one operator. What it wrote is readable until it is disposed.</summary>
internal sealed class SpillWriter : IDisposable
{
    private readonly BlockWriter _blocks;
    private List<Extent> _run = [];

    public SpillWriter(StageProgram program, SpillFile? file = null)
    {
        VertexContext context = program.Context;
        File = file ?? new SpillFile(context.Job.ScratchDirectory);
        Codecs = new CodecContext(isLocal: true);

        // Scratch is mostly served from the page cache, which is faster than any compression.
        ChannelCompression compression = context.Job.Settings.Compression;
        _blocks = new BlockWriter(
            Codecs,
            compression == ChannelCompression.Auto ? ChannelCompression.None : compression,
            block =>
            {
                program.Pulse();
                context.BytesSpilled += block.Length;
                _run.Add(File.Append(block));
            }
        );
    }

    public SpillFile File { get; }

    public CodecContext Codecs { get; }

    public void Write<T>(ReadOnlySpan<T> rows)
        where T : struct, IRow<T> => _blocks.Write(rows);

    /// <summary>The blocks of the rows written since the last call.</summary>
    public List<Extent> EndRun()
    {
        _blocks.Flush();
        (List<Extent> run, _run) = (_run, []);
        return run;
    }

    /// <summary>Ends the writing, and leaves the file open.</summary>
    public void Close() => _blocks.Dispose();

    public void Dispose()
    {
        Close();
        File.Release();
    }
}
