using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>The client's place in the result stage. A piece is the output of one vertex.</summary>
internal sealed class ResultCursor(Stage stage)
{
    private const int VerticesAheadPerSlot = 2;

    // The fingerprint of each piece that was handed out.
    private readonly List<ulong> _handedOut = [];

    // Pieces that were handed out and then reset. No more is delivered until they have come out the same.
    private readonly HashSet<Vertex> _inDoubt = [];
    private int _position;
    private bool _isWaiting;

    /// <summary>No vertex from this one on may start yet.</summary>
    public int Limit => _position + (VerticesAheadPerSlot * Math.Max(stage.Job.Cluster.Workers.Slots, 1));

    public bool IsAtEnd => stage.IsShaped && (_position == stage.Vertices.Length || stage.Vertices[_position].State == VertexState.Skipped);

    public bool AwaitsStart => stage.IsShaped && !IsAtEnd && stage.Vertices[_position].State is VertexState.Queued or VertexState.Waiting;

    public bool WasHandedOut(Vertex vertex) => vertex.Stage == stage && vertex.Index < _handedOut.Count;

    /// <summary>Whether the client could still stop before this vertex, in which case LINQ would not have run it either.</summary>
    public bool MayNeverNeed(Vertex vertex) => vertex.Stage == stage && stage.Consumers.Count == 0 && !WasHandedOut(vertex);

    public void Request(int index, bool isUntouched)
    {
        if (index < _position || index > _handedOut.Count)
        {
            return;
        }

        if (index > _position)
        {
            FreePassed(stage.Vertices[_position++]);
        }
        else if (isUntouched && index < _handedOut.Count)
        {
            HandBack(index);
            stage.Job.Journal?.OnHandedBack(index);
        }

        _isWaiting = true;
    }

    public void Restore(int piece, bool isHandedOut)
    {
        while (_position < piece)
        {
            FreePassed(stage.Vertices[_position++]);
        }

        if (isHandedOut)
        {
            _handedOut.Add(stage.Vertices[piece].Fingerprint!.Value);
        }
        else
        {
            HandBack(piece);
        }
    }

    public void Deliver()
    {
        if (!_isWaiting || !stage.IsShaped || IsAtEnd)
        {
            return;
        }

        Vertex vertex = stage.Vertices[_position];
        if (vertex.State == VertexState.Gone)
        {
            stage.Job.Placer.Enqueue(vertex);
        }
        else if (vertex.State == VertexState.Failed && stage.Prefix is null)
        {
            stage.Job.Fail(vertex.History!.Error!);
        }
        else if (vertex.State == VertexState.Done && _inDoubt.Count == 0 && !(stage.Prefix?.Frontier <= _position))
        {
            if (!WasHandedOut(vertex))
            {
                _handedOut.Add(vertex.Fingerprint!.Value);
                stage.Job.Journal?.OnHandedOut(_position);
            }

            _isWaiting = false;
            var piece = new ResultPiece(vertex.Output!.LocationFor(null), vertex.Total.Rows > 0 ? vertex.Output.PartitionCount : 0);
            stage.Job.Cluster.Emit(new DeliverResult(stage.Job.Number, _position, piece));
        }
    }

    public void OnReset(Vertex vertex)
    {
        if (WasHandedOut(vertex))
        {
            _inDoubt.Add(vertex);
        }
    }

    public void OnDone(Vertex vertex)
    {
        if (!WasHandedOut(vertex))
        {
            return;
        }

        if (vertex.Fingerprint != _handedOut[vertex.Index])
        {
            stage.Job.Fail(JobErrors.DeliveredRowsChanged(stage.Job, vertex));
        }

        _inDoubt.Remove(vertex);
        if (vertex.Index < _position)
        {
            FreePassed(vertex);
        }
    }

    private void HandBack(int piece)
    {
        _handedOut.RemoveAt(piece);
        _inDoubt.Remove(stage.Vertices[piece]);
    }

    private void FreePassed(Vertex vertex)
    {
        if (vertex.State == VertexState.Done && stage.Consumers.Count == 0)
        {
            stage.Job.Lineage.FreeOutput(vertex);
            stage.SetState(vertex, VertexState.Gone);
        }
    }
}
