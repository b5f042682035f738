using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using DryadNet.Storage;
using SkyServer;

namespace DryadNet.Bench;

/// <summary>
/// SkyServer's query 18 with no engine: loops over the columns of the tables' files, a partition to a thread. It shares only the
/// reader of blocks with DryadNet, and relies on all that is known of the data: sorted, unique ids, and room in memory.
/// </summary>
internal sealed class HandWrittenLenses
{
    private static readonly ParallelOptions OnEveryCore = new() { MaxDegreeOfParallelism = Environment.ProcessorCount };

    private readonly Part[] _objectParts;
    private readonly Part[] _neighborParts;
    private readonly Primaries[] _primaries;
    private readonly long[] _firstIds;

    public HandWrittenLenses(string objects, string neighbors)
    {
        (_objectParts, _neighborParts) = (PartsOf(objects), PartsOf(neighbors));
        _primaries = new Primaries[_objectParts.Length];
        EachPartition(partition => _primaries[partition] = ReadPrimaries(_objectParts[partition]));
        _firstIds = [.. _primaries.Select(own => own.Ids[0])];
    }

    private interface IPairSink
    {
        void Add(long first, Vector4 colors, long second);
    }

    /// <summary>The plan for many machines: each pair is sent to the partition of its second object, and checked there.</summary>
    public long[] WithExchange()
    {
        var sent = new Outbox[_primaries.Length][];
        EachPartition(from =>
        {
            sent[from] = [.. _primaries.Select(_ => new Outbox())];
            MergePairs(from, new Sender(this, sent[from]));
        });

        var lenses = new List<long>[_primaries.Length];
        EachPartition(to =>
        {
            (Dictionary<long, int> places, Vector4[] colors) = (_primaries[to].Index(), _primaries[to].Colors);
            List<long> found = lenses[to] = [];
            foreach (ArraySegment<Pair> chunk in sent.SelectMany(outboxes => outboxes[to].Chunks()))
            {
                foreach (ref readonly Pair pair in chunk.AsSpan())
                {
                    if (places.TryGetValue(pair.Second, out int place) && AreAlike(pair.Colors, colors[place]))
                    {
                        found.Add(pair.First);
                    }
                }
            }
        });
        return [.. lenses.SelectMany(found => found).Distinct()];
    }

    /// <summary>The plan for one machine: every thread looks the second object up where it lies, and nothing is sent.</summary>
    public long[] WithSharedDictionaries()
    {
        var places = new Dictionary<long, int>[_primaries.Length];
        EachPartition(partition => places[partition] = _primaries[partition].Index());
        var lenses = new List<long>[_primaries.Length];
        EachPartition(partition => MergePairs(partition, new Checker(this, places, lenses[partition] = [])));
        return [.. lenses.SelectMany(found => found).Distinct()];
    }

    private static bool AreAlike(Vector4 first, Vector4 second) =>
        Vector4.LessThanAll(Vector4.Abs(first - second), new Vector4(Catalog.Tolerance));

    private static Part[] PartsOf(string table)
    {
        string folder = Uris.AsFolder(Uris.Resolve(table));
        Dictionary<string, InputFile> files = FileSystem.For(folder).List(folder, _ => false).ToDictionary(file => file.Uri);
        ManifestPart[] parts = TableInfo.Read(folder).Manifest.Parts;
        return [.. parts.OrderBy(part => part.Partition).Select(part => new Part(files[folder + part.Path], (int)part.Rows))];
    }

    // A struct's members are columns 1 and up.
    private static ReadOnlySpan<T> Column<T>(PartFileReader file, int member, int rows)
        where T : struct => MemoryMarshal.Cast<byte, T>(file.Column(member + 1).Take(rows * Unsafe.SizeOf<T>()));

