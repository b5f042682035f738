using System.Collections;
using System.Runtime.ExceptionServices;

namespace DryadNet.Debugging;

/// <summary>A sequence for several readers that is computed once, and only as far as the furthest of them has read.</summary>
internal sealed class Replay<T>(IEnumerable<T> source) : IEnumerable<T>, IDisposable
{
    private readonly List<T> _seen = [];
    private IEnumerator<T>? _rest;
    private ExceptionDispatchInfo? _error;
    private bool _ended;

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
        _error?.Throw();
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
        _error = ExceptionDispatchInfo.Capture(error);
        return false;
    }
}
