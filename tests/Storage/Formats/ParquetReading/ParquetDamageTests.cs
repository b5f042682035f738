using System.Linq.Expressions;
using DryadNet.Outputs;
using DryadNet.Storage.Parquet;
using DryadNet.Storage.Tests.Files;

namespace DryadNet.Storage.Tests.Formats;

/// <summary>Files with seeded damage. DRYADNET_DAMAGE_ROUNDS multiplies the number of trials.</summary>
public sealed class ParquetDamageTests : IDisposable
{
    private const long MostAllocatedBytes = 64 << 20;

    private static readonly int Rounds = int.Parse(Environment.GetEnvironmentVariable("DRYADNET_DAMAGE_ROUNDS") ?? "1");

    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Fact]
    public void DamageInPagesWithChecksums_GivesAnErrorOrTheRightRows()
    {
        string path = _folder["a.parquet"];
        for (int seed = 0; seed < 3 * Rounds; seed++)
        {
            new RandomParquet(seed) { MostRows = 60 }.Write(path);
            var table = new ArrowTable(path);
            Range[] pages = DataPagesOf(path);
            Damage(
                path,
                seed,
                trials: 40,
                random => pages[random.Next(pages.Length)],
                () =>
                    Assert.Equal(
                        table.Rows.Count,
                        Selected.Read(
                            table.Source(path),
                            null,
                            (row, column, value) => Assert.True(ArrowTable.IsSame(table.Rows[(int)row][column], value))
                        )
                    )
            );
        }
    }

    /// <summary>Without checksums a changed value cannot be noticed. Most pages are not compressed, so that the damage reaches the decoders.</summary>
    [Fact]
    public void DamageAnywhere_GivesAnErrorOrRows_InBoundedMemory()
    {
        string path = _folder["a.parquet"];
        for (int seed = 0; seed < 12 * Rounds; seed++)
        {
            new RandomParquet(seed)
            {
                MostRows = 60,
                HasChecksums = false,
                IsCompressed = seed % 4 == 3,
            }.Write(path);
            var table = new ArrowTable(path);
            DataSource source = table.Source(path);
            Range[] pages = DataPagesOf(path);
            ScanCondition[] conditions = seed % 3 == 1 ? [] : [new FieldComparison(1, ExpressionType.GreaterThan, 0)];
            Damage(
                path,
                seed,
                trials: 100,
                random =>
                    random.Next(2) == 0 || pages[random.Next(pages.Length)].Start.Value is not (> 30 and int start)
                        ? ..
                        : (start - 30)..(start + 20),
                () => Assert.InRange(Selected.Read(source, null, (_, _, _) => { }, conditions), 0, table.Rows.Count)
            );
        }
    }

    [Fact]
    public void DamageAnywhereInOurOwnFolder_GivesAnErrorOrTheRightRows()
    {
        Wide[] rows = Wide.Samples(50);
        Scans.Write(new ParquetTarget(_folder["parts/"], new()), rows);
        var source = new ParquetSource<Wide>(_folder["parts"]);
        List<(long, int, object?)> Cells()
        {
            List<(long, int, object?)> cells = [];
            Selected.Read(
                source,
                null,
                (row, column, value) => cells.Add((row, column, value is byte[] bytes ? Convert.ToHexString(bytes) : value))
            );
            return cells;
        }

        List<(long, int, object?)> sound = Cells();
        Damage(
            Directory.GetFiles(_folder["parts"], "*.parquet").Single(),
            seed: 1,
            trials: 400 * Rounds,
            _ => ..,
            () => Assert.Equal(sound, Cells())
        );
    }

    [Fact]
    public void DamageInBloomFiltersAndArrowsSchema_GivesAnErrorOrRows()
    {
        string path = _folder["a.parquet"];
        Scans.Duck($"COPY (SELECT i % 5 * 2 AS value FROM range(100) t(i)) TO '{path}'");
        var numbers = new ParquetSource<long>(path);
        Damage(
            path,
            seed: 1,
            trials: 300 * Rounds,
            _ => ..,
            () => Scans.Column<long>(numbers, "Value", Scans.Where(numbers, "Value", ExpressionType.Equal, 4L))
        );

        // Letters of Base64 reach the message inside it.
        byte[] sound = File.ReadAllBytes(
            Path.Combine(TestEnvironment.RepositoryRoot, "tests/Storage/Fixtures/parquet/arrow_durations.parquet")
        );
        File.WriteAllBytes(path, sound);
        using var file = new ParquetFile(FileListing.List(path)[0]);
        (int start, var random) = (file.Footer.Bytes.AsSpan().IndexOf("ARROW:schema"u8) + 16, new Random(1));
        HashSet<TimeResolution?> units = [];
        for (int trial = 0; trial < 2000 * Rounds; trial++)
        {
            byte[] footer = [.. file.Footer.Bytes];
            footer[start + random.Next(file.Footer.ValueOf("ARROW:schema")!.Length - 4)] = "A/9g"u8[random.Next(4)];
            units.Add(Parquet.ArrowSchema.DurationUnitOf(new FileFooter(footer, file.Footer.Offset), 0));
        }

        Assert.Superset(new HashSet<TimeResolution?> { null, TimeResolution.Seconds }, units);
    }

    private static Range[] DataPagesOf(string path)
    {
        using var file = new ParquetFile(FileListing.List(path)[0]);
        List<Range> ranges = [];
        foreach (LeafNode leaf in file.Root.Leaves)
        {
            using var pages = new PageReader(file, file.Footer.RowGroups[0], leaf);
            while (pages.Next())
            {
                ranges.Add((int)pages.Header.Offset..((int)pages.Header.Offset + pages.Header.CompressedBytes));
            }
        }

        return [.. ranges];
    }

    /// <summary>Changes a few bytes in a range for each trial. Any exception but a clear error fails, as do trials that all pass.</summary>
    private static void Damage(string path, int seed, int trials, Func<Random, Range> where, Action read)
    {
        (byte[] sound, var random, int errors) = (File.ReadAllBytes(path), new Random(seed), 0);
        read();
        for (int trial = 0; trial < trials; trial++)
        {
            byte[] damaged = [.. sound];
            Span<byte> place = damaged.AsSpan(where(random));
            place = place[random.Next(place.Length)..];
            foreach (ref byte changed in place[..Math.Min(place.Length, random.GetItems([1, 1, 1, 2, 5], 1)[0])])
            {
                changed = random.GetItems<byte>([(byte)(changed ^ (1 << random.Next(8))), (byte)random.Next(256), 0, 0x7F, 0xFF], 1)[0];
            }

            File.WriteAllBytes(path, damaged);
            long allocated = GC.GetAllocatedBytesForCurrentThread();
            Exception? error = Record.Exception(read);
            Assert.True(
                error is null || (error is DryadException && error.Message.Contains(Path.GetFileName(path), StringComparison.Ordinal)),
                $"Seed {seed}, trial {trial}, byte {sound.AsSpan().CommonPrefixLength(damaged)}: {error}"
            );
            Assert.InRange(GC.GetAllocatedBytesForCurrentThread() - allocated, 0, MostAllocatedBytes);
            errors += error is null ? 0 : 1;
        }

        Assert.NotEqual(0, errors);
    }
}
