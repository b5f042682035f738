using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>A stage or a dataset: exactly one is set.</summary>
internal sealed record Feed(Stage? Stage, Dataset? Dataset)
{
    public Piece[] Pieces => Stage?.Vertices ?? Dataset!.Pieces;
}

/// <summary>
/// One input of a stage. It holds one entry for each producing vertex, and nothing for a pair of producer and consumer: what the
/// consumers of a shuffle or a broadcast have in common is built once and shared.
/// </summary>
internal sealed class InputEdge(Stage consumer, InputKind kind, Feed[] producers)
{
    private Piece[] _pieces = [];
    private int[] _starts = [];
    private int _version = -1;
    private OutputLocation[]? _shuffleLocations;
    private InputSpec? _whole;
    private long[]? _rowsBefore;

    public Stage Consumer => consumer;

    public InputKind Kind { get; set; } = kind;

    public Feed[] Producers { get; set; } = producers;

    /// <summary>The producer, if each partition is one bucket of all its vertices.</summary>
    public Stage? Shuffle { get; private set; }

    /// <summary>Whether every consumer depends on every producing vertex, for its rows or for how many they are.</summary>
    public bool IsBarrier { get; private set; }

    public int PartitionCount { get; private set; }

    /// <summary>Whether the input holds a dataset, which can be lost for good.</summary>
    public bool ReadsDataset { get; private set; }

    /// <summary>Lays out the partitions, once every producer has completed.</summary>
    public void Bind()
    {
        Shuffle = Producers is [{ Stage: { BucketSizes: not null } stage }] ? stage : null;
        IsBarrier = Shuffle is not null || Kind != InputKind.Partitioned;
        if (Shuffle is not null)
        {
            PartitionCount = Shuffle.BucketSizes!.Length;
            return;
        }

        var pieces = new List<Piece>();
        foreach (Feed feed in Producers)
        {
            IsBarrier |= feed.Stage?.Prefix is not null;
            ReadsDataset |= feed.Dataset is not null;
            foreach (Piece piece in feed.Pieces)
            {
                if (piece.PartitionCount > 0)
                {
                    pieces.Add(piece);
                }
            }
        }

        _pieces = [.. pieces];
        _starts = new int[_pieces.Length];
        for (int i = 0; i < _pieces.Length; i++)
        {
            _starts[i] = PartitionCount;
            PartitionCount += _pieces[i].PartitionCount;
        }
    }

    /// <summary>The size of every partition.</summary>
    public PartitionSize[] PartitionSizes()
    {
        if (Shuffle is not null)
        {
            return Shuffle.BucketSizes!;
        }

        var sizes = new PartitionSize[PartitionCount];
        for (int i = 0; i < _pieces.Length; i++)
        {
            _pieces[i].Sizes.CopyTo(sizes, _starts[i]);
        }

        return sizes;
    }

    /// <summary>The pieces that a vertex reads from an input that is no shuffle.</summary>
    public ReadOnlySpan<Piece> PiecesOf(Vertex vertex)
    {
        if (Kind == InputKind.Whole || _pieces.Length == 0)
        {
            return _pieces;
        }

        int first = PieceAt(vertex.FirstInputPartition);
        return new ReadOnlySpan<Piece>(_pieces, first, PieceAt(vertex.FirstInputPartition + vertex.InputPartitions - 1) - first + 1);
    }

    /// <summary>Says where the vertex's share lies. All of it must be available or, for the consumer of a gang, running.</summary>
    public InputSpec Describe(Vertex vertex, Worker reader)
    {
        int version = consumer.Job.Cluster.Outputs.Version;
        if (_version != version)
        {
            (_version, _shuffleLocations, _whole, _rowsBefore) = (version, null, null, null);
        }

        if (Kind == InputKind.Whole)
        {
            InputSpec whole =
                _whole ?? (Shuffle is null ? DescribePieces(0, PartitionCount, null) : DescribeBuckets(0, PartitionCount, null));
            _whole = whole.Pipes.Length == 0 ? whole : null;
            return WithEnding(consumer.Vertices.Length > 1 ? whole with { IsBroadcast = true } : whole, vertex);
        }

        int first = vertex.FirstInputPartition;
        InputSpec spec = Shuffle is null
            ? DescribePieces(first, vertex.InputPartitions, reader)
            : DescribeBuckets(first, vertex.InputPartitions, consumer.DividedInput == this ? vertex.Producers : null);
        return WithEnding(Kind == InputKind.Numbered ? Number(spec, first, vertex.InputPartitions) : spec, vertex);
    }