    private static Primaries ReadPrimaries(Part part)
    {
        long[] ids = GC.AllocateUninitializedArray<long>(part.Rows);
        Vector4[] colors = GC.AllocateUninitializedArray<Vector4>(part.Rows);
        int count = 0;
        using var file = new PartFileReader(FilePiece.Whole(part.File));
        for (int rows; (rows = file.NextBlock(columns: 8)) > 0;)
        {
            ReadOnlySpan<long> id = Column<long>(file, 0, rows);
            ReadOnlySpan<int> mode = Column<int>(file, 1, rows);
            ReadOnlySpan<float> u = Column<float>(file, 2, rows),
                g = Column<float>(file, 3, rows),
                r = Column<float>(file, 4, rows),
                i = Column<float>(file, 5, rows),
                z = Column<float>(file, 6, rows);
            for (int row = 0; row < rows; row++)
            {
                ids[count] = id[row];
                colors[count] = new Vector4(u[row] - g[row], g[row] - r[row], r[row] - i[row], i[row] - z[row]);
                count += mode[row] == 1 ? 1 : 0;
            }
        }

        return new Primaries(ids, colors, count);
    }

    private void EachPartition(Action<int> work) => Parallel.For(0, _primaries.Length, OnEveryCore, work);

    private void MergePairs<TSink>(int partition, TSink sink)
        where TSink : struct, IPairSink
    {
        (long[] ids, Vector4[] colors, int count) = _primaries[partition];
        int place = 0;
        using var file = new PartFileReader(FilePiece.Whole(_neighborParts[partition].File));
        for (int rows; (rows = file.NextBlock(columns: 3)) > 0;)
        {
            ReadOnlySpan<long> firsts = Column<long>(file, 0, rows),
                seconds = Column<long>(file, 1, rows);
            for (int row = 0; row < rows; row++)
            {
                long first = firsts[row];
                if (first < seconds[row])
                {
                    while (place < count && ids[place] < first)
                    {
                        place++;
                    }

                    if (place < count && ids[place] == first)
                    {
                        sink.Add(first, colors[place], seconds[row]);
                    }
                }
            }
        }
    }

    // Most neighbors are in the partition of the one before.
    private int PartitionOf(long id, int guess)
    {
        long[] starts = _firstIds;
        if (id >= starts[guess] && (guess + 1 == starts.Length || id < starts[guess + 1]))
        {
            return guess;
        }

        int found = Array.BinarySearch(starts, id);
        return found >= 0 ? found : Math.Max(~found - 1, 0);
    }

    private readonly record struct Pair(long First, long Second, Vector4 Colors);

    private struct Sender(HandWrittenLenses owner, Outbox[] outboxes) : IPairSink
    {
        private int _partition;

        public void Add(long first, Vector4 colors, long second) =>
            outboxes[_partition = owner.PartitionOf(second, _partition)].Add(new Pair(first, second, colors));
    }

    private struct Checker(HandWrittenLenses owner, Dictionary<long, int>[] places, List<long> found) : IPairSink
    {
        private int _partition;

        public void Add(long first, Vector4 colors, long second)
        {
            _partition = owner.PartitionOf(second, _partition);
            if (places[_partition].TryGetValue(second, out int place) && AreAlike(colors, owner._primaries[_partition].Colors[place]))
            {
                found.Add(first);
            }
        }
    }

    private sealed record Part(InputFile File, int Rows);

    private sealed record Primaries(long[] Ids, Vector4[] Colors, int Count)
    {
        public Dictionary<long, int> Index()
        {
            var places = new Dictionary<long, int>(Count);
            for (int place = 0; place < Count; place++)
            {
                places.Add(Ids[place], place);
            }

            return places;
        }
    }

    /// <summary>A list that grows without copying, in arrays that are too large for the garbage collector to move.</summary>
    private sealed class Outbox
    {
        private readonly List<Pair[]> _full = [];
        private Pair[] _last = [];
        private int _count;

        public void Add(Pair pair)
        {
            if (_count == _last.Length)
            {
                _full.Add(_last);
                (_last, _count) = (GC.AllocateUninitializedArray<Pair>(1 << 14), 0);
            }

            _last[_count++] = pair;
        }

        public IEnumerable<ArraySegment<Pair>> Chunks() =>
            _full.Select(chunk => new ArraySegment<Pair>(chunk)).Append(new ArraySegment<Pair>(_last, 0, _count));
    }
}
