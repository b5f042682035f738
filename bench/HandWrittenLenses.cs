using System.Buffers;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using DryadNet.Storage;
using SkyServer;

namespace DryadNet.Bench;

/// <summary>
/// SkyServer's query 18 with no engine: loops over the columns of the tables' files, a partition to a thread. It shares only the
/// reader of blocks with DryadNet, and relies on all that is known of the data: sorted, unique ids, and room in one machine's memory.
/// So every thread looks a pair's second object up where it lies, and no pair is stored or sent.
/// </summary>
internal static class HandWrittenLenses
{
    private static readonly ParallelOptions OnEveryCore = new() { MaxDegreeOfParallelism = Environment.ProcessorCount };

    public static long[] Find(string objects, string neighbors)
    {
        (Part[] objectParts, Part[] neighborParts) = (PartsOf(objects), PartsOf(neighbors));
        var primaries = new Primaries[objectParts.Length];
        Parallel.For(0, primaries.Length, OnEveryCore, partition => primaries[partition] = ReadPrimaries(objectParts[partition]));

        Primaries[] all = [.. primaries.Where(own => own.Count > 0)];
        var lenses = new List<long>[primaries.Length];
        Parallel.For(
            0,
            primaries.Length,
            OnEveryCore,
            partition => lenses[partition] = CheckPairs(neighborParts[partition], primaries[partition], all)
        );
        Array.ForEach(primaries, own => own.Dispose());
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
        long[] ids = ArrayPool<long>.Shared.Rent(part.Rows + 1);
        Vector4[] colors = ArrayPool<Vector4>.Shared.Rent(part.Rows + 1);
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

    private static List<long> CheckPairs(Part neighbors, Primaries own, Primaries[] all)
    {
        List<long> found = [];
        int place = 0;
        using var file = new PartFileReader(FilePiece.Whole(neighbors.File));
        for (int rows; own.Count > 0 && (rows = file.NextBlock(columns: 3)) > 0;)
        {
            place = CheckBlock(Column<long>(file, 0, rows), Column<long>(file, 1, rows), own, place, all, found);
        }

        return found;
    }

    /// <summary>Merges the pairs with their first objects from a place on, and returns the place that it has reached.</summary>
    private static int CheckBlock(
        ReadOnlySpan<long> firsts,
        ReadOnlySpan<long> seconds,
        Primaries own,
        int place,
        Primaries[] all,
        List<long> found
    )
    {
        (long[] ids, Vector4[] colors) = (own.Ids, own.Colors);
        Primaries near = own;
        for (int row = 0; row < firsts.Length; row++)
        {
            (long first, long second) = (firsts[row], seconds[row]);
            if (first >= second)
            {
                continue;
            }

            while (ids[place] < first)
            {
                place++;
            }

            if (ids[place] != first)
            {
                continue;
            }

            // Most neighbors are in the partition of the one before.
            if (!near.Spans(second))
            {
                near = LastStartingBy(second, all);
                if (!near.Spans(second))
                {
                    continue;
                }
            }

            // The colors come first because they hardly ever match, which the processor can predict.
            int other = near.FirstAtLeast(second);
            if (AreAlike(colors[place], near.Colors[other]) && near.Ids[other] == second)
            {
                found.Add(first);
            }
        }

        return place;
    }

    private static Primaries LastStartingBy(long id, Primaries[] all)
    {
        int low = 0;
        for (int high = all.Length; high - low > 1;)
        {
            int middle = (low + high) / 2;
            (low, high) = all[middle].Ids[0] <= id ? (middle, high) : (low, middle);
        }

        return all[low];
    }

    private sealed record Part(InputFile File, int Rows);

    /// <summary>A partition's primary objects in pooled arrays, with a table from the high bits of an id to its place.</summary>
    private sealed class Primaries : IDisposable
    {
        private readonly long _lowest;
        private readonly ulong _width;
        private readonly int _shift;
        private readonly int[] _starts;

        public Primaries(long[] ids, Vector4[] colors, int count)
        {
            (Ids, Colors, Count) = (ids, colors, count);
            ids[count] = long.MaxValue;
            _lowest = ids[0];
            _width = (ulong)(ids[Math.Max(count - 1, 0)] - _lowest);

            // One to two slots for each id, if the ids are spread evenly.
            _shift = BitOperations.Log2(_width / (ulong)Math.Max(count, 1));
            int slots = SlotOf(_lowest + (long)_width) + 1;
            _starts = ArrayPool<int>.Shared.Rent(slots + 1);
            Span<int> starts = _starts.AsSpan(0, slots + 1);
            starts.Clear();
            foreach (long id in ids.AsSpan(0, count))
            {
                starts[SlotOf(id) + 1]++;
            }

            for (int slot = 0, before = 0; slot < starts.Length; slot++)
            {
                starts[slot] = before += starts[slot];
            }
        }

        /// <summary>Ascending, and followed by the largest long, at which every scan stops.</summary>
        public long[] Ids { get; }

        public Vector4[] Colors { get; }

        public int Count { get; }

        public bool Spans(long id) => (ulong)(id - _lowest) <= _width;

        /// <summary>The place of the first id that is not below one which this partition spans.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public int FirstAtLeast(long id)
        {
            // The first step is as likely as not, so it is taken without a branch.
            int place = _starts[SlotOf(id)];
            place += Ids[place] < id ? 1 : 0;
            while (Ids[place] < id)
            {
                place++;
            }

            return place;
        }

        public void Dispose()
        {
            ArrayPool<long>.Shared.Return(Ids);
            ArrayPool<Vector4>.Shared.Return(Colors);
            ArrayPool<int>.Shared.Return(_starts);
        }

        private int SlotOf(long id) => (int)((ulong)(id - _lowest) >> _shift);
    }
}
