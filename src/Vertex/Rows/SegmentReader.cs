using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>Reads segments in order, whether their rows are in memory, in scratch or elsewhere.</summary>
/// <param name="segments">What to read.</param>
/// <param name="program">The attempt whose input this is, if it is one.</param>
internal abstract class SegmentReader(IEnumerable<RowSegment> segments, StageProgram? program) : BatchSource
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

    /// <summary>The part of the page or block that is the current batch.</summary>
    private int _first;
    private int _rows;

    /// <summary>Whether a materialized table's objects need no copying, because the reader neither changes them nor passes them on.</summary>
    public bool SharesObjects { get; init; }

    /// <summary>Whether the batch is the one that <see cref="CopyBatch"/> made.</summary>
    protected bool IsCopy { get; private set; }

    private int RowsHeld => _stream is null ? _pageRows : _blocks?.Rows ?? 0;

    public sealed override bool Next()
    {
        program?.BeginRead();
        _first += _rows;
        if (_first >= RowsHeld)
        {
            (_first, _rows) = (0, 0);
            while (!NextBlock() && !NextPage())
            {
                if (!NextSegment())
                {
                    program?.EndRead(0);
                    return false;
                }
            }
        }

        _rows = Math.Min(RowsHeld - _first, Selection.MostRows);
        IsCopy = _stream is null && _paged!.OwnsObjects && !SharesObjects;
        if (IsCopy)
        {
            // As many rows as a block would have, so that their copies stay in the cache.
            _rows = (int)Math.Clamp(BlockWriter.TargetBytes * _paged!.Rows / _paged.Bytes, 1, _rows);
            CopyBatch();
        }

        program?.EndRead(_rows);
        return true;
    }

    public sealed override void Dispose()
    {
        _stream?.Dispose();
        _blocks?.Dispose();
        _segments.Dispose();
        (_stream, _paged, _pageRows) = (null, null, 0);
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    protected ReadOnlySpan<T> BatchOf<T>()
        where T : struct, IRow<T> => (_stream is null ? _page.Span<T>(_pageRows) : _blocks!.Batch<T>()).Slice(_first, _rows);

    protected abstract void Decode(BlockReader block, CodecContext codecs);

    protected abstract void CopyBatch();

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
                Decode(_blocks, _codecs!);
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
        if (!WaitForSegment())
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

    /// <summary>The next segment may still be in the making, and the time that takes is its producer's.</summary>
    private bool WaitForSegment()
    {
        program?.Step = Jobs.SiteFigures.Waiting;
        bool found = _segments.MoveNext();
        program?.Step = program.ReadStep;
        return found;
    }

    protected void Open(IReadOnlyList<Extent> blocks, CodecContext codecs)
    {
        var stream = new ExtentStream(blocks);
        (_stream, _damaged, _codecs, _needsEndMark) = (stream, stream.Damaged, codecs, false);
    }
}
