using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>Finds how many vertices of a stage it takes to make the prefix of its output that is wanted.</summary>
internal sealed class PrefixCut(Stage stage, long wantedRows)
{
    private long _rows;
    private long _rowsInAnyOrder;
    private int _highestDone;
    private bool _suffices = wantedRows <= 0;

    /// <summary>The vertices before this one have finished, or are skipped.</summary>
    public int Frontier { get; private set; }

    /// <summary>No vertex from this one on needs to start, whatever those before it do.</summary>
    public int Limit { get; private set; } = int.MaxValue;

    /// <summary>The failure at which the output ends, in a stage that is <see cref="StagePlan.EndsAtFailure"/>.</summary>
    public Failure? Ending { get; private set; }

    /// <summary>Notes that a vertex has new rows, or has run out of attempts.</summary>
    public void Note(Vertex vertex)
    {
        _highestDone = Math.Max(_highestDone, vertex.Index);
        if (vertex.State == VertexState.Failed || vertex.EndsSequence || vertex.History?.Deferred is not null)
        {
            Limit = Math.Min(Limit, vertex.Index + 1);
        }
        else if ((_rowsInAnyOrder = Sizes.Add(_rowsInAnyOrder, vertex.Total.Rows)) >= wantedRows)
        {
            Limit = Math.Min(Limit, _highestDone + 1);
        }
    }

    /// <summary>
    /// Moves the frontier and skips what lies beyond a sufficient prefix. Returns the vertex whose failure now counts, if any.
    /// </summary>
    public Vertex? Advance()
    {
        Vertex[] vertices = stage.Vertices;
        for (; Frontier < vertices.Length; Frontier++)
        {
            Vertex vertex = vertices[Frontier];
            if (_suffices)
            {
                stage.Job.Lineage.Skip(vertex);
                continue;
            }

            if (vertex.State == VertexState.Failed || vertex.Fingerprint is null)
            {
                return vertex.State == VertexState.Failed ? vertex : null;
            }

            long rows = Sizes.Add(_rows, vertex.Total.Rows);
            _suffices = rows >= wantedRows || vertex.EndsSequence;
            if (!_suffices && vertex.History?.Deferred is { } deferred)
            {
                if (!vertex.History.IsDeferredFinal)
                {
                    return vertex;
                }

                (_suffices, Ending) = (true, deferred.Failure);
            }

            _rows = rows;
        }

        return null;
    }

    /// <summary>Starts over, because rows that were counted have changed.</summary>
    public void Reset()
    {
        (_rows, _rowsInAnyOrder, _highestDone, _suffices, Frontier, Limit) = (0, 0, 0, wantedRows <= 0, 0, int.MaxValue);
        Ending = null;
        for (int i = stage.Vertices.Length - 1; i >= 0 && stage.Vertices[i].State == VertexState.Skipped; i--)
        {
            stage.Job.Placer.Enqueue(stage.Vertices[i]);
        }
    }
}
