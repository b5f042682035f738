using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>Something that is read a batch at a time.</summary>
internal abstract class BatchSource : IDisposable
{
    /// <summary>Moves to the next batch, which is never empty. The one before, with its texts, is then gone.</summary>
    public abstract bool Next();

    public abstract void Dispose();
}

/// <summary>Reads segments in order, whether their rows are in memory, in scratch or elsewhere.</summary>
/// <param name="segments">What to read.</param>
/// <param name="program">The attempt whose input this is, if it is one.</param>
internal sealed class RowReader<T>(IEnumerable<RowSegment> segments, StageProgram? program = null) : BatchSource
    where T : struct, IRow<T>
{
    private readonly IEnumerator<RowSegment> _segments = segments.GetEnumerator();
    private BlockReader? _blocks;
    private Stream? _stream;
    private Func<string, Exception>? _damaged;
    private CodecContext? _codecs;
    private bool _needsEndMark;
    private bool _atEndMark;
    private PagedRows? _paged;
    private int _nextPage;
    private Page _page;
    private int _pageRows;

    /// <summary>Reads blocks that this process spilled.</summary>
    public RowReader(IReadOnlyList<Extent> blocks, CodecContext codecs)
        : this([]) => Open(blocks, codecs);

    public ReadOnlySpan<T> Batch
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get => _stream is null ? _page.Span<T>(_pageRows) : _blocks!.Batch<T>();
    }

    public override bool Next()
    {
        program?.BeginRead();
        while (!NextBlock() && !NextPage())
        {
            if (!NextSegment())
            {
                program?.EndRead(0);
                return false;
            }
        }

        program?.EndRead(Batch.Length);
        return true;
    }

    public override void Dispose()
    {
        _stream?.Dispose();
        _blocks?.Dispose();
        _segments.Dispose();
        (_stream, _paged, _pageRows) = (null, null, 0);
    }

    private bool NextBlock()
    {
        if (_stream is null)
        {
            return false;
        }

        _blocks ??= new BlockReader();
        while (_blocks.Read(_stream, _damaged!))
        {
            _atEndMark = _blocks.Rows == 0;
            if (!_atEndMark)
            {
                _blocks.Decode<T>(_codecs!);
                return true;
            }
        }

        if (_needsEndMark && !_atEndMark)
        {
            throw _damaged!("it ends without its end mark");
        }

        _stream.Dispose();
        _stream = null;
        return false;
    }

    private bool NextPage()
    {
        _pageRows = 0;
        if (_paged is null || _nextPage == _paged.Pages.Count)
        {
            return false;
        }

        _page = _paged.Pages[_nextPage++];
        _pageRows = _nextPage == _paged.Pages.Count ? _paged.RowsInLastPage : _page.Capacity;
        return true;
    }

    private bool NextSegment()
    {
        (_paged, _nextPage) = (null, 0);
        if (!_segments.MoveNext())
        {
            return false;
        }

        if (_segments.Current is BlockSegment remote)
        {
            (_stream, _damaged, _codecs, _needsEndMark, _atEndMark) = (remote.Open(), remote.Damaged, new CodecContext(), true, false);
        }
        else if ((_paged = (PagedRows)_segments.Current).Blocks is { Count: > 0 } blocks)
        {
            Open(blocks, _paged.Codecs!);
        }

        return true;
    }

    private void Open(IReadOnlyList<Extent> blocks, CodecContext codecs)
    {
        var stream = new ExtentStream(blocks);
        (_stream, _damaged, _codecs, _needsEndMark) = (stream, stream.Damaged, codecs, false);
    }
}
