using System.Runtime.InteropServices;

namespace DryadNet.Vertex;

/// <summary>
/// Aggregates input that is sorted by key or by its hash, holding one run at a time. A run may hold several keys, since keys can sort
/// or hash alike without being equal.
/// </summary>
internal sealed class RunAggregator<TRow, TEntry, TOps>(
    StageProgram program,
    TOps ops,
    int step,
    GroupSpace? groups,
    Action<ReadOnlySpan<TEntry>> next
) : BatchSink<TRow>, IDisposable
    where TRow : struct, IRow<TRow>
    where TEntry : struct, IRow<TEntry>
    where TOps : struct, IAggregation<TRow, TEntry>
{
    private readonly Outlet<TEntry> _outlet = new(program, next);
    private readonly List<TEntry> _open = [];
    private TOps _ops = ops;
    private TextArena _texts = new();
    private TextArena _spareTexts = new();

    public void Finish()
    {
        Flush();
        program.Step = step;
        CloseRun();
        _outlet.Flush();
    }

    public void Dispose()
    {
        _texts.Dispose();
        _spareTexts.Dispose();
    }

    protected override void Process(ReadOnlySpan<TRow> rows)
    {
        program.Step = step;
        foreach (ref readonly TRow row in rows)
        {
            _ops.Add(ref Find(in row), in row);
        }

        _outlet.Flush();
        if (TEntry.TextCount > 0)
        {
            // The open entries outlive the batch that their texts came in.
            foreach (ref TEntry entry in CollectionsMarshal.AsSpan(_open))
            {
                Row.Own(ref entry, _spareTexts);
            }

            _texts.Clear();
            (_texts, _spareTexts) = (_spareTexts, _texts);
        }
    }

    private ref TEntry Find(in TRow row)
    {
        Span<TEntry> open = CollectionsMarshal.AsSpan(_open);
        foreach (ref TEntry entry in open)
        {
            if (_ops.Matches(in entry, in row))
            {
                return ref entry;
            }
        }

        if (!open.IsEmpty && !_ops.InRun(in open[0], in row))
        {
            CloseRun();
        }

        _open.Add(default);
        ref TEntry added = ref CollectionsMarshal.AsSpan(_open)[^1];
        _ops.Start(ref added, in row);
        return ref added;
    }

    private void CloseRun()
    {
        foreach (ref TEntry entry in CollectionsMarshal.AsSpan(_open))
        {
            _outlet.Append() = entry;
        }

        _open.Clear();
        if (groups?.TakeIfCrowded() == true)
        {
            _outlet.Flush();
        }
    }
}
