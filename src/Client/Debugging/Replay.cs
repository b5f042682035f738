using System.Collections;
using System.Runtime.ExceptionServices;

namespace DryadNet.Debugging;

/// <summary>A sequence for several readers that is computed once, and only as far as the furthest of them has read.</summary>
internal sealed class Replay<T>(IEnumerable<T> source) : IEnumerable<T>, IDisposable
{
    private readonly List<T> _seen = [];
    private IEnumerator<T>? _rest;
    private bool _ended;

    /// <summary>What ended the sequence, if it threw.</summary>
    public ExceptionDispatchInfo? Error { get; private set; }

    /// <summary>An element that has been read.</summary>
    public T this[int index] => _seen[index];

    /// <summary>Reads until it has so many elements, or the sequence ends or throws, and returns how many it has.</summary>
    public long ReadAhead(long count)
    {
        try
        {
            while (_seen.Count < count && Error is null && Advance()) { }
        }
        catch (Exception) when (Error is not null)
        {
            // It is kept for whoever comes to that place.
        }

        return _seen.Count;
    }

    public IEnumerator<T> GetEnumerator()
    {
        for (int i = 0; i < _seen.Count || Advance(); i++)
        {
            yield return _seen[i];
        }
    }

    IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

    // An element may hold a subquery that is read after the job, which then starts over.
    public void Dispose()
    {
        _rest?.Dispose();
        _rest = null;
    }

    private bool Advance()
    {
        Error?.Throw();
        try
        {
            _ended = _ended || !(_rest ??= source.Skip(_seen.Count).GetEnumerator()).MoveNext();
        }
        catch (Exception error) when (Remember(error))
        {
            throw;
        }

        if (!_ended)
        {
            _seen.Add(_rest!.Current);
        }

        return !_ended;
    }

    private bool Remember(Exception error)
    {
        Error = ExceptionDispatchInfo.Capture(error);
        return false;
    }
}
