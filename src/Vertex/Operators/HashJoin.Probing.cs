using System.Collections;
using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

internal sealed partial class HashJoin<TLeft, TRight, TOps>
{
    /// <summary>With at most one match for each row, the output has room before the loop starts, and the loop makes no call.</summary>
    private void ProbeUnique(ReadOnlySpan<TLeft> rows, JoinTable<TRight> table)
    {
        Span<int> found = _found.AsSpan(0, rows.Length);
        table.FindFirst(ref _ops, _seed, rows, found);
        for (int start = 0, count; start < rows.Length; start += count)
        {
            Span<Match<TLeft, TRight>> room = _outlet.Room();
            count = Math.Min(room.Length, rows.Length - start);
            _outlet.Flush(Pair(rows.Slice(start, count), found.Slice(start, count), table.Rows.Span, room));
        }
    }

    private int Pair(ReadOnlySpan<TLeft> rows, Span<int> found, Span<TRight> candidates, Span<Match<TLeft, TRight>> matches)
    {
        int count = 0;
        for (int i = 0; i < rows.Length; i++)
        {
            int row = found[i];
            if ((uint)row < (uint)candidates.Length && _ops.Matches(in rows[i], in candidates[row]))
            {
                NoteMatch(row);
                if (TOps.Kind.KeepsMatched())
                {
                    matches[count++].Pair(in rows[i], in candidates[row]);
                }
            }
            else if (TOps.Kind.KeepsUnmatched())
            {
                matches[count++] = new Match<TLeft, TRight> { Left = rows[i] };
            }
        }

        return count;
    }

    /// <summary>Probes one of the tables that hold the right side. <see cref="_matched"/> says which rows have had a match so far.</summary>
    private void Probe(ReadOnlySpan<TLeft> rows, JoinTable<TRight> table, bool isLastTable)
    {
        Span<int> found = _found.AsSpan(0, rows.Length);
        Span<bool> matched = _matched.AsSpan(0, rows.Length);
        Span<TRight> candidates = table.Rows.Span;
        table.FindFirst(ref _ops, _seed, rows, found);
        Outlet<Match<TLeft, TRight>> outlet = _outlet;
        for (int i = 0; i < rows.Length; i++)
        {
            bool any = matched[i];
            for (int row = found[i]; row >= 0 && !(TOps.Kind.StopsAtFirstMatch() && any); row = table.After(row))
            {
                if (_ops.Matches(in rows[i], in candidates[row]))
                {
                    any = true;
                    NoteMatch(row);
                    if (TOps.Kind.KeepsMatched())
                    {
                        outlet.Append().Pair(in rows[i], in candidates[row]);
                    }
                }
            }

            matched[i] = any;
            if (TOps.Kind.KeepsUnmatched() && !any && isLastTable)
            {
                outlet.Append() = new Match<TLeft, TRight> { Left = rows[i] };
            }
        }

        outlet.Flush();
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private void NoteMatch(int rightRow)
    {
        if (TOps.Kind == JoinKind.Full)
        {
            _matchedRight![rightRow] = true;
        }
    }

    /// <summary>For a mirrored join: notes which right rows have a match. One that needs no second leaves its chain, which keeps a heavy key linear.</summary>
    private void ProbeAndMark(ReadOnlySpan<TLeft> rows)
    {
        Span<int> found = _found.AsSpan(0, rows.Length);
        (JoinTable<TRight> table, BitArray matched) = (_own, _matchedRight!);
        Span<TRight> candidates = table.Rows.Span;
        table.FindFirst(ref _ops, _seed, rows, found);
        for (int i = 0; i < rows.Length; i++)
        {
            for (int row = found[i], before = -1; row >= 0; before = row, row = table.After(row))
            {
                if ((TOps.Kind.StopsAtFirstMatch() && matched[row]) || !_ops.Matches(in rows[i], in candidates[row]))
                {
                    continue;
                }

                matched[row] = true;
                if (!TOps.Kind.StopsAtFirstMatch())
                {
                    _outlet.Append().Pair(in rows[i], in candidates[row]);
                }
                else if (before >= 0)
                {
                    table.UnlinkAfter(before);
                    row = before;
                }
            }
        }

        _outlet.Flush();
    }

    /// <summary>For a mirrored or full join, once every left row has met the table: yields the right rows that are still owed.</summary>
    private void YieldRightRows()
    {
        Span<TRight> rows = _own.Rows.Span;
        for (int row = 0; row < rows.Length; row++)
        {
            bool isMatched = _matchedRight![row];
            if (isMatched ? TOps.Kind is JoinKind.Semi or JoinKind.Mark : TOps.Kind.KeepsUnmatched())
            {
                _outlet.Append() = new Match<TLeft, TRight> { Right = rows[row], Mark = isMatched };
            }
        }

        _outlet.Flush();
    }
}