    private static OutputLocation[] Locate(Vertex[] vertices)
    {
        var locations = new OutputLocation[vertices.Length];
        for (int i = 0; i < vertices.Length; i++)
        {
            locations[i] = vertices[i].Output!.LocationFor(null);
        }

        return locations;
    }

    private InputSpec WithEnding(InputSpec spec, Vertex vertex) =>
        Array.FindIndex(Producers, static feed => feed.Stage?.Prefix?.Ending is not null) is >= 0 and var ended
            ? spec with
            {
                Ending = Producers[ended].Stage!.Prefix!.Ending,
                EndingPartition = Producers.Take(ended + 1).SelectMany(feed => feed.Pieces).Sum(piece => piece.PartitionCount) - 1,
                IsLast = vertex == consumer.Vertices[^1],
            }
            : spec;

    private int PieceAt(int partition)
    {
        int index = Array.BinarySearch(_starts, partition);
        return index >= 0 ? index : ~index - 1;
    }

    private InputSpec DescribeBuckets(int first, int count, Vertex[]? some)
    {
        OutputLocation[] locations = some is null ? _shuffleLocations ??= Locate(Shuffle!.Vertices) : Locate(some);
        PartitionSize size = Sizes.Sum(new ReadOnlySpan<PartitionSize>(Shuffle!.BucketSizes, first, count), out _);
        if (some is not null)
        {
            double share = (double)some.Length / Shuffle.Vertices.Length;
            size = new PartitionSize((long)Math.Ceiling(size.Rows * share), (long)Math.Ceiling(size.Bytes * share));
        }

        return new InputSpec(
            locations,
            [new ChannelRun(0, locations.Length, first, count)],
            Kind == InputKind.Whole,
            size.Rows,
            size.Bytes
        );
    }

    private InputSpec DescribePieces(int first, int count, Worker? reader)
    {
        if (count == 0)
        {
            return new InputSpec([], [], Kind == InputKind.Whole, 0, 0);
        }

        int firstPiece = PieceAt(first),
            pieceCount = PieceAt(first + count - 1) - firstPiece + 1;
        var locations = new OutputLocation[pieceCount];
        var runs = new ChannelRun[2 * pieceCount];
        int locationCount = 0,
            runCount = 0;
        PartitionSize size = default;
        int[] pipes = [];
        for (int i = firstPiece; i < firstPiece + pieceCount; i++)
        {
            Piece piece = _pieces[i];
            if (piece is Vertex { Attempt: { } running })
            {
                pipes = [.. pipes, locationCount];
                runs[runCount++] = new ChannelRun(locationCount, 1, 0, piece.PartitionCount);
                locations[locationCount++] = new OutputLocation(running.Spec.Id.Output, running.Worker.Id);
                continue;
            }

            int from = Math.Max(first - _starts[i], 0),
                to = Math.Min(first + count - _starts[i], piece.PartitionCount);
            int stored = Math.Clamp(piece.Sizes.Length, from, to);
            if (stored > from)
            {
                runs[runCount++] = new ChannelRun(locationCount, 1, from, stored - from);
                locations[locationCount++] = piece.Output!.LocationFor(reader);
                size = Sizes.Add(size, Sizes.Sum(new ReadOnlySpan<PartitionSize>(piece.Sizes, from, stored - from), out _));
            }

            if (to > stored)
            {
                runs[runCount++] = new ChannelRun(0, 0, 0, to - stored);
            }
        }

        Array.Resize(ref locations, locationCount);
        Array.Resize(ref runs, runCount);
        return new InputSpec(locations, runs, Kind == InputKind.Whole, size.Rows, size.Bytes) { Pipes = pipes };
    }

    private InputSpec Number(InputSpec spec, int first, int count)
    {
        if (_rowsBefore is null)
        {
            PartitionSize[] sizes = PartitionSizes();
            _rowsBefore = new long[sizes.Length + 1];
            for (int i = 0; i < sizes.Length; i++)
            {
                _rowsBefore[i + 1] = Sizes.Add(_rowsBefore[i], sizes[i].Rows);
            }
        }

        return spec with
        {
            RowsBefore = _rowsBefore[first..(first + count)],
            TotalRows = _rowsBefore[^1],
        };
    }
}
