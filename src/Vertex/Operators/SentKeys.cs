using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>
/// The keys of one side of a join, for a stage that reads the other side: their bounds, and a bitmap of them if they are dense or else a
/// Bloom filter. A key that is no integer counts as its hash. If there are too many, only the bounds are tested.
/// <para>
/// Rows may get their positions after the filter, so every attempt has to pass the same ones. Its size therefore comes from the plan, and
/// not from the memory that happens to be free.
/// </para>
/// </summary>
internal sealed class SentKeys : IDisposable
{
    /// <summary>A bitmap is exact and needs no hash, so it may be somewhat larger than a Bloom filter would be.</summary>
    private const int BitmapRatio = 4;
    private const int SmallBitmapBytes = 1 << 20;

    private readonly MemoryAccount? _account;
    private KeyFilter _bitmap;
    private BloomFilter _bloom;
    private long _bytes;

    private SentKeys(MemoryAccount? account) => _account = account;

    /// <summary>Lets every key pass.</summary>
    public static SentKeys All { get; } = new(null) { Least = long.MinValue, Greatest = long.MaxValue };

    /// <summary>Greater than <see cref="Greatest"/> if there is no key.</summary>
    public long Least { get; private set; } = long.MaxValue;

    public long Greatest { get; private set; } = long.MinValue;

    /// <summary>A copy that a loop can keep in registers.</summary>
    public KeyTest Test => new(_bitmap, _bloom, Least, Greatest);

    /// <summary>Reads the keys from a whole input, once for all attempts in the process.</summary>
    public static SentKeys Of<T>(StageProgram program, string name, int input, long mostBytes, KeyOf<T> keyOf)
        where T : struct, IRow<T>
    {
        program.Step = Jobs.SiteFigures.Waiting;
        SentKeys shared = program.Context.Job.Share(
            name,
            () =>
            {
                var keys = new SentKeys(program.Context.Job.ChannelMemory);
                try
                {
                    keys.Load(program, input, mostBytes, keyOf);
                    return keys;
                }
                catch
                {
                    keys.Dispose();
                    throw;
                }
            }
        );
        program.Step = Jobs.SiteFigures.Setup;
        return shared;
    }

    public void Dispose()
    {
        _bitmap.Free();
        _bloom.Free();
        _account!.Release(_bytes);
    }

    private static void ForEach<T>(StageProgram program, int input, KeyOf<T> keyOf, Action<long> action)
        where T : struct, IRow<T>
    {
        using var reader = new RowReader<T>(program.Context.Inputs[input].Segments(program.Partition));
        while (reader.Next())
        {
            program.Pulse();
            foreach (ref readonly T row in reader.Batch)
            {
                action(keyOf(in row));
            }
        }
    }

    private void Load<T>(StageProgram program, int input, long mostBytes, KeyOf<T> keyOf)
        where T : struct, IRow<T>
    {
        long count = 0;
        ForEach(program, input, keyOf, key => (Least, Greatest, count) = (Math.Min(Least, key), Math.Max(Greatest, key), count + 1));
        ulong bitmapBytes = ((ulong)(Greatest - Least) / 8) + 1;
        long bloomBytes = BloomFilter.BytesFor(count);
        if (count > 0 && bitmapBytes <= (ulong)Math.Min(Math.Max(BitmapRatio * bloomBytes, SmallBitmapBytes), mostBytes))
        {
            _account!.Reserve(_bytes = (long)bitmapBytes);
            _bitmap = new KeyFilter(Least, Greatest - Least + 1);
            ForEach(program, input, keyOf, key => _bitmap.Add(key));
        }
        else if (count > 0 && bloomBytes <= mostBytes)
        {
            _account!.Reserve(_bytes = bloomBytes);
            _bloom = new BloomFilter(count);
            ForEach(program, input, keyOf, key => _bloom.Add(key));
        }
    }
}

internal readonly struct KeyTest(KeyFilter bitmap, BloomFilter bloom, long least, long greatest)
{
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool MayHave(long key) => bitmap.HasBits ? bitmap.Has(key) : key >= least & key <= greatest & bloom.MayHave(key);
}

internal delegate long KeyOf<T>(in T row);
