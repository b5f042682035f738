namespace DryadNet.Scheduling.Model;

/// <summary>
/// A stage's queued vertices, by index and by where their input lies. A vertex leaves by changing its state; its entries are
/// dropped when they come to the front.
/// </summary>
internal sealed class ReadyQueue
{
    private Vertex[] _fresh = [];
    private int _next;
    private PriorityQueue<Vertex, int>? _again;
    private Dictionary<Worker, Queue<Vertex>>? _byWorker;
    private Dictionary<string, Queue<Vertex>>? _byRack;
    private Dictionary<WorkerNames, PriorityQueue<Vertex, int>>? _tied;

    /// <summary>The queued vertices that avoid some workers. They are in none of the other lists.</summary>
    public List<Vertex> Retries { get; } = [];

    /// <summary>Whether the job's list of stages with queued vertices has this one.</summary>
    public bool IsListed { get; set; }

    public bool IsEmpty => First() is null && !Choosy.Any();

    /// <summary>The next vertices that will not run just anywhere: the retries, and the first of those that are tied to the same workers.</summary>
    public IEnumerable<Vertex> Choosy => _tied is null ? Retries : Retries.Concat(_tied.Values.Select(FirstOf).OfType<Vertex>());

    public void Fill(Vertex[] vertices, bool byLocation)
    {
        _fresh = vertices;
        foreach (Vertex vertex in vertices.Where(vertex => vertex.Workers is not null))
        {
            Add(vertex);
        }

        if (byLocation)
        {
            IndexByLocation(vertices);
        }
    }

    public void Add(Vertex vertex)
    {
        if (vertex.History is not { Avoids.Count: > 0 })
        {
            (vertex.Workers is { } workers ? TiedTo(workers) : _again ??= new()).Enqueue(vertex, vertex.Index);
        }
        else if (!Retries.Contains(vertex))
        {
            Retries.Add(vertex);
        }
    }

    public Vertex? First()
    {
        while (_next < _fresh.Length && !IsHere(_fresh[_next]))
        {
            _next++;
        }

        Vertex? fresh = _next < _fresh.Length ? _fresh[_next] : null;
        return _again is not null && FirstOf(_again) is { } again && !(fresh?.Index <= again.Index) ? again : fresh;
    }

    public Vertex? FirstOn(Worker worker) => FirstOf(_byWorker?.GetValueOrDefault(worker));

    public Vertex? FirstIn(string rack) => FirstOf(_byRack?.GetValueOrDefault(rack));

    private static bool IsUntried(Vertex vertex) => vertex.State == VertexState.Queued && vertex.History is not { Avoids.Count: > 0 };

    private static bool IsHere(Vertex vertex) => IsUntried(vertex) && vertex.Workers is null;

    private static Vertex? FirstOf(PriorityQueue<Vertex, int> queue)
    {
        while (queue.Count > 0 && !IsUntried(queue.Peek()))
        {
            queue.Dequeue();
        }

        return queue.Count > 0 ? queue.Peek() : null;
    }

    private static Vertex? FirstOf(Queue<Vertex>? queue)
    {
        while (queue is { Count: > 0 } && !IsHere(queue.Peek()))
        {
            queue.Dequeue();
        }

        return queue is { Count: > 0 } ? queue.Peek() : null;
    }

    private static void Append<TKey>(Dictionary<TKey, Queue<Vertex>> queues, TKey key, Vertex vertex)
        where TKey : notnull
    {
        if (!queues.TryGetValue(key, out Queue<Vertex>? queue))
        {
            queues.Add(key, queue = new Queue<Vertex>());
        }

        queue.Enqueue(vertex);
    }

    private PriorityQueue<Vertex, int> TiedTo(WorkerNames workers) => (_tied ??= []).GetValueOrDefault(workers) ?? (_tied[workers] = new());

    private void IndexByLocation(Vertex[] vertices)
    {
        (_byWorker, _byRack) = ([], []);
        foreach (Vertex vertex in vertices)
        {
            foreach (Worker holder in vertex.Home?.Output?.Holders ?? [])
            {
                Append(_byWorker, holder, vertex);
                Append(_byRack, holder.Info.Rack, vertex);
            }
        }
    }
}
