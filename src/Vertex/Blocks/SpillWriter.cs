namespace DryadNet.Vertex;

/// <summary>Writes runs of rows to scratch for one operator. What it wrote is readable until it is disposed.</summary>
internal sealed class SpillWriter : IDisposable
{
    private readonly BlockWriter _blocks;
    private List<Extent> _run = [];

    /// <param name="program">The attempt.</param>
    /// <param name="pool">Where to borrow a file, for rows that outlive the attempt.</param>
    public SpillWriter(StageProgram program, SpillFilePool? pool = null)
    {
        VertexContext context = program.Context;
        Region = new SpillRegion(context.Job.ScratchDirectory, pool);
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
                context.Profiler?.NoteSpill(block.Length);
                _run.Add(Region.Append(block));
            }
        );
    }

    public SpillRegion Region { get; }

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

    /// <summary>Ends the writing, and leaves the region readable.</summary>
    public void Close()
    {
        _blocks.Dispose();
        Region.Seal();
    }

    public void Dispose()
    {
        Close();
        Region.Dispose();
    }
}
